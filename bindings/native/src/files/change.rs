//! Any commit but a plain append: staged, published as an intent, then carried out.

use std::time::Duration;

use logkeel_core::backend::{Commit, Key, Version, Write};
use logkeel_core::{Error, Result};

use super::commit::unknown;
use super::fs::{Access, File, FileSystem, IoResult};
use super::intent::{self, Intent, Step};
use super::{Volume, generations, parent};
use crate::stripes;

impl<F: FileSystem> Volume<F> {
    /// Applies the writes. The caller holds their locks. Even a relaxed change is synced, since it may
    /// replace a strict write.
    pub(super) fn change(&self, commit: &Commit, not_before: Duration) -> Result<Option<Version>> {
        let intent = match self.prepare(commit, not_before) {
            Ok(intent) => intent,
            Err(error) => {
                // Report the first error. If this clean-up fails too, the next change repeats it.
                Intent::retire(&*self.fs).and_then(|()| self.prune(commit)).ok();
                return match (&error, &commit.writes[..]) {
                    (Error::StorageFull { .. }, [Write::Remove(key)]) => {
                        self.fs.wait_until(not_before);
                        self.remove_without_space(key)
                    }
                    _ => Err(error),
                };
            }
        };
        if let Err((begun, error)) = intent.carry_out(&*self.fs) {
            // On a full disk, try to withdraw the intent. One that can't be finished blocks every writer,
            // even a writer that would free space.
            let is_full = matches!(error, Error::StorageFull { .. });
            let is_undone = is_full && self.undo_appends(&intent.steps, begun) == Ok(true);
            return Err(if is_undone { error } else { unknown(error) });
        }
        let finish = || {
            Intent::retire(&*self.fs)?;
            self.prune(commit)?;
            let last = commit.writes.last().filter(|write| !matches!(write, Write::Remove(_)));
            let Some(last) = last.map(Write::key) else { return Ok(None) };
            let opened = self.open_present(last.as_str(), Access::Read)?;
            opened.map(|opened| self.version_of(last, opened.stat)).transpose()
        };
        finish().map_err(unknown)
    }

    /// Stages the writes and publishes their intent.
    fn prepare(&self, commit: &Commit, not_before: Duration) -> Result<Intent> {
        let id = self.fs.unique();
        let (mut steps, mut ballast) = (Vec::new(), Vec::new());
        for (index, write) in commit.writes.iter().enumerate() {
            let path = write.key().as_str().to_owned();
            let stage = |bytes| intent::stage(&*self.fs, &format!("{id:016x}-{index}"), bytes);
            // Do whatever needs space or may be refused before publishing, while a failure still changes
            // nothing.
            if !matches!(write, Write::Remove(_)) {
                self.fs.create_folder(parent(&path)).context("create the folder of", &path)?;
                generations::reserve(&*self.fs, &path)?;
            }
            self.fs.check_permission(&path).if_present().context("change", &path)?;
            steps.push(match write {
                Write::Log { keep: 0, bytes, .. } | Write::Blob { bytes, .. } => {
                    Step::Replace { path, from: stage(bytes)? }
                }
                Write::Log { keep, bytes, .. } => {
                    let log = self.fs.open(&path, Access::Write).context("open", &path)?;
                    // The intent builds on the kept bytes, which may be unsynced if a relaxed or dead writer
                    // wrote them.
                    log.sync().context("sync", &path)?;
                    let appends = log.stat().context("open", &path)?.len <= *keep;
                    if !appends {
                        // A cut can't be undone, so a ballast file reserves the space for the bytes that
                        // follow the cut.
                        ballast.push(intent::stage(&*self.fs, &format!("ballast-{index}"), bytes)?);
                    }
                    Step::Extend { path, keep: *keep, from: stage(bytes)?, appends }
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
        // From here on only appends need more space. They go first, so that they can still be undone if the
        // disk fills.
        steps.sort_by_key(|step| !is_append(step));
        let intent = Intent { id, steps };
        intent.publish(&*self.fs, not_before)?;
        for path in ballast {
            // The change is already committed. If this removal fails, retiring the intent tries it again.
            self.fs.remove(&path).ok();
        }
        Ok(intent)
    }

    /// Withdraws the intent if the first `begun` of its steps are all appends, and tells whether it did.
    fn undo_appends(&self, steps: &[Step], begun: usize) -> Result<bool> {
        if !steps[..begun].iter().all(is_append) {
            return Ok(false);
        }
        for step in &steps[..begun] {
            if let Step::Extend { path, keep, .. } = step {
                let log = self.fs.open(path, Access::Write).context("open", path)?;
                self.undo_append(path, &log, *keep)?;
            }
        }
        Intent::retire(&*self.fs)?;
        // Readers may have seen the appended bytes under these generations.
        for step in steps.iter().filter(|step| is_append(step)) {
            generations::renew(&*self.fs, step.path())?;
        }
        Ok(true)
    }

    /// Removes the sessions' folders that `commit` has left empty.
    fn prune(&self, commit: &Commit) -> Result<()> {
        // A folder above a session is shared with sessions whose locks this writer doesn't hold, so it stays.
        for key in
            commit.writes.iter().map(Write::key).filter(|key| stripes::lock_folder(key).is_some())
        {
            let folder = parent(key.as_str());
            let names = || self.fs.list(folder).if_present().context("list", folder);
            if names()?.is_some_and(|names| names.is_empty()) {
                self.fs.remove(folder).context("remove", folder)?;
            }
        }
        Ok(())
    }

    /// Removes `key` without writing the steps of an intent. A full disk has no room for those, yet deleting
    /// is how space is freed. A single rename is atomic by itself, though Windows refuses it while a file in
    /// the folder is open.
    fn remove_without_space(&self, key: &Key) -> Result<Option<Version>> {
        let (path, trash) = (key.as_str(), format!("{}/removed", intent::FOLDER));
        self.fs.create_folder(intent::FOLDER).context("create", intent::FOLDER)?;
        Intent::publish_empty(&*self.fs);
        self.fs.rename(path, &trash).if_present().context("remove", path)?;
        let finish = intent::sync_folders(&*self.fs, [path, &trash].into_iter())
            .and_then(|()| Intent::retire(&*self.fs));
        finish.map(|()| None).map_err(unknown)
    }
}

fn is_append(step: &Step) -> bool {
    matches!(step, Step::Extend { appends: true, .. })
}
