//! Committing: a plain append in place, and anything else through the intent.

use logkeel_core::backend::{
    Commit, Durability, FairnessLock, Key, Landing, Outcome, Version, Write,
};
use logkeel_core::{Error, Result};

use super::burst::{OpenLog, WINDOW};
use super::fs::{Access, File, FileSystem, IoResult};
use super::intent::Intent;
use super::locks::{Held, LockId};
use super::read::Opened;
use super::{Volume, generations};
use crate::stripes::keys_of;

impl<F: FileSystem> Volume<F> {
    /// Applies `commit` under the locks in `fairness`, and any others that it needs. With `keeps_lock`, a
    /// successful commit leaves all of those locks in `fairness`.
    pub(super) async fn apply_commit(
        &self,
        commit: &Commit,
        fairness: &mut Option<FairnessLock>,
        keeps_lock: bool,
    ) -> Result<Outcome> {
        let last_held = fairness.take().and_then(FairnessLock::into_inner);
        let is_relaxed = commit.durability == Durability::Relaxed;
        let may_burst = is_relaxed && commit.checks.len() == 1 && last_held.is_none();
        let mut held = last_held.unwrap_or_else(|| self.locks.hold_none());
        let append = plain_append(commit);
        if let Some(append) = append.as_ref().filter(|_| may_burst)
            && let Some(version) = self.append_in_burst(append, &mut held)?
        {
            return Ok(Outcome::Applied(Some(version)));
        }
        // Boxed, to keep the future of an append in a burst small.
        Box::pin(self.lock_for(commit, append.is_none(), &mut held)).await?;
        let locked_at = self.fs.now();

        let mut log = None;
        for (key, expected) in &commit.checks {
            let is_appended_to = append.as_ref().is_some_and(|append| append.key == key);
            let access = if is_appended_to { Access::Write } else { Access::Read };
            let opened = self.open_present(key.as_str(), access)?;
            if opened.as_ref().map(|opened| self.version_of(key, opened.stat)).transpose()?
                != *expected
            {
                return Ok(Outcome::Conflict(Some(FairnessLock::new(held))));
            }
            log = log.or(opened.filter(|_| is_appended_to));
        }
        let version = match append.zip(log) {
            Some((append, Opened { file, .. })) => {
                let version = self.append(&file, &append, commit.durability)?;
                if is_relaxed {
                    self.bursts.keep(
                        &self.fs,
                        OpenLog { key: append.key.clone(), file, version, seen_at: locked_at },
                    );
                }
                Some(version)
            }
            None => self.change(commit, locked_at + WINDOW)?,
        };
        *fairness = keeps_lock.then(|| FairnessLock::new(held));
        Ok(Outcome::Applied(version))
    }

    /// Appends to a log that is still open, unless anything is in doubt.
    fn append_in_burst(
        &self,
        append: &PlainAppend<'_>,
        held: &mut Held<F::File>,
    ) -> Result<Option<Version>> {
        let Some(mut log) = self.bursts.take(append.key) else { return Ok(None) };
        let is_sure = log.version == append.before
            && held.jump_queue(LockId::guarding(append.key))
            && log.is_believed(self.fs.now())
            && log.file.len().is_ok_and(|len| len == log.version.len);
        if !is_sure {
            // Release any lock taken ahead of the queue, and go through its gate, so that a burst keeps no
            // other writer waiting for longer than the window.
            held.release();
            return Ok(None);
        }
        log.version = self.append(&log.file, append, Durability::Relaxed)?;
        let version = log.version;
        self.bursts.keep(&self.fs, log);
        Ok(Some(version))
    }

    /// Takes the locks of everything that `commit` touches, and leaves no unfinished intent on it.
    async fn lock_for(
        &self,
        commit: &Commit,
        needs_intent: bool,
        held: &mut Held<F::File>,
    ) -> Result<()> {
        let mut ids = LockId::guarding_all(commit);
        // The sessions' locks come first. Waiting for one of those with the intent's lock held would
        // keep every other session from being created or changed.
        if !ids.iter().all(|&id| held.has(id)) {
            held.take_only(&*self.fs, &ids).await?;
        }
        // An intent that appears after this check belongs to a live writer, so it touches none of the
        // sessions locked here.
        if held.has(LockId::Intent) || !(needs_intent || Intent::exists(&*self.fs)?) {
            return Ok(());
        }
        if !held.try_take(&*self.fs, LockId::Intent)? {
            if !needs_intent && self.is_clear_of_intent(commit)? {
                return Ok(());
            }
            ids.insert(0, LockId::Intent);
            held.take_only(&*self.fs, &ids).await?;
        }
        let recovered = Intent::recover(&*self.fs);
        if needs_intent {
            return recovered;
        }
        held.release_where(|id| id == LockId::Intent);
        // An intent that can't be finished is an error only for writers whose objects it touches.
        recovered.or_else(|error| self.is_clear_of_intent(commit)?.then_some(()).ok_or(error))
    }

    /// Whether the intent, if there still is one, can never change an object of `commit`.
    fn is_clear_of_intent(&self, commit: &Commit) -> Result<bool> {
        match self.pending.get(&*self.fs)? {
            Some(pending) if pending.steps().is_empty() => {
                Intent::sync_emptied(&*self.fs).map(|()| true)
            }
            Some(pending) => {
                Ok(keys_of(commit).all(|key| pending.step_for(key.as_str()).is_none()))
            }
            None => Ok(true),
        }
    }

    fn append(
        &self,
        log: &F::File,
        append: &PlainAppend<'_>,
        durability: Durability,
    ) -> Result<Version> {
        let (path, before) = (append.key.as_str(), append.before);
        let is_strict = durability == Durability::Strict;
        let barriers = if is_strict { append.barriers } else { &[] };
        let mut start = 0;
        // Even an empty part is synced, to make the log's earlier bytes durable.
        for end in barriers.iter().copied().chain([append.bytes.len()]) {
            let part = append.bytes.get(start..end).unwrap_or_default();
            let mut result = log.write_at(before.len + start as u64, part).context("write", path);
            if is_strict && result.is_ok() {
                result = log.sync().context("sync", path).map_err(unknown);
            }
            if let Err(error) = result {
                // Undo the append even if only the sync failed: the page cache may hold bytes that will never
                // reach the disk, and later records must not be built on them.
                let undone = self.undo_append(path, log, before.len);
                return Err(if undone.is_ok() { error } else { unknown(error) });
            }
            start += part.len();
        }
        let len = before.len + start as u64;
        Ok(Version { len, ..before })
    }

    pub(super) fn undo_append(&self, path: &str, log: &F::File, len: u64) -> Result<()> {
        if log.stat().context("open", path)?.len > len {
            generations::cut(&*self.fs, path, log, len)?;
            log.sync().context("sync", path)?;
        }
        Ok(())
    }
}

/// A commit that only adds to an existing log.
struct PlainAppend<'a> {
    key: &'a Key,
    before: Version,
    bytes: &'a [u8],
    barriers: &'a [usize],
}

fn plain_append(commit: &Commit) -> Option<PlainAppend<'_>> {
    let [Write::Log { key, keep, bytes, landing: Landing::Barriers(barriers) }] =
        &commit.writes[..]
    else {
        return None;
    };
    let before = commit.checks.iter().find(|(checked, _)| checked == key)?.1?;
    (before.len == *keep).then_some(PlainAppend { key, before, bytes, barriers })
}

/// Turns `error` into `OutcomeUnknown`, for a failure that came after something may have been written.
pub(super) fn unknown(error: Error) -> Error {
    if matches!(error, Error::OutcomeUnknown { .. }) {
        error
    } else {
        Error::outcome_unknown(&error).with_source_of(&error)
    }
}
