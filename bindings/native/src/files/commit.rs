//! Committing: a plain append in place, and anything else through the intent.

use logkeel_core::backend::{Commit, Durability, Key, Outcome, Turn, Version, Write};
use logkeel_core::{Error, Result};

use super::fs::{Access, File, FileSystem, IoResult};
use super::intent::{self, Intent, Step};
use super::locks::{Held, LockId};
use super::{Volume, generations, parent};

impl<F: FileSystem> Volume<F> {
    pub(super) fn apply_commit(&self, mut commit: Commit) -> Result<Outcome> {
        let turn = commit.turn.take().and_then(Turn::into_guard);
        let mut held = turn.unwrap_or_else(|| self.locks.hold_none());
        let append = plain_append(&commit);
        self.lock_for(&commit, append.is_none(), &mut held)?;

        let mut log = None;
        for (key, expected) in &commit.checks {
            let is_appended_to = append.as_ref().is_some_and(|append| append.key == key);
            let access = if is_appended_to { Access::Write } else { Access::Read };
            let opened = self.open_present(key.as_str(), access)?;
            if opened.as_ref().map(|opened| self.version_of(key, opened.stat)).transpose()?
                != *expected
            {
                return Ok(Outcome::Conflict(Some(Turn::new(held))));
            }
            log = log.or(opened.filter(|_| is_appended_to));
        }
        let version = match append.zip(log) {
            Some((append, log)) => Some(self.append(&log.file, &append, commit.durability)?),
            None => self.change(&commit)?,
        };
        Ok(Outcome::Applied(version))
    }

    /// Takes the locks of everything that `commit` touches, and leaves no unfinished intent on it.
    fn lock_for(
        &self,
        commit: &Commit,
        needs_intent: bool,
        held: &mut Held<F::File>,
    ) -> Result<()> {
        let checked = commit.checks.iter().map(|(key, _)| key);
        let mut stripes: Vec<_> =
            checked.chain(commit.writes.iter().map(Write::key)).map(LockId::guarding).collect();
        stripes.sort_unstable();
        stripes.dedup();

        if !stripes.iter().all(|&stripe| held.has(stripe))
            || (needs_intent && !held.has(LockId::Intent))
        {
            held.release();
            if !needs_intent {
                held.take(&self.fs, &stripes)?;
            }
        }
        // An intent that appears later is a live writer's, and touches none of our stripes.
        if !held.has(LockId::Intent) && (needs_intent || Intent::exists(&self.fs)?) {
            held.release();
            held.take(&self.fs, &[LockId::Intent])?;
            Intent::recover(&self.fs)?;
            held.take(&self.fs, &stripes)?;
        }
        Ok(())
    }

    fn append(
        &self,
        log: &F::File,
        append: &PlainAppend<'_>,
        durability: Durability,
    ) -> Result<Version> {
        let (path, before) = (append.key.as_str(), append.before);
        let is_strict = durability == Durability::Strict;
        let split = append.barrier.filter(|_| is_strict).unwrap_or(0).min(append.bytes.len());
        let mut len = before.len;
        for part in
            <[_; 2]>::from(append.bytes.split_at(split)).into_iter().filter(|part| !part.is_empty())
        {
            let mut result = log.write_at(len, part).context("write", path);
            if is_strict && result.is_ok() {
                result = log.sync().context("sync", path).map_err(Error::outcome_unknown);
            }
            if let Err(error) = result {
                // After a failed sync too: the cache may hold bytes that will never reach the disk,
                // and later records must not be built on them.
                let undone = self.undo_append(path, log, before.len);
                return Err(if undone.is_ok() { error } else { unknown(error) });
            }
            len += part.len() as u64;
        }
        Ok(Version { len, ..before })
    }

    fn undo_append(&self, path: &str, log: &F::File, len: u64) -> Result<()> {
        if log.stat().context("open", path)?.len > len {
            generations::cut(&self.fs, path, log, len)?;
            log.sync().context("sync", path)?;
        }
        Ok(())
    }

    /// Makes any other change. It is always synced: what it replaces may be a strict write.
    fn change(&self, commit: &Commit) -> Result<Option<Version>> {
        let intent = match self.prepare(commit) {
            Ok(intent) => intent,
            Err(error) => {
                // The first error is the one to report, and the next change clears up again.
                Intent::retire(&self.fs).and_then(|()| self.prune(commit)).ok();
                return match (&error, &commit.writes[..]) {
                    (Error::StorageFull { .. }, [Write::Remove(key)]) => {
                        self.remove_without_space(key)
                    }
                    _ => Err(error),
                };
            }
        };
        let finish = || {
            intent.carry_out(&self.fs)?;
            Intent::retire(&self.fs)?;
            self.prune(commit)?;
            let Some(last) = commit.writes.last().map(Write::key) else { return Ok(None) };
            let opened = self.open_present(last.as_str(), Access::Read)?;
            opened.map(|opened| self.version_of(last, opened.stat)).transpose()
        };
        finish().map_err(unknown)
    }

    /// Stages the writes and publishes their intent.
    fn prepare(&self, commit: &Commit) -> Result<Intent> {
        let id = super::unique();
        let mut steps = Vec::new();
        for (index, write) in commit.writes.iter().enumerate() {
            let path = write.key().as_str().to_owned();
            let stage = |bytes| intent::stage(&self.fs, &format!("{id:016x}-{index}"), bytes);
            if !matches!(write, Write::Remove(_)) {
                // What needs space, or may be refused, is done while failing still changes nothing.
                self.fs.create_folder(parent(&path)).context("create the folder of", &path)?;
                generations::reserve(&self.fs, &path)?;
            }
            steps.push(match write {
                Write::Log { keep: 0, bytes, .. } | Write::Blob { bytes, .. } => {
                    Step::Replace { path, from: stage(bytes)? }
                }
                Write::Log { keep, bytes, .. } => {
                    Step::Extend { path, keep: *keep, from: stage(bytes)? }
                }
                Write::Rename { from, .. } => {
                    let from = from.as_str().to_owned();
                    self.fs
                        .open(&from, Access::Write)
                        .and_then(|file| file.sync())
                        .context("sync", &from)?;
                    Step::Replace { path, from }
                }
                Write::Remove(_) => Step::Remove { path },
            });
        }
        let intent = Intent { id, steps };
        intent.publish(&self.fs).map(|()| intent)
    }

    /// Removes the sessions' folders that `commit` has left empty.
    fn prune(&self, commit: &Commit) -> Result<()> {
        for folder in commit.writes.iter().map(|write| parent(write.key().as_str())) {
            // A folder in the root is shared by sessions whose locks we don't hold.
            let names = || self.fs.list(folder).if_present().context("list", folder);
            if folder.contains('/') && names()?.is_some_and(|names| names.is_empty()) {
                self.fs.remove(folder).context("remove", folder)?;
            }
        }
        Ok(())
    }

    /// A full disk has no room for an intent, and deleting is how it gets some. One rename is atomic
    /// by itself, though Windows refuses it while a file in the folder is open.
    fn remove_without_space(&self, key: &Key) -> Result<Option<Version>> {
        let (path, trash) = (key.as_str(), format!("{}/removed", intent::FOLDER));
        self.fs.create_folder(intent::FOLDER).context("create", intent::FOLDER)?;
        self.fs.rename(path, &trash).if_present().context("remove", path)?;
        let finish = intent::sync_folders(&self.fs, [path].into_iter())
            .and_then(|()| Intent::retire(&self.fs));
        finish.map(|()| None).map_err(unknown)
    }
}

/// A commit that only adds to an existing log.
struct PlainAppend<'a> {
    key: &'a Key,
    before: Version,
    bytes: &'a [u8],
    barrier: Option<usize>,
}

fn plain_append(commit: &Commit) -> Option<PlainAppend<'_>> {
    let [Write::Log { key, keep, bytes, barrier }] = &commit.writes[..] else { return None };
    let before = commit.checks.iter().find(|(checked, _)| checked == key)?.1?;
    (before.len == *keep).then_some(PlainAppend { key, before, bytes, barrier: *barrier })
}

fn unknown(error: Error) -> Error {
    if matches!(error, Error::OutcomeUnknown { .. }) {
        error
    } else {
        Error::outcome_unknown(error)
    }
}
