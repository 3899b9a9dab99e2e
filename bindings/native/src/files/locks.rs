//! The OS locks that order writers. Readers take none.
//!
//! Sessions share a fixed set of lock files, so none is ever removed, and none outlives a session
//! with its name. A writer that dies loses its locks with its process.

use std::sync::{Arc, Mutex, PoisonError};

use logkeel_core::Result;
use logkeel_core::backend::Key;

use super::fs::{Access, File, FileSystem, IoResult};

pub(super) const FOLDER: &str = ".locks";
const STRIPES: u32 = 64;
/// How many unused locks stay open. Each takes two file descriptors.
const IDLE_LOCKS: usize = 8;

/// Locks are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LockId {
    /// Held to write or finish the intent.
    Intent,
    /// Held to change a share of the sessions.
    Stripe(u32),
}

impl LockId {
    pub(super) fn guarding(key: &Key) -> Self {
        Self::Stripe(super::slot(crate::owner(key.as_str()), STRIPES))
    }

    fn path(self) -> String {
        match self {
            Self::Intent => format!("{FOLDER}/intent"),
            Self::Stripe(stripe) => format!("{FOLDER}/{stripe:02}"),
        }
    }
}

/// An OS lock lets a busy holder take it again before a waiter wakes. So a waiter stands in a gate,
/// which the holder must pass to come back.
struct Lock<T> {
    id: LockId,
    gate: T,
    file: T,
}

/// Open, unlocked handles. Each serves one holder at a time, so threads exclude each other exactly
/// as processes do.
pub(super) struct Locks<T>(Arc<Mutex<Vec<Lock<T>>>>);

impl<T: File> Locks<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    pub(super) fn hold_none(&self) -> Held<T> {
        Held { locks: Vec::new(), idle: self.0.clone() }
    }
}

/// The locks that one writer holds, until this is dropped.
pub(super) struct Held<T: File> {
    locks: Vec<Lock<T>>,
    idle: Arc<Mutex<Vec<Lock<T>>>>,
}

impl<T: File> Held<T> {
    pub(super) fn has(&self, id: LockId) -> bool {
        self.locks.iter().any(|lock| lock.id == id)
    }

    /// Takes the locks `ids`, which are in order and follow all that are held.
    pub(super) fn take(&mut self, fs: &impl FileSystem<File = T>, ids: &[LockId]) -> Result<()> {
        for &id in ids {
            let lock = self.reuse(id).map_or_else(|| open(fs, id), Ok)?;
            let taken =
                lock.gate.lock().and_then(|()| lock.file.lock()).and_then(|()| lock.gate.unlock());
            taken.context("lock", FOLDER)?;
            self.locks.push(lock);
        }
        Ok(())
    }

    /// Takes a lock that is open and free, ahead of any writer at its gate, and tells whether it did.
    pub(super) fn jump_queue(&mut self, id: LockId) -> bool {
        let lock = self.reuse(id).filter(|lock| lock.file.try_lock().unwrap_or(false));
        self.locks.extend(lock);
        self.has(id)
    }

    fn reuse(&self, id: LockId) -> Option<Lock<T>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.iter().rposition(|lock| lock.id == id).map(|index| idle.remove(index))
    }

    pub(super) fn release(&mut self) {
        // A lock that fails to unlock is closed instead, which releases it too.
        self.locks.retain(|lock| lock.file.unlock().is_ok());
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.append(&mut self.locks);
        let excess = idle.len().saturating_sub(IDLE_LOCKS);
        idle.drain(..excess);
    }
}

impl<T: File> Drop for Held<T> {
    fn drop(&mut self) {
        self.release();
    }
}

fn open<F: FileSystem>(fs: &F, id: LockId) -> Result<Lock<F::File>> {
    fs.create_folder(FOLDER).context("create", FOLDER)?;
    let open = |path: String| fs.open(&path, Access::Create).context("open", &path);
    Ok(Lock { id, gate: open(id.path() + ".gate")?, file: open(id.path())? })
}
