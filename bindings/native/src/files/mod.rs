//! The backend on files. `docs/architecture.md` argues why its order of steps is safe.
//!
//! Its calls block, so an awaited operation is moved to a thread as a whole. Its futures suspend only
//! to wait for a lock.

mod burst;
mod change;
mod commit;
pub(crate) mod disk;
mod disk_file;
mod fingerprint;
pub(crate) mod fs;
mod generations;
mod intent;
mod labels;
mod leases;
mod locks;
mod pending;
mod poll;
mod read;
mod sharing;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod time_cache;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use logkeel_core::backend::{
    Backend, BoxFuture, Commit, Dated, FairnessLock, Guard, Hints, Key, Labelled, Latest, Outcome,
    Slice, Span, Write,
};
use logkeel_core::{Error, Result, Timestamp};

use self::burst::Bursts;
use self::disk::Disk;
use self::fs::FileSystem;
use self::generations::Generations;
use self::intent::Intent;
use self::locks::{LockId, Locks};
use self::pending::PendingCache;
use self::time_cache::TimeCache;
use crate::notifier::Notifier;
use crate::system;

/// The [`Backend`] on a folder. [`open`](crate::open) is the usual way to use it.
pub struct Files {
    volume: Volume<Disk>,
    notifier: Notifier,
    times: TimeCache,
}

impl Files {
    /// The backend on `root`, which may be a symlink, and need not exist before the first write.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let disk = Disk::new(root.as_ref());
        Self {
            notifier: Notifier::new(disk.root()),
            volume: Volume::new(disk),
            times: TimeCache::default(),
        }
    }

    /// Opening a store starts with a read, which is where a path that names a file shows.
    fn with_likely_cause(&self, error: Error) -> Error {
        let root = self.volume.fs.root();
        if !root.is_file() {
            return error;
        }
        let advice = "to open a SQLite database, put sqlite: before its path";
        Error::io(format!("{} is a file, not a folder; {advice}", root.display()))
            .with_source(io::Error::from(io::ErrorKind::NotADirectory))
    }
}

/// All of the backend but its hints, over any file system.
struct Volume<F: FileSystem> {
    fs: Arc<F>,
    locks: Locks<F::File>,
    generations: Generations<F::File>,
    bursts: Bursts<F::File>,
    pending: PendingCache,
}

impl<F: FileSystem> Volume<F> {
    fn new(fs: F) -> Self {
        Self {
            fs: Arc::new(fs),
            locks: Locks::new(),
            generations: Generations::new(),
            bursts: Bursts::new(),
            pending: PendingCache::default(),
        }
    }
}

impl<F: FileSystem> Backend for Volume<F> {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async { reads.iter().map(|(key, span)| self.read_object(key, span)).collect() })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async { self.list_folder(folder) })
    }

    fn commit(&self, mut commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let mut fairness = commit.turn.take();
            self.apply_commit(&commit, &mut fairness, false).await
        })
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move { self.apply_commit(&commit, fairness, true).await })
    }

    fn set_timeout(&self, timeout: Duration) {
        self.locks.timeout().set(timeout);
    }

    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(async {
            Ok(Vec::from_iter(Intent::is_damaged(&*self.fs)?.then(|| intent::PATH.into())))
        })
    }

    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        Box::pin(async {
            if !Intent::is_damaged(&*self.fs)? {
                return Ok(Vec::new());
            }
            let mut held = self.locks.hold_none();
            held.take_only(&*self.fs, &[LockId::Intent]).await?;
            Intent::repair(&*self.fs)
        })
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        Box::pin(async move {
            Ok(leases::take(&self.fs, id, self.locks.timeout().get()).await?.map(Guard::new))
        })
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(leases::is_held(&*self.fs, id))
    }

    /// A volume gives no hints. They come from whatever wraps it: a notifier, or the simulation.
    fn watch<'a>(&'a self, _: &'a Key, _: Hints) -> BoxFuture<'a, Result<Guard>> {
        Box::pin(async { Ok(Guard::new(())) })
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        crate::threads::spawn(operation);
    }

    fn now(&self) -> Timestamp {
        system::now()
    }

    fn unique(&self) -> u64 {
        self.fs.unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        crate::threads::drive(operation)
    }
}

impl Backend for Files {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async {
            self.volume.read(reads).await.map_err(|error| self.with_likely_cause(error))
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        self.volume.list(folder)
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        Box::pin(async {
            if !Intent::exists(&*self.volume.fs)? {
                return self.times.latest(&self.volume.fs, wanted);
            }
            // The files don't show the pending intent's change yet, so every time is reported as unknown.
            let names = self.volume.list_folder(&wanted.folder)?;
            Ok(names.into_iter().map(|name| Dated::new(name, None)).collect())
        })
    }

    fn latest_in_namespace<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        self.latest(wanted)
    }

    fn latest_labelled<'a>(
        &'a self,
        wanted: &'a Labelled,
    ) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        Box::pin(async {
            // The files don't show a pending intent's change yet.
            if Intent::exists(&*self.volume.fs)? {
                Ok(None)
            } else {
                labels::find(&self.volume.fs, wanted)
            }
        })
    }

    fn note_times(&self, times: Vec<(u64, u64)>) {
        self.times.note(&self.volume.fs, times);
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        if let [Write::Remove(key)] = &commit.writes[..]
            && key.namespace() == Some(key.as_str())
        {
            time_cache::remove(&self.volume.fs, key);
        }
        self.volume.commit(commit)
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        self.volume.commit_keeping_lock(commit, fairness)
    }

    fn set_timeout(&self, timeout: Duration) {
        self.volume.set_timeout(timeout);
    }

    fn close(&self) {
        self.volume.locks.close_idle();
    }

    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.volume.check()
    }

    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.volume.repair()
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.volume.lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.volume.is_locked(id)
    }

    fn watch<'a>(&'a self, folder: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        Box::pin(async { self.notifier.subscribe(system::unique(), folder, hints).map(Guard::new) })
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        self.volume.spawn(operation);
    }

    fn now(&self) -> Timestamp {
        self.volume.now()
    }

    fn unique(&self) -> u64 {
        self.volume.unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        self.volume.drive(operation)
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Files").field(&self.volume.fs.root()).finish()
    }
}

/// The folder that holds `path`, which is `""` for the root.
fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
