//! Staging: gathering more bytes than fit in memory in a hidden object, to publish them with one rename.

use alloc::sync::{Arc, Weak};
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

use spin::Mutex;

use super::attempt::Attempt;
use super::log_reader::LogReader;
use super::store::Store;
use super::transaction::{FairnessSlot, Lease, StagedSlot, Txn};
use crate::backend::{Capability, Durability, Key, Span, Version, Write};
use crate::store::schema::{SessionKeys, summary};
use crate::{Error, Result};

/// How many bytes are buffered in memory before they are staged.
pub(crate) const STAGE_BYTES: usize = 1 << 20;

/// A session's folder, as the place where one handle stages bytes.
#[derive(Debug)]
pub(crate) struct StagingArea {
    pub(crate) store: Store,
    pub(crate) keys: SessionKeys,
    lease: Mutex<Weak<Lease>>,
}

impl StagingArea {
    pub(crate) fn new(store: Store, keys: SessionKeys) -> Arc<Self> {
        Arc::new(Self { store, keys, lease: Mutex::default() })
    }

    /// One lease serves all that is staged here, since a fork may stage thousands of attachments.
    async fn lease(&self) -> Result<Arc<Lease>> {
        if let Some(lease) = self.lease.lock().upgrade() {
            return Ok(lease);
        }
        let (backend, id) = (&self.store.backend, self.store.backend.unique());
        // A job that was killed and is run again may need the space that its first run took.
        self.sweep().await?;
        let lock =
            if backend.supports(Capability::Drafts) { backend.lock(id).await? } else { None };
        let lease = Arc::new(Lease { id, _lock: lock });
        *self.lease.lock() = Arc::downgrade(&lease);
        Ok(lease)
    }

    /// Removes the staged objects whose writer has died. A backend without locks can't tell, and keeps them.
    pub(crate) async fn sweep(&self) -> Result<()> {
        if !self.store.backend.supports(Capability::Drafts) {
            return Ok(());
        }
        for key in self.store.keys_in(&self.keys.folder, |_| true).await? {
            if let Some(id) = self.keys.lease_of(&key)
                && !self.store.backend.is_locked(id).await?
            {
                self.store.remove(&key).await?;
            }
        }
        Ok(())
    }
}

/// The bytes of an object that is being put together. Few bytes stay in memory, and are never staged.
#[derive(Debug)]
pub(crate) struct Staging {
    area: Arc<StagingArea>,
    /// Staging makes commits of its own. They share the fairness lock of the transaction that will publish
    /// the bytes, and would otherwise wait for it.
    fairness: FairnessSlot,
    slot: StagedSlot,
    key: Key,
    lease: Option<Arc<Lease>>,
    staged_len: u64,
    buffer: Vec<u8>,
    buffer_limit: usize,
}

impl Staging {
    /// Bytes that are gathered before their transaction begins. If that fails, the caller must
    /// [discard](Self::discard) them.
    pub(crate) fn new(area: &Arc<StagingArea>) -> Self {
        Self {
            area: area.clone(),
            fairness: FairnessSlot::default(),
            slot: StagedSlot::default(),
            key: area.keys.staged(0, 0),
            lease: None,
            staged_len: 0,
            buffer: Vec::new(),
            buffer_limit: STAGE_BYTES,
        }
    }

    /// Bytes of the present attempt of `txn`, which removes them if that attempt fails.
    pub(crate) fn within(txn: &mut Txn, area: &Arc<StagingArea>) -> Self {
        let staging = Self { fairness: txn.fairness.clone(), ..Self::new(area) };
        txn.staged.push(staging.slot.clone());
        staging
    }

    pub(crate) fn with_buffer_limit(self, buffer_limit: usize) -> Self {
        Self { buffer_limit, ..self }
    }

    pub(crate) fn len(&self) -> u64 {
        self.staged_len + self.buffer.len() as u64
    }

    /// All of the bytes, if none was staged.
    pub(crate) fn in_memory(&self) -> Option<&[u8]> {
        (self.staged_len == 0).then_some(&self.buffer)
    }

    pub(crate) async fn push(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(STAGE_BYTES) {
            self.buffer.extend_from_slice(piece);
            if self.buffer.len() > self.buffer_limit {
                self.flush().await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn push_range(&mut self, log: &LogReader, range: Range<u64>) -> Attempt<()> {
        for start in range.clone().step_by(STAGE_BYTES) {
            let piece = log.fetch(start..range.end.min(start + STAGE_BYTES as u64)).await?;
            self.push(&piece).await?;
        }
        Ok(())
    }

    /// Ends the bytes. It must come before [`publish`](Self::publish) and [`piece`](Self::piece).
    pub(crate) async fn finish(&mut self) -> Result<()> {
        if self.staged_len > 0 && !self.buffer.is_empty() { self.flush().await } else { Ok(()) }
    }

    fn txn(&self) -> Txn {
        Txn::new(&self.area.store, self.fairness.clone())
    }

    async fn flush(&mut self) -> Result<()> {
        let mut txn = self.txn();
        if self.lease.is_none() {
            txn.store.check_writable()?;
            // Taking a lease sweeps the folder, in transactions that would wait for this one.
            txn.release_fairness_lock();
            let lease = self.lease.insert(self.area.lease().await?);
            self.key = self.area.keys.staged(lease.id, txn.store.backend.unique());
        }
        let stored = txn.run(&*self, |this, txn| Box::pin(this.try_flush(txn))).await?;
        (self.staged_len, self.buffer) = (stored.map_or(0, |version| version.len), Vec::new());
        *self.slot.lock() = stored.map(|_| self.key.clone());
        Ok(())
    }

    async fn try_flush(&self, txn: &mut Txn) -> Attempt<Option<Version>> {
        txn.pending.durability = Durability::Relaxed;
        txn.pending.summaries.push((self.key.clone(), summary::of_staged()));
        txn.check(&self.key, self.version().await?);
        txn.write_log(&self.key, self.staged_len, self.buffer.clone()).commit_staged().await
    }

    /// Fails with `Deleted` if the staged bytes are gone, since deleting the session removes them.
    async fn version(&self) -> Result<Option<Version>> {
        let version = self.area.store.version(&self.key).await?;
        let is_intact = version.map_or(0, |version| version.len) == self.staged_len;
        if is_intact { Ok(version) } else { Err(Error::deleted()) }
    }

    /// Reads back up to [`STAGE_BYTES`] of the bytes, from `start` on.
    pub(crate) async fn piece(&self, start: u64) -> Result<Vec<u8>> {
        if let Some(bytes) = self.in_memory() {
            let rest =
                bytes.get(usize::try_from(start).unwrap_or(usize::MAX)..).unwrap_or_default();
            return Ok(rest[..rest.len().min(STAGE_BYTES)].into());
        }
        let span = Span::Range(start..start + STAGE_BYTES as u64);
        let [piece] = self.area.store.read([(&self.key, span)]).await?;
        Ok(piece.ok_or_else(Error::deleted)?.bytes)
    }

    /// A reader of the bytes, which must be finished.
    pub(crate) async fn reader(&self) -> Result<LogReader> {
        match self.in_memory() {
            Some(bytes) => Ok(LogReader::in_memory(&self.area.store, &self.key, bytes.into())),
            None => LogReader::open(&self.area.store, &self.key, 0).await,
        }
    }

    /// Makes the commit of `txn` publish the bytes as `key`.
    pub(crate) async fn publish(&self, key: &Key, txn: &mut Txn) -> Result<()> {
        if let Some(bytes) = self.in_memory() {
            txn.put(key, bytes.into());
        } else {
            assert!(self.buffer.is_empty(), "staged bytes are finished before they are published");
            txn.leases.extend(self.lease.clone());
            txn.check(&self.key, self.version().await?);
            txn.write(Write::Rename { from: self.key.clone(), to: key.clone() });
        }
        Ok(())
    }

    /// Makes the commit of `txn` remove the staged bytes.
    pub(crate) fn remove_in(&self, txn: &mut Txn) {
        if self.staged_len > 0 {
            txn.remove(&self.key);
        }
    }

    /// Removes the staged bytes now, and starts again with none.
    pub(crate) async fn clear(&mut self) -> Result<()> {
        (self.staged_len, self.buffer) = (0, Vec::new());
        self.txn().remove_staged(&self.slot).await
    }

    /// [`clear`](Self::clear), for a caller that has its own result to report. If the removal fails,
    /// nothing reads the bytes, and a later sweep removes them.
    pub(crate) async fn discard(&mut self) {
        self.clear().await.ok();
    }

    pub(crate) async fn discard_on_failure<T>(&mut self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            self.discard().await;
        }
        result
    }
}
