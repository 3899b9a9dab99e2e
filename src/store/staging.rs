//! Gathering more bytes than fit in memory, to publish them with one commit.

use alloc::{sync::Arc, vec::Vec};
use core::ops::Range;

use super::Session;
use super::source::Source;
use super::sweep::Lease;
use super::txn::{Attempt, Txn, transact};
use crate::backend::{Commit, Durability, Key, Landing, Span, Version, Write};
use crate::{Error, Result};

/// How many bytes wait in memory before they are staged.
pub(super) const STAGE_BYTES: usize = 1 << 20;

/// The bytes of an object to come: in memory while they are few, and then in an object of a
/// session's folder that nothing reads until it is renamed.
#[derive(Debug)]
pub(super) struct Staging {
    session: Session,
    /// The transaction that will publish the bytes. Staging makes commits of its own, which must not
    /// wait for that transaction's turn.
    txn: Txn,
    key: Key,
    /// With this, `key` has its final name.
    lease: Option<Arc<Lease>>,
    staged: u64,
    waiting: Vec<u8>,
    most_waiting: usize,
}

impl Staging {
    pub(super) fn new(session: &Session) -> Self {
        Self::within(session, &Txn::default())
    }

    /// One that is filled during the attempts of `txn`.
    pub(super) fn within(session: &Session, txn: &Txn) -> Self {
        Self {
            session: session.clone(),
            txn: txn.clone(),
            key: session.keys().staged(0, 0),
            lease: None,
            staged: 0,
            waiting: Vec::new(),
            most_waiting: STAGE_BYTES,
        }
    }

    /// Keeps up to `most_waiting` bytes in memory.
    pub(super) fn holding(self, most_waiting: usize) -> Self {
        Self { most_waiting, ..self }
    }

    pub(super) fn len(&self) -> u64 {
        self.staged + self.waiting.len() as u64
    }

    /// All of the bytes, if none was staged.
    pub(super) fn in_memory(&self) -> Option<&[u8]> {
        (self.staged == 0).then_some(&self.waiting)
    }

    pub(super) async fn push(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(STAGE_BYTES) {
            self.waiting.extend_from_slice(piece);
            if self.waiting.len() > self.most_waiting {
                self.stage().await?;
            }
        }
        Ok(())
    }

    pub(super) async fn push_range(&mut self, log: &Source, range: Range<u64>) -> Attempt<()> {
        for start in range.clone().step_by(STAGE_BYTES) {
            let piece = log.fetch(start..range.end.min(start + STAGE_BYTES as u64)).await?;
            self.push(&piece).await?;
        }
        Ok(())
    }

    /// Ends the bytes. It must come before [`publish`](Self::publish).
    pub(super) async fn finish(&mut self) -> Result<()> {
        if self.staged > 0 && !self.waiting.is_empty() { self.stage().await } else { Ok(()) }
    }

    async fn stage(&mut self) -> Result<()> {
        if self.lease.is_none() {
            self.session.store().check_writable()?;
            // Taking a lease may remove what dead jobs have staged.
            self.txn.end_turn();
            let lease = self.lease.insert(self.session.lease().await?);
            self.key = self.session.keys().staged(lease.id, self.session.store().backend.unique());
        }
        let stored = transact!(self.session.store(), self.try_stage().await)?;
        (self.staged, self.waiting) = (stored.map_or(0, |version| version.len), Vec::new());
        Ok(())
    }

    async fn try_stage(&self) -> Attempt<Option<Version>> {
        let (key, keep, bytes) = (self.key.clone(), self.staged, self.waiting.clone());
        let commit = Commit {
            checks: [(key.clone(), self.version().await?)].into(),
            writes: [Write::Log { key, keep, bytes, landing: Landing::ANY }].into(),
            durability: Durability::Relaxed,
            ..Commit::default()
        };
        self.session.store().commit_staged(commit, &self.txn).await
    }

    /// Fails if the staged bytes are gone, which deleting the session does.
    async fn version(&self) -> Result<Option<Version>> {
        let version = self.session.store().version(&self.key).await?;
        let is_intact = version.map_or(0, |version| version.len) == self.staged;
        if is_intact { Ok(version) } else { Err(Error::deleted()) }
    }

    /// Reads back up to [`STAGE_BYTES`] of the finished bytes, from `start` on.
    pub(super) async fn piece(&self, start: u64) -> Result<Vec<u8>> {
        let span = Span::Range(start..start + STAGE_BYTES as u64);
        if let Some(bytes) = self.in_memory() {
            let rest = usize::try_from(start).ok().and_then(|start| bytes.get(start..));
            return Ok(rest
                .unwrap_or_default()
                .chunks(STAGE_BYTES)
                .next()
                .unwrap_or_default()
                .into());
        }
        let [piece] = self.session.store().read([(&self.key, span)]).await?;
        Ok(piece.ok_or_else(Error::deleted)?.bytes)
    }

    /// Adds the bytes of `other`, which is finished.
    pub(super) async fn push_all(&mut self, other: &Self) -> Result<()> {
        for start in (0..other.len()).step_by(STAGE_BYTES) {
            self.push(&other.piece(start).await?).await?;
        }
        Ok(())
    }

    /// Makes `commit` publish the bytes as `key`.
    pub(super) async fn publish(&self, key: Key, commit: &mut Commit) -> Result<()> {
        if let Some(bytes) = self.in_memory() {
            commit.writes.push(Write::Blob { key, bytes: bytes.into() });
            return Ok(());
        }
        assert!(self.waiting.is_empty(), "staged bytes are finished before they are published");
        commit.checks.push((self.key.clone(), self.version().await?));
        commit.writes.push(Write::Rename { from: self.key.clone(), to: key });
        Ok(())
    }

    /// Makes `commit` remove the staged bytes.
    pub(super) fn remove_in(&self, commit: &mut Commit) {
        commit.writes.extend((self.staged > 0).then(|| Write::Remove(self.key.clone())));
    }

    pub(super) async fn discard(&self) -> Result<()> {
        if self.staged == 0 {
            return Ok(());
        }
        self.txn.end_turn();
        self.session.store().remove(&self.key).await
    }

    /// Discards the bytes, to start over.
    pub(super) async fn clear(&mut self) -> Result<()> {
        self.discard().await?;
        (self.staged, self.waiting) = (0, Vec::new());
        Ok(())
    }

    /// Passes `result` on, and removes the staged bytes if it is a failure.
    pub(super) async fn discard_on_failure<T, E>(&self, result: Result<T, E>) -> Result<T, E> {
        if result.is_err() {
            // The first error is the one to report. Bytes that stay behind are never read.
            self.discard().await.ok();
        }
        result
    }
}
