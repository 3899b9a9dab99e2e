//! Gathering more bytes than fit in memory, to publish them with one commit.

use alloc::{sync::Arc, vec::Vec};
use core::ops::Range;

use super::Session;
use super::source::{Attempt, Source, persist};
use super::sweep::Lease;
use crate::backend::{Commit, Durability, Key, Landing, Span, Turn, Version, Write};
use crate::{Error, Result};

/// How many bytes wait in memory before they are staged.
pub(super) const STAGE_BYTES: usize = 1 << 20;

/// The bytes of an object to come: in memory while they are few, and then in an object of a
/// session's folder that nothing reads until it is renamed.
///
/// Staging commits too, and would wait for the caller's own turn. So a call that commits takes that
/// turn, and gives it up.
#[derive(Debug)]
pub(super) struct Staging {
    session: Session,
    key: Key,
    /// With this, `key` has its final name.
    lease: Option<Arc<Lease>>,
    staged: u64,
    waiting: Vec<u8>,
    most_waiting: usize,
}

impl Staging {
    pub(super) fn new(session: &Session) -> Self {
        Self::holding(session, STAGE_BYTES)
    }

    /// One that keeps up to `most_waiting` bytes in memory.
    pub(super) fn holding(session: &Session, most_waiting: usize) -> Self {
        let key = session.keys().staged(0, 0);
        Self {
            session: session.clone(),
            key,
            lease: None,
            staged: 0,
            waiting: Vec::new(),
            most_waiting,
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.staged + self.waiting.len() as u64
    }

    /// All of the bytes, if none was staged.
    pub(super) fn in_memory(&self) -> Option<&[u8]> {
        (self.staged == 0).then_some(&self.waiting)
    }

    pub(super) async fn push(&mut self, bytes: &[u8], turn: &mut Option<Turn>) -> Result<()> {
        for piece in bytes.chunks(STAGE_BYTES) {
            self.waiting.extend_from_slice(piece);
            if self.waiting.len() > self.most_waiting {
                self.stage(turn).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn push_range(
        &mut self,
        log: &Source,
        range: Range<u64>,
        turn: &mut Option<Turn>,
    ) -> Attempt<()> {
        for start in range.clone().step_by(STAGE_BYTES) {
            let piece = log.fetch(start..range.end.min(start + STAGE_BYTES as u64)).await?;
            self.push(&piece, turn).await?;
        }
        Ok(())
    }

    /// Ends the bytes. It must come before [`publish`](Self::publish).
    pub(super) async fn finish(&mut self, turn: &mut Option<Turn>) -> Result<()> {
        if self.staged > 0 && !self.waiting.is_empty() { self.stage(turn).await } else { Ok(()) }
    }

    async fn stage(&mut self, callers_turn: &mut Option<Turn>) -> Result<()> {
        *callers_turn = None;
        if self.lease.is_none() {
            let lease = self.lease.insert(self.session.lease().await?);
            self.key = self.session.keys().staged(lease.id, self.session.store().backend.unique());
        }
        let mut turn = None;
        let stored = persist!(self.try_stage(&mut turn).await)?;
        (self.staged, self.waiting) = (stored.map_or(0, |version| version.len), Vec::new());
        Ok(())
    }

    async fn try_stage(&self, turn: &mut Option<Turn>) -> Attempt<Option<Version>> {
        let (key, keep, bytes) = (self.key.clone(), self.staged, self.waiting.clone());
        let commit = Commit {
            checks: [(key.clone(), self.version().await?)].into(),
            writes: [Write::Log { key, keep, bytes, landing: Landing::ANY }].into(),
            durability: Durability::Relaxed,
            ..Commit::default()
        };
        self.session.store().commit(commit, turn).await
    }

    /// Fails if the staged bytes are gone, which deleting the session does.
    async fn version(&self) -> Result<Option<Version>> {
        let version = self.session.store().version(&self.key).await?;
        let is_intact = version.map_or(0, |version| version.len) == self.staged;
        if is_intact { Ok(version) } else { Err(Error::deleted()) }
    }

    /// Adds the bytes of `other`, which is finished.
    pub(super) async fn push_all(&mut self, other: &Self) -> Result<()> {
        for start in (0..other.staged).step_by(STAGE_BYTES) {
            let span = Span::Range(start..start + STAGE_BYTES as u64);
            let [piece] = self.session.store().read([(&other.key, span)]).await?;
            let piece = piece.ok_or_else(Error::deleted)?;
            self.push(&piece.bytes, &mut None).await?;
        }
        self.push(&other.waiting, &mut None).await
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
        if self.staged == 0 { Ok(()) } else { self.session.store().remove(&self.key).await }
    }

    /// Passes `result` on, and removes the staged bytes if it is a failure.
    pub(super) async fn discard_on_failure<T, E>(
        &self,
        result: Result<T, E>,
        callers_turn: &mut Option<Turn>,
    ) -> Result<T, E> {
        if result.is_err() && self.staged > 0 {
            *callers_turn = None;
            // The first error is the one to report. Bytes that stay behind are never read.
            self.discard().await.ok();
        }
        result
    }
}
