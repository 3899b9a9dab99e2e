//! Transactions: an operation reads, decides and commits, and starts over if another writer came between.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::time::Duration;

use spin::Mutex;

use super::attempt::{Attempt, Interrupt};
use super::store::Store;
use super::{index_entries, lost_commit};
use crate::backend::{
    BoxFuture, Commit, FairnessLock, Guard, Key, Landing, Outcome, Version, Write,
};
use crate::store::schema::{Format, layout};
use crate::{Error, Result, Timestamp};

/// A transaction gets this many attempts whatever the clock says, since its own process may have been
/// asleep for longer than the timeout.
const FEWEST_ATTEMPTS: u32 = 5;
/// How long a transaction may keep other writers waiting while it stages bytes.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// The fairness lock that a transaction's last conflict gave it, and when.
pub(super) type FairnessSlot = Arc<Mutex<Option<(FairnessLock, Timestamp)>>>;
/// The key of some staged bytes, from their first commit until they are published or removed.
pub(super) type StagedSlot = Arc<Mutex<Option<Key>>>;

/// A lock that is held while any bytes are staged, and whose ID is in their names. If that lock is
/// free, their writer has died and they can be removed.
#[derive(Debug)]
pub(super) struct Lease {
    pub(super) id: u64,
    pub(super) _lock: Option<Guard>,
}

/// An optimistic transaction. Each attempt reads without locks, adds a [check](Self::check) for what it
/// relied on, adds its writes, and [commits](Self::commit). [`run`](Self::run) repeats it after a conflict.
///
/// ```text
/// store.txn().run(key, |key, txn| Box::pin(async move {
///     let version = txn.store.version(key).await?;
///     txn.check(key, version);
///     txn.remove(key);
///     txn.commit().await
/// })).await
/// ```
pub(crate) struct Txn {
    pub(crate) store: Store,
    /// The checks and writes of this attempt so far.
    pub(crate) pending: Commit,
    /// After a conflict, this keeps other writers waiting until the next commit. Without it, a writer
    /// that must read first would lose every race to one that need not.
    pub(super) fairness: FairnessSlot,
    /// What to remove if the attempt that staged it fails.
    pub(super) staged: Vec<StagedSlot>,
    /// Keeps a sweep from taking staged bytes whose [`Staging`](super::Staging) is gone for a dead writer's.
    pub(super) leases: Vec<Arc<Lease>>,
}

/// The conflicts that one call of [`Txn::run`] has met. Its timeout runs from the first.
struct Retries {
    count: u32,
    first: Timestamp,
    /// How many of the transaction's staged objects belong to an outer call.
    staged_before: usize,
}

impl Store {
    pub(crate) fn txn(&self) -> Txn {
        Txn::new(self, FairnessSlot::default())
    }

    /// Removes an object or a folder, in a transaction of its own.
    pub(crate) async fn remove(&self, key: &Key) -> Result<()> {
        let mut txn = self.txn();
        txn.run(key, |key, txn| Box::pin(txn.remove(key).commit())).await.map(drop)
    }
}

impl Txn {
    pub(super) fn new(store: &Store, fairness: FairnessSlot) -> Self {
        let (staged, leases) = (Vec::new(), Vec::new());
        Self { store: store.clone(), pending: Commit::default(), fairness, staged, leases }
    }

    /// Repeats `attempt` until nothing changes under it, or fails with `Timeout`. An attempt may call this
    /// again, to repeat only its last step.
    ///
    /// What the attempts use is passed as `state` and not captured, because rustc can't yet prove that
    /// the future of an `async` closure is `Send`.
    pub(crate) async fn run<S, T>(
        &mut self,
        mut state: S,
        attempt: for<'a> fn(&'a mut S, &'a mut Self) -> BoxFuture<'a, Attempt<T>>,
    ) -> Result<T> {
        let mut retries =
            Retries { count: 0, first: Timestamp::default(), staged_before: self.staged.len() };
        loop {
            self.pending = Commit { durability: self.store.durability, ..Commit::default() };
            let interrupt = match attempt(&mut state, self).await {
                Ok(value) => return Ok(value),
                Err(interrupt) => interrupt,
            };
            self.clean_up(interrupt, &mut retries).await?;
        }
    }

    /// Removes what a stopped attempt staged, and succeeds if another attempt should follow.
    fn clean_up<'a>(
        &'a mut self,
        interrupt: Interrupt,
        retries: &'a mut Retries,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            for slot in self.staged.split_off(retries.staged_before) {
                // The attempt's error is the one to report. Staged bytes that stay behind are never read.
                self.remove_staged(&slot).await.ok();
            }
            if let Interrupt::Failed(error) = interrupt {
                return Err(error);
            }
            let (now, timeout) = (self.store.now(), self.store.timeout);
            if retries.count == 0 {
                retries.first = now;
            }
            retries.count = retries.count.saturating_add(1);
            if retries.count >= FEWEST_ATTEMPTS && now.since(retries.first) >= timeout {
                let waited_for = "other writers to stop changing what it reads";
                return Err(Error::timeout(timeout, waited_for));
            }
            Ok(())
        })
    }

    pub(super) async fn remove_staged(&self, slot: &StagedSlot) -> Result<()> {
        let Some(key) = slot.lock().take() else { return Ok(()) };
        // The removal is another transaction, which would otherwise wait for this one.
        self.release_fairness_lock();
        self.store.remove(&key).await
    }

    pub(crate) fn release_fairness_lock(&self) {
        let held = self.fairness.lock().take();
        drop(held);
    }

    /// Makes the commit depend on `key` having this version, or on its absence. Some backends tie the
    /// fairness lock to the first key that is checked.
    pub(crate) fn check(&mut self, key: &Key, version: Option<Version>) -> &mut Self {
        self.pending.checks.push((key.clone(), version));
        self
    }

    pub(crate) fn write(&mut self, write: Write) -> &mut Self {
        self.pending.writes.push(write);
        self
    }

    /// Cuts the log `key` to `keep` bytes, and adds `bytes`.
    pub(crate) fn write_log(&mut self, key: &Key, keep: u64, bytes: Vec<u8>) -> &mut Self {
        self.write(Write::Log { key: key.clone(), keep, bytes, landing: Landing::ANY })
    }

    /// Makes the log `key` durable as it is at `version`. A retried append must, since its first writer may
    /// have died between writing and syncing.
    pub(crate) fn sync_log(&mut self, key: &Key, version: Option<Version>) -> &mut Self {
        let keep = version.map_or(0, |version| version.len);
        self.check(key, version).write_log(key, keep, Vec::new())
    }

    pub(crate) fn put(&mut self, key: &Key, bytes: Vec<u8>) -> &mut Self {
        self.write(Write::Blob { key: key.clone(), bytes })
    }

    pub(crate) fn remove(&mut self, key: &Key) -> &mut Self {
        self.write(Write::Remove(key.clone()))
    }

    /// Gives the store's format, and writes `format.json` if the store has none yet.
    pub(crate) async fn mark_format(&mut self) -> Result<Format> {
        let stated = self.store.stated_format().await?;
        if self.store.namespace.is_some() {
            // Creating the namespace raises the root's format, if that is still to do.
            return Ok(Format::Second);
        }
        if stated.is_none() {
            let key = layout::format_marker();
            self.check(&key, None).put(&key, Format::First.marker());
        }
        Ok(stated.unwrap_or(Format::First))
    }

    /// Applies the writes if every check still holds, and gives the version of the object written last.
    pub(crate) async fn commit(&mut self) -> Attempt<Option<Version>> {
        self.store.check_writable()?;
        let mut commit = core::mem::take(&mut self.pending);
        index_entries::add_to(&self.store, &mut commit).await?;
        // `turn` is the public name of a commit's fairness lock.
        commit.turn = self.fairness.lock().take().map(|(lock, _)| lock);
        let is_published = |slot: &&StagedSlot| {
            let key = &*slot.lock();
            commit.writes.iter().any(
                |write| matches!(write, Write::Rename { from, .. } if Some(from) == key.as_ref()),
            )
        };
        let published: Vec<_> = self.staged.iter().filter(is_published).collect();
        let version = self.conclude(self.store.backend.commit(commit).await?).await?;
        for slot in published {
            *slot.lock() = None;
        }
        Ok(version)
    }

    /// Commits staged bytes, and keeps the fairness lock for the commit that will publish them.
    pub(super) async fn commit_staged(&mut self) -> Attempt<Option<Version>> {
        let held = self.fairness.lock().take();
        let Some((lock, since)) =
            held.filter(|(_, since)| self.store.now().since(*since) < LONGEST_HOLD)
        else {
            return self.commit().await;
        };
        let (commit, mut lock) = (core::mem::take(&mut self.pending), Some(lock));
        let outcome = self.store.backend.commit_keeping_lock(commit, &mut lock).await?;
        *self.fairness.lock() =
            lock.filter(|_| matches!(outcome, Outcome::Applied(_))).zip(Some(since));
        self.conclude(outcome).await
    }

    async fn conclude(&self, outcome: Outcome) -> Attempt<Option<Version>> {
        match outcome {
            Outcome::Applied(version) => Ok(version),
            Outcome::Conflict(lock) => {
                *self.fairness.lock() = lock.zip(Some(self.store.now()));
                Err(Interrupt::Changed)
            }
            Outcome::Lost(commit, cause) => {
                let settled = Box::pin(lost_commit::settle(&self.store, commit)).await;
                settled.unwrap_or_else(|| {
                    Err(Error::outcome_unknown(&cause).with_source_of(&cause).into())
                })
            }
        }
    }
}
