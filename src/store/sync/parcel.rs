//! Parcels: the content that one replica sends to the other, and verifying it on arrival.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{string::String, vec::Vec};
use core::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::encoding::{self, PAYLOAD_BYTES};
use super::replica::Replica;
use super::upload::{self, Arrived, unless_lost};
use super::value::{Value, invalid};
use crate::backend::Span;
use crate::store::history::{Splice, Verified, verify};
use crate::store::schema::sync_state::{ValueKey, ValueKind};
use crate::store::schema::{AttachmentMeta, BranchName, Removal, check_hash, layout};
use crate::store::session::check_attachment_size;
use crate::store::txn::{Attempt, Interrupt, LogReader, Store};
use crate::{Cursor, Error, Result, limits};

/// A parcel stops taking documents after this many bytes, since they are held in memory. The rest follow it.
const VALUE_BYTES: usize = 64 << 20;
/// The most that the values and the markers of a parcel may take: those bytes, and one more document.
const IN_MEMORY_BYTES: u64 = (VALUE_BYTES + 2 * limits::EVENT_BYTES) as u64;

/// The same for attachments, each of which takes some of a message even if its bytes are not in it.
const MOST_ATTACHMENTS: usize = 1000;
/// Adding a run of records to a tree compares it with every other.
const MOST_RUNS: usize = 10_000;

/// What the other side lacks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) removals: Vec<u64>,
    pub(super) values: Vec<ValueKey>,
    /// See [`Tree::missing`](crate::store::history::Tree::missing) for these three.
    pub(super) wanted: Vec<Cursor>,
    pub(super) has: Vec<Cursor>,
    pub(super) roots: Vec<Cursor>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Part {
    /// The lines of these removal markers.
    Removals(Vec<u64>),
    /// A list of these values.
    Values(Vec<ValueKey>),
    /// The lines after the first cursor, up to the second.
    Records(Cursor, Cursor),
    /// The bytes of the attachment with this hash.
    Attachment(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Body {
    Inline(ByteBuf),
    /// This many bytes, which have yet to be carried over in pieces.
    Pending(u64),
    /// They are in the receiver's upload of this name.
    Uploaded(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Parcel(pub(super) Vec<(Part, Body)>);

/// The bytes of a part, where its sender has them.
pub(super) enum PartReader {
    Bytes(Vec<u8>),
    Records(Splice),
    Object(LogReader),
}

impl PartReader {
    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Records(splice) => splice.len(),
            Self::Object(reader) => reader.len(),
        }
    }
}

impl Order {
    pub(super) fn is_empty(&self) -> bool {
        self.removals.is_empty() && self.values.is_empty() && self.wanted.is_empty()
    }
}

impl Replica {
    pub(super) async fn pack(&mut self, order: &Order) -> Attempt<Parcel> {
        let mut parts = Vec::new();
        if !order.removals.is_empty() {
            parts.push((Part::Removals(order.removals.clone()), None));
        }
        if !order.values.is_empty() {
            let mut values = self.read_values(&order.values, VALUE_BYTES).await?;
            // A value that has changed since it was settled waits for its next count.
            values.retain(|value| {
                self.state.get(value.key()).is_some_and(|known| known.current.hash == value.hash())
            });
            let mut attachments = 0;
            values.retain(|value| {
                attachments += usize::from(value.kind == ValueKind::Attachment);
                value.kind != ValueKind::Attachment || attachments <= MOST_ATTACHMENTS
            });
            let keys = values.iter().map(Value::key).collect();
            parts.push((Part::Values(keys), Some(PartReader::Bytes(encoding::encode(&values)))));
            let attachments =
                values.into_iter().filter(|value| value.kind == ValueKind::Attachment);
            parts.extend(attachments.map(|value| (Part::Attachment(value.name), None)));
        }
        if !order.wanted.is_empty()
            && let Some(tree) = self.tree().await?
        {
            let runs = tree.missing(&order.wanted, &order.has, &order.roots).await?;
            parts.extend(runs.into_iter().map(|run| (Part::Records(run.after, run.tip), None)));
        }
        let (mut parcel, mut room) = (Parcel::default(), PAYLOAD_BYTES as u64);
        for (part, reader) in parts {
            let reader =
                if let Some(reader) = reader { reader } else { self.open_part(&part).await? };
            let len = reader.len();
            let body = if len <= room {
                room -= len;
                Body::Inline(self.read_part(&reader, 0..len).await?.into())
            } else {
                Body::Pending(len)
            };
            parcel.0.push((part, body));
        }
        Ok(parcel)
    }

    /// It fails with `NotFound` if the replica no longer has the part.
    pub(super) async fn open_part(&mut self, part: &Part) -> Attempt<PartReader> {
        let found = match part {
            Part::Removals(ids) => {
                let ids: BTreeSet<_> = ids.iter().collect();
                let wanted =
                    self.markers().await?.all.iter().filter(|removal| ids.contains(&removal.id));
                Some(PartReader::Bytes(Removal::encode_lines(wanted)?))
            }
            Part::Values(keys) => Some(PartReader::Bytes(encoding::encode(
                &self.read_values(keys, VALUE_BYTES).await?,
            ))),
            &Part::Records(after, tip) => match (BranchName::new(after, tip), self.tree().await?) {
                (Some(run), Some(tree)) => tree.splice_run(run).await?.map(PartReader::Records),
                _ => None,
            },
            Part::Attachment(hash) => {
                check_hash(hash)?;
                let Some(content) = self.session() else { return Err(Error::deleted().into()) };
                let (store, (key, meta)) =
                    (content.session.store(), content.session.keys().attachment(hash));
                let [bytes, meta] =
                    store.read([(&key, Span::Last(0)), (&meta, Span::Last(0))]).await?;
                if bytes.is_none() && meta.is_some() {
                    return Err(Error::unreadable(key).into());
                }
                bytes.map(|bytes| PartReader::Object(LogReader::new(store, &key, Some(bytes))))
            }
        };
        Ok(found.ok_or_else(|| Error::not_found("what was asked for"))?)
    }

    /// As much of `range` as the part has.
    pub(super) async fn read_part(
        &mut self,
        reader: &PartReader,
        range: Range<u64>,
    ) -> Attempt<Vec<u8>> {
        let range = Span::Range(range).within(reader.len());
        let index = |offset| usize::try_from(offset).expect("the part is in memory");
        match reader {
            PartReader::Bytes(bytes) => Ok(bytes[index(range.start)..index(range.end)].into()),
            PartReader::Records(splice) => {
                self.tree().await?.ok_or(Interrupt::Changed)?.read(splice, range).await
            }
            PartReader::Object(reader) => reader.fetch(range).await,
        }
    }
}

/// What a parcel held, verified.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) removals: Vec<Removal>,
    pub(super) values: BTreeMap<ValueKey, Value>,
    /// Each run, and whether it is in an upload.
    pub(super) records: Vec<(Verified, bool)>,
    attachments: BTreeMap<String, Arrived>,
}

impl Parcel {
    pub(super) fn uploads(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(
                |(_, body)| if let Body::Uploaded(name) = body { Some(name.clone()) } else { None },
            )
            .collect()
    }

    pub(super) async fn unpack(self, store: &Store) -> Result<Contents> {
        if self.0.iter().filter(|(part, _)| matches!(part, Part::Records(..))).count() > MOST_RUNS {
            return Err(Error::over_limit(
                MOST_RUNS as u64,
                "new branches of a session in one round",
            ));
        }
        let (mut contents, mut in_memory) = (Contents::default(), 0);
        for (part, body) in self.0 {
            let arrived = match body {
                Body::Inline(bytes) => Arrived::Inline(bytes.into_vec()),
                Body::Uploaded(name) => Arrived::open_upload(store, &name).await?,
                Body::Pending(_) => return Err(invalid("a part has no bytes")),
            };
            in_memory +=
                if matches!(part, Part::Removals(_) | Part::Values(_)) { arrived.len() } else { 0 };
            if in_memory > IN_MEMORY_BYTES {
                return Err(Error::over_limit(
                    IN_MEMORY_BYTES,
                    "bytes of values and markers in one merge",
                ));
            }
            contents.add(store, part, arrived).await?;
        }
        Ok(contents)
    }
}

impl Contents {
    async fn add(&mut self, store: &Store, part: Part, arrived: Arrived) -> Result<()> {
        match part {
            Part::Removals(_) => {
                let mut ids: BTreeSet<_> = self.removals.iter().map(|removal| removal.id).collect();
                for removal in Removal::decode_lines(&arrived.into_bytes().await?) {
                    let removal = removal.filter(|removal| ids.insert(removal.id));
                    self.removals
                        .push(removal.ok_or_else(|| invalid("a removal marker is damaged"))?);
                }
            }
            Part::Values(_) => {
                for value in encoding::decode::<Vec<Value>>(&arrived.into_bytes().await?)? {
                    value.check_json()?;
                    self.values.insert(value.key(), value);
                }
            }
            Part::Records(after, tip) => {
                let name = BranchName::new(after, tip)
                    .ok_or_else(|| invalid("no records lie between its cursors"))?;
                let (reader, is_upload) = match arrived {
                    Arrived::Inline(bytes) => {
                        (LogReader::in_memory(store, &layout::uploads(), bytes), false)
                    }
                    Arrived::Upload(reader) => (reader, true),
                };
                self.records.push((unless_lost(verify(reader, name).await)?, is_upload));
            }
            Part::Attachment(hash) => {
                check_attachment_size(arrived.len())?;
                if arrived.sha256().await? != hash {
                    return Err(Error::unreadable("an attachment"));
                }
                self.attachments.insert(hash, arrived);
            }
        }
        Ok(())
    }

    pub(super) fn attachment(&self, meta: &AttachmentMeta) -> Result<&Arrived> {
        let found = self.attachments.get(&meta.hash).filter(|bytes| bytes.len() == meta.size);
        found.ok_or_else(|| invalid("an attachment lacks its bytes"))
    }
}

pub(super) async fn discard_uploads(store: &Store, names: &[String]) {
    for name in names {
        upload::discard(store, name).await;
    }
}
