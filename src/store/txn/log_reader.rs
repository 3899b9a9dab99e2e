//! Reading one version of a log, a range at a time.

use alloc::vec::Vec;
use core::ops::Range;

use super::attempt::{Attempt, Interrupt};
use super::store::Store;
use crate::Error;
use crate::backend::{Key, Slice, Span, Version};
use crate::log::{Search, Step};

/// A log as of one version. Reading is interrupted if the log has since changed in any way but growing.
/// It caches the last bytes that it read, which the next step often needs again.
#[derive(Clone, Debug)]
pub(crate) struct LogReader {
    store: Store,
    pub(crate) key: Key,
    /// `None` if the log is absent, which reads as empty.
    pub(crate) version: Option<Version>,
    cached_from: u64,
    cached: Vec<u8>,
}

impl LogReader {
    /// A reader that starts with the log's `last` bytes in its cache.
    pub(crate) fn new(store: &Store, key: &Key, last: Option<Slice>) -> Self {
        let (version, cached) = last.map(|slice| (slice.version, slice.bytes)).unzip();
        let cached = cached.unwrap_or_default();
        let cached_from =
            version.map_or(0, |version| version.len.saturating_sub(cached.len() as u64));
        Self { store: store.clone(), key: key.clone(), version, cached_from, cached }
    }

    /// A reader of bytes that are not stored yet. `key` only names them in errors.
    pub(crate) fn in_memory(store: &Store, key: &Key, bytes: Vec<u8>) -> Self {
        let version = Version { generation: 0, len: bytes.len() as u64 };
        Self::new(store, key, Some(Slice { bytes, version }))
    }

    /// A reader of the object as it is now.
    pub(crate) async fn open(store: &Store, key: &Key, last_bytes: u64) -> Result<Self, Error> {
        let [last] = store.read([(key, Span::Last(last_bytes))]).await?;
        Ok(Self::new(store, key, last))
    }

    /// A reader of the same version, with an empty cache.
    pub(crate) fn without_cache(&self) -> Self {
        let nothing = self.version.map(|version| Slice { bytes: Vec::new(), version });
        Self::new(&self.store, &self.key, nothing)
    }

    pub(crate) fn len(&self) -> u64 {
        self.version.map_or(0, |version| version.len)
    }

    /// A non-empty start of `range`, which must be non-empty and within the log.
    pub(crate) async fn bytes(&mut self, range: Range<u64>) -> Attempt<&[u8]> {
        if !(self.cached_from..self.cached_from + self.cached.len() as u64).contains(&range.start) {
            self.cached = self.fetch(range.clone()).await?;
            self.cached_from = range.start;
        }
        let index = |offset: u64| usize::try_from(offset - self.cached_from).unwrap_or(usize::MAX);
        Ok(&self.cached[index(range.start)..index(range.end).min(self.cached.len())])
    }

    /// All of `range`, which must be within the log.
    pub(crate) async fn fetch(&self, range: Range<u64>) -> Attempt<Vec<u8>> {
        let wanted = range.end - range.start;
        let [slice] = self.store.read([(&self.key, Span::Range(range))]).await?;
        match (slice, self.version) {
            (Some(Slice { bytes, version }), Some(known)) if version.extends(known) => {
                if bytes.len() as u64 != wanted {
                    return Err(Error::unreadable(&self.key).into());
                }
                Ok(bytes)
            }
            _ => Err(Interrupt::Changed),
        }
    }

    pub(crate) async fn search<S: Search>(&mut self, mut search: S) -> Attempt<S::Output> {
        let mut bytes: &[u8] = &[];
        loop {
            match search.step(bytes) {
                Step::Read(range) => bytes = self.bytes(range).await?,
                Step::Done(output) => return Ok(output),
            }
        }
    }
}
