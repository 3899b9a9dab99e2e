//! Gathering more bytes than fit in memory, to publish them with one commit.

use alloc::vec::Vec;

use super::Session;
use super::source::{Attempt, persist};
use crate::backend::{Commit, Durability, Key, Span, Turn, Version, Write};
use crate::{Error, Result, Subject};

/// How many bytes wait in memory before they are staged.
pub(super) const STAGE_BYTES: usize = 1 << 20;

/// An object in a session's folder that nothing reads until it is renamed.
///
/// Staging commits too, and would wait for the caller's own turn. So a call that commits takes that
/// turn, and gives it up.
#[derive(Debug)]
pub(super) struct Staging {
    session: Session,
    key: Key,
    len: u64,
}

impl Staging {
    pub(super) fn new(session: &Session) -> Self {
        let key = session.keys().staged(session.store().backend.unique());
        Self { session: session.clone(), key, len: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) async fn add(
        &mut self,
        bytes: &[u8],
        callers_turn: &mut Option<Turn>,
    ) -> Result<()> {
        *callers_turn = None;
        let mut turn = None;
        let stored = persist!(self.try_add(bytes, &mut turn).await)?;
        self.len = stored.map_or(0, |version| version.len);
        Ok(())
    }

    async fn try_add(&self, bytes: &[u8], turn: &mut Option<Turn>) -> Attempt<Option<Version>> {
        let (key, keep) = (self.key.clone(), self.len);
        let commit = Commit {
            checks: [(key.clone(), self.version().await?)].into(),
            writes: [Write::Log { key, keep, bytes: Vec::from(bytes), barrier: None }].into(),
            durability: Durability::Relaxed,
            turn: None,
        };
        self.session.store().commit(commit, turn).await
    }

    /// Fails if the staged bytes are gone, which deleting the session does.
    async fn version(&self) -> Result<Option<Version>> {
        let [staged] = self.session.store().read([(&self.key, Span::Last(0))]).await?;
        let version = staged.map(|staged| staged.version);
        let is_intact = version.map_or(0, |version| version.len) == self.len;
        if is_intact { Ok(version) } else { Err(Error::Deleted { subject: Subject::NONE }) }
    }

    /// Makes `commit` publish the staged bytes as `key`.
    pub(super) async fn publish(&self, key: Key, commit: &mut Commit) -> Result<()> {
        commit.checks.push((self.key.clone(), self.version().await?));
        commit.writes.push(Write::Rename { from: self.key.clone(), to: key });
        Ok(())
    }

    pub(super) async fn discard(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { self.session.store().remove(&self.key).await }
    }

    /// Passes `result` on, and removes the staged bytes if it is a failure.
    pub(super) async fn discard_on_failure<T, E>(
        &self,
        result: Result<T, E>,
        callers_turn: &mut Option<Turn>,
    ) -> Result<T, E> {
        if result.is_err() && !self.is_empty() {
            *callers_turn = None;
            // The first error is the one to report. Bytes that stay behind are never read.
            self.discard().await.ok();
        }
        result
    }
}
