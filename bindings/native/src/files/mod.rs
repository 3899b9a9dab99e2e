//! The backend on files. `docs/architecture.md` argues why its order of steps is safe.
//!
//! Its calls block, and its futures are ready when first polled. So an operation never suspends
//! while it holds a lock, and an awaited one is moved to a thread as a whole.

mod change;
mod commit;
pub(crate) mod disk;
mod disk_file;
pub(crate) mod fs;
mod generations;
mod intent;
mod locks;
mod read;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::SystemTime;
use std::{fmt, process};

use logkeel_core::backend::{Backend, BoxFuture, Commit, Key, Outcome, Slice, Span};
use logkeel_core::{Result, Timestamp};

use self::disk::Disk;
use self::fs::FileSystem;
use self::generations::Generations;
use self::locks::Locks;

/// The [`Backend`] on a folder. [`open`](crate::open) is the usual way to use it.
pub struct Files(Volume<Disk>);

impl Files {
    /// The backend on `root`, which may be a symlink, and need not exist before the first write.
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self(Volume::new(Disk::new(root.as_ref())))
    }
}

/// All of the backend, over any file system.
struct Volume<F: FileSystem> {
    fs: F,
    locks: Locks<F::File>,
    generations: Generations<F::File>,
}

impl<F: FileSystem> Volume<F> {
    fn new(fs: F) -> Self {
        Self { fs, locks: Locks::new(), generations: Generations::new() }
    }
}

impl<F: FileSystem> Backend for Volume<F> {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async { reads.iter().map(|(key, span)| self.read_object(key, span)).collect() })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async { self.list_folder(folder) })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async { self.apply_commit(commit) })
    }

    fn now(&self) -> Timestamp {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Timestamp::from_millis(since_epoch.as_millis().try_into().unwrap_or(u64::MAX))
    }

    fn unique(&self) -> u64 {
        unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        crate::threads::drive(operation)
    }
}

impl Backend for Files {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        self.0.read(reads)
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        self.0.list(folder)
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        self.0.commit(commit)
    }

    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn unique(&self) -> u64 {
        self.0.unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        self.0.drive(operation)
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Files").field(&self.0.fs.root()).finish()
    }
}

/// Each `RandomState` has new keys. The process ID parts a forked child from its parent.
fn unique() -> u64 {
    RandomState::new().hash_one(process::id())
}

/// Spreads names over `count` places, the same way in every process and version.
fn slot(name: &str, count: u32) -> u32 {
    crc32fast::hash(name.as_bytes()) % count
}

/// The folder that holds `path`, which is `""` for the root.
fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
