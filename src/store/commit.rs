//! Committing, and finding out what became of a commit whose answer was lost.

use alloc::boxed::Box;

use super::Store;
use super::txn::{Attempt, Interrupt, Txn};
use crate::Error;
use crate::backend::{Commit, Key, Outcome, Span, Version, Write};
use crate::log::{self, SEAL_BYTES};

/// How often a commit is sent again before its outcome is left unknown.
const MOST_RESENDS: u32 = 3;

impl Store {
    /// Commits, which ends the turn of `txn`. A conflict gives it a new one, and interrupts the attempt.
    pub(super) async fn commit(&self, commit: Commit, txn: &Txn) -> Attempt<Option<Version>> {
        self.check_writable()?;
        let times = self.times(&commit).await?;
        let outcome =
            self.backend.commit(Commit { times, turn: txn.take_turn(), ..commit }).await?;
        self.conclude(outcome, txn).await
    }

    /// Commits staged bytes for `txn`, which keeps its turn for the commit that will publish them.
    pub(super) async fn commit_staged(
        &self,
        commit: Commit,
        txn: &Txn,
    ) -> Attempt<Option<Version>> {
        let Some((turn, began)) = txn.take_recent_turn(self.backend.now()) else {
            return self.commit(commit, txn).await;
        };
        let mut turn = Some(turn);
        let outcome = self.backend.commit_keeping_turn(commit, &mut turn).await?;
        txn.hold_turn(turn.filter(|_| matches!(outcome, Outcome::Applied(_))), began);
        self.conclude(outcome, txn).await
    }

    async fn conclude(&self, outcome: Outcome, txn: &Txn) -> Attempt<Option<Version>> {
        match outcome {
            Outcome::Applied(version) => Ok(version),
            Outcome::Conflict(turn) => {
                txn.hold_turn(turn, self.backend.now());
                Err(Interrupt::Changed)
            }
            Outcome::Lost(commit, cause) => {
                let unknown = || Error::outcome_unknown(&cause).into();
                Box::pin(self.settle(commit)).await.unwrap_or_else(|| Err(unknown()))
            }
        }
    }

    /// Sends a lost commit again. If it changes something that it checks, it applies once at most. So if
    /// the checks now fail, either it has or another came first. `None` if there is no telling which.
    async fn settle(&self, mut lost: Commit) -> Option<Attempt<Option<Version>>> {
        let undoes = |(key, version): &(Key, Option<Version>), write: &Write| {
            key.is_within(write.key()) && (version.is_some() || !matches!(write, Write::Remove(_)))
        };
        lost.checks.iter().find(|check| lost.writes.iter().any(|write| undoes(check, write)))?;
        for _ in 0..MOST_RESENDS {
            match self
                .backend
                .commit(Commit { turn: lost.turn.take(), ..lost.repeat() })
                .await
                .ok()?
            {
                Outcome::Applied(version) => return Some(Ok(version)),
                Outcome::Conflict(turn) => drop(turn),
                Outcome::Lost(again, _) => {
                    lost.turn = again.turn;
                    continue;
                }
            }
            return self.look_for(&lost).await;
        }
        None
    }

    /// A commit is all or nothing, so its last write speaks for it.
    async fn look_for(&self, lost: &Commit) -> Option<Attempt<Option<Version>>> {
        let (key, start, bytes) = match lost.writes.last()? {
            Write::Log { key, keep, bytes, .. } => (key, *keep, bytes),
            Write::Blob { key, bytes } => (key, 0, bytes),
            // Staged bytes that are gone may have been published, or swept away.
            Write::Rename { from, .. } => {
                return self.version(from).await.ok()?.map(|_| Err(Interrupt::Changed));
            }
            Write::Remove(_) => return None,
        };
        let (end, checked) =
            (start + bytes.len() as u64, lost.checks.iter().find(|(checked, _)| checked == key));
        let lead = Span::Range(start.saturating_sub(SEAL_BYTES as u64 + 1)..start);
        let [found, lead] = self.read([(key, Span::Range(start..end)), (key, lead)]).await.ok()?;
        let (found, before) = (found?, checked.and_then(|&(_, version)| version));
        if found.bytes == *bytes && !bytes.is_empty() && Some(found.version) != before {
            return Some(Ok(Some(Version { len: end, ..found.version })));
        }
        // All that it was to follow is still there, and it is not. A server's restart changes
        // every generation, and then only the checksums can show that.
        let has_its_history = lead.is_some_and(|lead| {
            lead.version.generation == found.version.generation
                && log::continues(&lead.bytes, bytes)
        });
        (has_its_history || found.version.extends(before?)).then_some(Err(Interrupt::Changed))
    }
}
