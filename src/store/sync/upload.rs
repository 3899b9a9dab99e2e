//! Uploads: the objects in which either side gathers a part that is too large for one message.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::value::invalid;
use crate::backend::{Durability, Key, Write};
use crate::hash::Hasher;
use crate::store::schema::layout;
use crate::store::txn::{Attempt, Interrupt, LogReader, STAGE_BYTES, Store, Txn};
use crate::{Error, Result, limits};

fn key_of(name: &str) -> Result<Key> {
    let key = Key::new(&format!("{}/{name}", layout::uploads()));
    key.filter(|_| !name.contains('/') && name.len() <= 64)
        .ok_or_else(|| invalid("it names no upload"))
}

fn lost() -> Error {
    Error::not_found("an upload")
}

/// Puts `bytes` at `offset` of the upload `name`, or starts one with them. It gives the upload's name.
pub(super) async fn add(
    store: &Store,
    name: Option<String>,
    offset: u64,
    bytes: Vec<u8>,
) -> Result<String> {
    if offset.saturating_add(bytes.len() as u64) > limits::SYNC_UPLOAD_BYTES {
        return Err(Error::over_limit(limits::SYNC_UPLOAD_BYTES, "bytes in an upload"));
    }
    if name.is_none() {
        store.remove_stale_uploads().await?;
    } else if offset == 0 {
        // An upload under a name of the sender's choosing might never count as old.
        return Err(invalid("it names an upload that has yet to start"));
    }
    let name = name.unwrap_or_else(|| store.new_upload_name());
    let state = (key_of(&name)?, offset, bytes);
    store
        .txn()
        .run(state, |(key, offset, bytes), txn| Box::pin(try_add(key, *offset, bytes, txn)))
        .await?;
    Ok(name)
}

async fn try_add(key: &Key, offset: u64, bytes: &[u8], txn: &mut Txn) -> Attempt<()> {
    let version = txn.store.version(key).await?;
    match version.map_or(0, |version| version.len) {
        len if len == offset => {}
        // The message was delivered twice.
        len if len >= offset + bytes.len() as u64 => return Ok(()),
        _ => return Err(lost().into()),
    }
    txn.pending.durability = Durability::Relaxed;
    txn.check(key, version).write_log(key, offset, bytes.into()).commit().await.map(drop)
}

/// Removes an upload, unless a commit has renamed it into place. If that fails, nothing reads the bytes, and
/// they are removed once they are old.
pub(super) async fn discard(store: &Store, name: &str) {
    if let Ok(key) = key_of(name)
        && let Ok(Some(_)) = store.version(&key).await
    {
        store.remove(&key).await.ok();
    }
}

/// The bytes of a part that has arrived.
pub(super) enum Arrived {
    Inline(Vec<u8>),
    Upload(LogReader),
}

impl Arrived {
    pub(super) async fn open_upload(store: &Store, name: &str) -> Result<Self> {
        let reader = LogReader::open(store, &key_of(name)?, 0).await?;
        if reader.version.is_some() { Ok(Self::Upload(reader)) } else { Err(lost()) }
    }

    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Inline(bytes) => bytes.len() as u64,
            Self::Upload(reader) => reader.len(),
        }
    }

    pub(super) async fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Inline(bytes) => Ok(bytes),
            Self::Upload(reader) => unless_lost(reader.fetch(0..reader.len()).await),
        }
    }

    pub(super) async fn sha256(&self) -> Result<String> {
        let mut hasher = Hasher::default();
        match self {
            Self::Inline(bytes) => hasher.update(bytes),
            Self::Upload(reader) => {
                for start in (0..reader.len()).step_by(STAGE_BYTES) {
                    hasher.update(&unless_lost(
                        reader.fetch(start..reader.len().min(start + STAGE_BYTES as u64)).await,
                    )?);
                }
            }
        }
        Ok(hasher.hex())
    }

    /// Makes `txn` store the bytes as `key`.
    pub(super) fn publish(&self, key: &Key, txn: &mut Txn) {
        match self {
            Self::Inline(bytes) => txn.put(key, bytes.clone()),
            Self::Upload(LogReader { key: from, version, .. }) => txn
                .check(from, *version)
                .write(Write::Rename { from: from.clone(), to: key.clone() }),
        };
    }
}

/// An upload changes under its reader only if it is removed, as by an erasure.
pub(super) fn unless_lost<T>(read: Attempt<T>) -> Result<T> {
    read.map_err(|interrupt| if let Interrupt::Failed(error) = interrupt { error } else { lost() })
}
