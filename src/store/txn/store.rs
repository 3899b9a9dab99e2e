//! The handle on a store, and its reads of single objects and folders.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::fmt;
use core::time::Duration;

use crate::backend::{Backend, Capability, Durability, Key, Slice, Span, Version};
use crate::sort::sorted;
use crate::store::runtime::{Feed, FeedSender, Task, Watch, Work};
use crate::store::schema::{ActorKeys, Document, Format, Info, SessionFolder, SessionKeys, layout};
use crate::{Details, Error, Result, Timestamp, limits};

/// Covers any info or document that is within the limits. A longer one reads as damaged.
pub(crate) const WHOLE_VALUE: Span = Span::Range(0..LARGEST_VALUE);
pub(crate) const LARGEST_VALUE: u64 = 2 * limits::LINE_BYTES as u64;

/// A set of sessions on one backend. Cloning it is cheap.
#[derive(Clone)]
pub struct Store {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) durability: Durability,
    pub(crate) read_only: bool,
    pub(crate) timeout: Duration,
    /// If `backend` is the view of one namespace of another store, that namespace's folder.
    pub(crate) namespace: Option<Key>,
    /// Its type is erased, since that names transactions, which are built on this file.
    pub(crate) keeper: Option<&'static (dyn core::any::Any + Send + Sync)>,
}

/// A session's info and its object's version. It is `Unreadable` if the info is damaged.
type StoredInfo = Result<Option<(Version, Info)>>;

impl Store {
    pub(crate) fn task<T, W: Work<T>>(&self, start: impl FnOnce(Self) -> W) -> Task<T> {
        Task::on(&self.backend, Box::pin(start(self.clone())))
    }

    pub(crate) fn feed<T, W: Work<()>>(
        &self,
        start: impl FnOnce(Self, FeedSender<T>) -> W,
    ) -> Feed<T> {
        Feed::new(&self.backend, |out| Box::pin(start(self.clone(), out)))
    }

    pub(crate) async fn watch(&self, folder: &Key) -> Result<Watch> {
        self.require(Capability::Following)?;
        Watch::new(&*self.backend, folder).await
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.backend.now()
    }

    pub(crate) fn require(&self, capability: Capability) -> Result<()> {
        if self.backend.supports(capability) { Ok(()) } else { Err(Error::unsupported(capability)) }
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.read_only { Err(Error::ReadOnly(Details::none())) } else { Ok(()) }
    }

    pub(crate) fn require_writable(&self, capability: Capability) -> Result<()> {
        self.require(capability).and_then(|()| self.check_writable())
    }

    pub(crate) async fn read<const N: usize>(
        &self,
        reads: [(&Key, Span); N],
    ) -> Result<[Option<Slice>; N]> {
        let mut slices = self.read_all(&reads).await?.into_iter();
        Ok(core::array::from_fn(|_| slices.next().flatten()))
    }

    pub(crate) async fn read_all(&self, reads: &[(&Key, Span)]) -> Result<Vec<Option<Slice>>> {
        let slices = self.backend.read(reads).await?;
        if slices.len() != reads.len() {
            return Err(Error::io("the backend answered the wrong number of reads"));
        }
        Ok(slices)
    }

    pub(crate) async fn version(&self, key: &Key) -> Result<Option<Version>> {
        let [found] = self.read([(key, Span::Last(0))]).await?;
        Ok(found.map(|found| found.version))
    }

    /// The format that the store states, if it does. It fails if this version can't read that format.
    pub(crate) async fn stated_format(&self) -> Result<Option<Format>> {
        let [marker] = self.read([(&layout::format_marker(), WHOLE_VALUE)]).await?;
        marker.map(|marker| Format::parse(&marker.bytes)).transpose()
    }

    pub(crate) async fn read_document(&self, key: &Key) -> Result<Option<(Version, Document)>> {
        let [Some(slice)] = self.read([(key, WHOLE_VALUE)]).await? else { return Ok(None) };
        let document = Document::decode(&slice.bytes).ok_or_else(|| Error::unreadable(key))?;
        Ok(Some((slice.version, document)))
    }

    pub(crate) async fn read_info(&self, keys: &SessionKeys) -> StoredInfo {
        let [slice] = self.read([(&keys.info, WHOLE_VALUE)]).await?;
        parse_info(keys, slice)
    }

    /// Reads the info of each folder, in one call to the backend unless one of them is damaged.
    pub(crate) async fn read_infos(&self, folders: &[SessionFolder]) -> Result<Vec<StoredInfo>> {
        let reads: Vec<_> = folders.iter().map(|one| (&one.keys.info, WHOLE_VALUE)).collect();
        let mut infos = Vec::new();
        match self.read_all(&reads).await {
            Ok(slices) => infos.extend(
                folders.iter().zip(slices).map(|(one, slice)| parse_info(&one.keys, slice)),
            ),
            Err(error) if is_damage(&error) => {
                for folder in folders {
                    infos.push(self.read_info(&folder.keys).await);
                }
            }
            Err(error) => return Err(error),
        }
        Ok(infos)
    }

    /// The names directly in `folder`. They are sorted, so that every backend gives the same export.
    pub(crate) async fn names_in(&self, folder: &Key) -> Result<Vec<String>> {
        Ok(sorted(self.backend.list(folder).await?, Ord::cmp))
    }

    /// The keys directly in `folder` whose names are `wanted`, in order.
    pub(crate) async fn keys_in(&self, folder: &Key, wanted: fn(&str) -> bool) -> Result<Vec<Key>> {
        let names = self.names_in(folder).await?;
        let wanted_names = names.iter().filter(|name| wanted(name));
        Ok(wanted_names.filter_map(|name| Key::new(&format!("{folder}/{name}"))).collect())
    }

    pub(crate) async fn session_folders(&self) -> Result<Vec<SessionFolder>> {
        let names = self.names_in(&layout::sessions()).await?;
        Ok(names.into_iter().filter_map(SessionFolder::named).collect())
    }

    pub(crate) async fn actors_in(&self, agent: &Key) -> Result<Vec<ActorKeys>> {
        let folders = self.keys_in(agent, layout::is_storage_name).await?;
        Ok(folders.into_iter().map(ActorKeys::in_folder).collect())
    }

    /// The paths of the stray files in `folder`: those whose name is not `ours`, such as `events
    /// (conflicted copy).jsonl`. Operations ignore them, but they may hold data that the store lacks.
    pub(crate) async fn strays_in(
        &self,
        folder: &Key,
        ours: fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let names = match self.names_in(folder).await {
            // Reading the folder's objects reports that damage.
            Err(error) if is_damage(&error) => Vec::new(),
            names => names?,
        };
        let strays = names.iter().filter(|name| !ours(name) && !layout::is_folder_metadata(name));
        Ok(strays.map(|name| format!("{folder}/{name}")).collect())
    }
}

fn parse_info(keys: &SessionKeys, slice: Option<Slice>) -> StoredInfo {
    let Some(slice) = slice else { return Ok(None) };
    let info = Info::parse(&slice.bytes).ok_or_else(|| Error::unreadable(&keys.info))?;
    Ok(Some((slice.version, info)))
}

/// Whether `error` is about one damaged object, and not a failure of the backend. An operation across
/// sessions goes on past such an error.
pub(crate) fn is_damage(error: &Error) -> bool {
    matches!(error, Error::Unreadable { .. } | Error::UnsafePath { .. })
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("durability", &self.durability)
            .field("read_only", &self.read_only)
            .finish_non_exhaustive()
    }
}
