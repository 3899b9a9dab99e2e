//! Reading one state of a log, a range at a time.

use alloc::vec::Vec;
use core::ops::Range;

use super::Store;
use super::txn::{Attempt, Interrupt};
use crate::Error;
use crate::backend::{Key, Slice, Span, Version};
use crate::log::{Search, Step};

/// A log as of one version. It keeps the last bytes it read, which the next step often wants.
#[derive(Debug)]
pub(super) struct Source {
    store: Store,
    key: Key,
    /// `None` if the log is absent, which reads as empty.
    pub(super) version: Option<Version>,
    kept_from: u64,
    kept: Vec<u8>,
}

impl Source {
    /// A source whose `last` bytes have been read.
    pub(super) fn new(store: &Store, key: &Key, last: Option<Slice>) -> Self {
        let (version, kept) = last.map(|slice| (slice.version, slice.bytes)).unzip();
        let kept = kept.unwrap_or_default();
        let kept_from = version.map_or(0, |version| version.len.saturating_sub(kept.len() as u64));
        Self { store: store.clone(), key: key.clone(), version, kept_from, kept }
    }

    /// The same state of the log, with none of its bytes kept.
    pub(super) fn emptied(&self) -> Self {
        let nothing = self.version.map(|version| Slice { bytes: Vec::new(), version });
        Self::new(&self.store, &self.key, nothing)
    }

    pub(super) fn len(&self) -> u64 {
        self.version.map_or(0, |version| version.len)
    }

    /// A non-empty start of `range`, which must be non-empty and within the log.
    pub(super) async fn bytes(&mut self, range: Range<u64>) -> Attempt<&[u8]> {
        if !(self.kept_from..self.kept_from + self.kept.len() as u64).contains(&range.start) {
            self.kept = self.fetch(range.clone()).await?;
            self.kept_from = range.start;
        }
        let index = |offset: u64| usize::try_from(offset - self.kept_from).unwrap_or(usize::MAX);
        Ok(&self.kept[index(range.start)..index(range.end).min(self.kept.len())])
    }

    /// All of `range`, which must be within the log.
    pub(super) async fn fetch(&self, range: Range<u64>) -> Attempt<Vec<u8>> {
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

    pub(super) async fn search<S: Search>(&mut self, mut search: S) -> Attempt<S::Output> {
        let mut bytes: &[u8] = &[];
        loop {
            match search.step(bytes) {
                Step::Read(range) => bytes = self.bytes(range).await?,
                Step::Done(output) => return Ok(output),
            }
        }
    }
}
