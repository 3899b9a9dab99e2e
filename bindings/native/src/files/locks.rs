//! The OS locks that order writers. Readers take none.
//!
//! Sessions share a fixed set of lock files. So no lock file is ever removed, and none keeps a deleted
//! session's name on disk. A writer that dies loses its locks with its process. A suspended writer keeps
//! them, so every wait has a deadline, and no writer waits long for one lock while it holds another.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use logkeel_core::backend::{Commit, Key};
use logkeel_core::{Error, Result, limits};

use super::fs::{Access, File, FileSystem, IoResult};
use super::poll;
use crate::stripes;
use crate::waiting::{Notice, Timeout};

pub(super) const FOLDER: &str = ".locks";
const STRIPES: u32 = 64;
/// How many unused locks stay open. Each takes two file descriptors.
const IDLE_LOCKS: usize = 8;
/// How long a writer waits for a lock's gate before it tries the lock anyway, since the gate's holder may be
/// suspended.
const GATE_PATIENCE: Duration = Duration::from_millis(100);
/// How often a writer that needs several locks waits for one with no other held, before it takes them in order.
const EMPTY_HANDED_WAITS: usize = 4;
/// How long a writer at first waits for one lock while it holds others.
const FIRST_PATIENCE: Duration = Duration::from_millis(200);

/// A writer that holds a lock waits only for one that is later in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LockId {
    /// Held to write or finish the intent.
    Intent,
    /// Held to change any of the sessions that hash to this stripe.
    Stripe(u32),
}

impl LockId {
    pub(super) fn guarding(key: &Key) -> Self {
        Self::Stripe(stripes::of_key(key, STRIPES))
    }

    /// The sessions' locks that `commit` needs, in order.
    pub(super) fn guarding_all(commit: &Commit) -> Vec<Self> {
        stripes::of_commit(commit, STRIPES).into_iter().map(Self::Stripe).collect()
    }

    fn path(self) -> String {
        match self {
            Self::Intent => format!("{FOLDER}/intent"),
            Self::Stripe(stripe) => format!("{FOLDER}/{stripe:02}"),
        }
    }

    fn index(self) -> usize {
        match self {
            Self::Intent => STRIPES as usize,
            Self::Stripe(stripe) => stripe as usize,
        }
    }

    /// Describes the wait for this lock, for notices and timeout errors.
    fn awaited(self) -> String {
        format!("another writer, which may be suspended, to release {}", self.path())
    }
}

/// An OS lock, with a second one as its gate. A busy holder could otherwise reacquire the lock before a
/// waiter wakes. So a waiter holds the gate, which the holder must acquire before it can lock again.
struct Lock<T> {
    id: LockId,
    gate: T,
    file: T,
    is_in_gate: bool,
}

impl<T: File> Lock<T> {
    /// Takes the lock if it is free and this writer, which has `waited`, is next.
    fn try_take(&mut self, waited: Duration) -> Result<bool> {
        let mut attempt = || {
            self.is_in_gate = self.is_in_gate || self.gate.try_lock()?;
            let is_taken = (self.is_in_gate || waited >= GATE_PATIENCE) && self.file.try_lock()?;
            if is_taken && std::mem::take(&mut self.is_in_gate) {
                self.gate.unlock()?;
            }
            Ok(is_taken)
        };
        attempt().context("lock", FOLDER)
    }
}

/// The locks of one connection to a store.
pub(super) struct Locks<T>(Arc<Shared<T>>);

struct Shared<T> {
    /// Open, unlocked handles. Each serves one holder at a time, so threads exclude each other exactly
    /// as processes do.
    idle: Mutex<Vec<Lock<T>>>,
    /// For each lock, the queue of this connection's writers, and the time when one of them last acquired the
    /// lock. Only the first in the queue has the lock's files open, so any number can wait.
    queues: Vec<async_lock::Mutex<Duration>>,
    timeout: Timeout,
}

impl<T: File> Locks<T> {
    pub(super) fn new() -> Self {
        let queues = (0..=STRIPES).map(|_| async_lock::Mutex::default()).collect();
        Self(Arc::new(Shared {
            idle: Mutex::default(),
            queues,
            timeout: Timeout::new(limits::TIMEOUT),
        }))
    }

    pub(super) fn timeout(&self) -> &Timeout {
        &self.0.timeout
    }

    pub(super) fn close_idle(&self) {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub(super) fn hold_none(&self) -> Held<T> {
        Held { locks: Vec::new(), shared: self.0.clone() }
    }
}

/// The locks that one writer holds, until this is dropped.
pub(super) struct Held<T: File> {
    locks: Vec<Lock<T>>,
    shared: Arc<Shared<T>>,
}

impl<T: File> Held<T> {
    pub(super) fn has(&self, id: LockId) -> bool {
        self.locks.iter().any(|lock| lock.id == id)
    }

    /// Releases what it holds, and takes the locks `ids`, which are in order.
    pub(super) async fn take_only(
        &mut self,
        fs: &impl FileSystem<File = T>,
        ids: &[LockId],
    ) -> Result<()> {
        // Many writers may need one busy lock, as those that create sessions in a new store do. If each held
        // its session's lock meanwhile, they would keep hundreds of files open.
        let mut busy = ids.first().copied();
        self.release();
        for _ in 0..EMPTY_HANDED_WAITS {
            let Some(awaited) = busy else { break };
            self.release();
            self.wait_for(fs, awaited).await?;
            busy = self.try_take_rest(fs, ids)?;
        }
        if busy.is_some() { self.take_patiently(fs, ids).await } else { Ok(()) }
    }

    /// Takes those of `ids` that it lacks, without waiting. It stops at one that is busy, and gives that.
    fn try_take_rest(
        &mut self,
        fs: &impl FileSystem<File = T>,
        ids: &[LockId],
    ) -> Result<Option<LockId>> {
        for &id in ids {
            if !self.has(id) && !self.try_take(fs, id)? {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Holds each lock while it waits for the next, so that it gets them all although they are never free at once.
    async fn take_patiently(
        &mut self,
        fs: &impl FileSystem<File = T>,
        ids: &[LockId],
    ) -> Result<()> {
        let (timeout, mut patience) = (self.shared.timeout.get(), FIRST_PATIENCE);
        loop {
            self.release();
            let Some(slow) = self.take_in_order(fs, ids, patience.min(timeout)).await? else {
                return Ok(());
            };
            if patience >= timeout {
                return Err(Error::timeout(timeout, &slow.awaited()));
            }
            // Wait for the slow lock with no other held, so as not to block the writers of other sessions.
            self.release();
            self.wait_for(fs, slow).await?;
            patience *= 2;
        }
    }

    /// Acquires `ids` in order. If a lock other than the first is not free within `patience`, stops and
    /// returns its ID.
    async fn take_in_order(
        &mut self,
        fs: &impl FileSystem<File = T>,
        ids: &[LockId],
        patience: Duration,
    ) -> Result<Option<LockId>> {
        for &id in ids {
            if self.locks.is_empty() {
                self.wait_for(fs, id).await?;
            } else {
                let mut lock = self.open(fs, id)?;
                let is_taken =
                    poll::until(fs, fs.now() + patience, |waited| lock.try_take(waited)).await?;
                if !self.keep_if(is_taken, lock) {
                    return Ok(Some(id));
                }
            }
        }
        Ok(None)
    }

    /// Waits for the lock `id`. It fails only once the lock's queue has not moved for the whole timeout, so a
    /// queue that moves may be any length.
    async fn wait_for(&mut self, fs: &impl FileSystem<File = T>, id: LockId) -> Result<()> {
        if self.try_take(fs, id)? {
            return Ok(());
        }
        let (shared, began) = (self.shared.clone(), fs.now());
        let mut last_moved = shared.queues[id.index()].lock().await;
        let (mut lock, timeout, mut notice) =
            (self.open(fs, id)?, shared.timeout.get(), Notice::default());
        let awaited = id.awaited();
        let taking = poll::until(fs, began.max(*last_moved) + timeout, |waited| {
            notice.give_if_due(waited, timeout, &awaited);
            lock.try_take(waited)
        });
        if !self.keep_if(taking.await?, lock) {
            return Err(Error::timeout(timeout, &awaited));
        }
        *last_moved = fs.now();
        Ok(())
    }

    /// Takes a lock if it is free and no writer is waiting for it, and tells whether it did.
    pub(super) fn try_take(&mut self, fs: &impl FileSystem<File = T>, id: LockId) -> Result<bool> {
        let mut lock = self.open(fs, id)?;
        let is_taken = lock.try_take(Duration::ZERO)?;
        Ok(self.keep_if(is_taken, lock))
    }

    fn keep_if(&mut self, is_taken: bool, mut lock: Lock<T>) -> bool {
        if is_taken {
            self.locks.push(lock);
        // A gate that fails to unlock is closed instead, which releases it too.
        } else if !std::mem::take(&mut lock.is_in_gate) || lock.gate.unlock().is_ok() {
            self.shared.keep_idle([lock]);
        }
        is_taken
    }

    /// Takes a lock that is open and free, ahead of any writer at its gate, and tells whether it did.
    pub(super) fn jump_queue(&mut self, id: LockId) -> bool {
        let lock = self.reuse(id).filter(|lock| lock.file.try_lock().unwrap_or(false));
        self.locks.extend(lock);
        self.has(id)
    }

    fn open(&self, fs: &impl FileSystem<File = T>, id: LockId) -> Result<Lock<T>> {
        if let Some(lock) = self.reuse(id) {
            return Ok(lock);
        }
        fs.create_folder(FOLDER).context("create", FOLDER)?;
        let open = |path: String| fs.open(&path, Access::Create).context("open", &path);
        Ok(Lock { id, gate: open(id.path() + ".gate")?, file: open(id.path())?, is_in_gate: false })
    }

    fn reuse(&self, id: LockId) -> Option<Lock<T>> {
        let mut idle = self.shared.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.iter().rposition(|lock| lock.id == id).map(|index| idle.remove(index))
    }

    pub(super) fn release(&mut self) {
        self.release_where(|_| true);
    }

    pub(super) fn release_where(&mut self, is_released: impl Fn(LockId) -> bool) {
        // A lock that fails to unlock is closed instead, which releases it too.
        let released = self.locks.extract_if(.., |lock| is_released(lock.id));
        self.shared.keep_idle(released.filter(|lock| lock.file.unlock().is_ok()));
    }
}

impl<T> Shared<T> {
    fn keep_idle(&self, locks: impl IntoIterator<Item = Lock<T>>) {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.extend(locks);
        let excess = idle.len().saturating_sub(IDLE_LOCKS);
        idle.drain(..excess);
    }
}

impl<T: File> Drop for Held<T> {
    fn drop(&mut self) {
        self.release();
    }
}
