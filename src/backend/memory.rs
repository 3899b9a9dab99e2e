//! A backend in memory.

use alloc::sync::{Arc, Weak};
use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};
use core::fmt;
use core::task::{Context, Waker};

use spin::Mutex;

use super::{
    Backend, BoxFuture, Commit, FairnessLock, Guard, Hints, Key, Outcome, Slice, Span, Version,
    Write,
};
use crate::{Result, Timestamp, hash};

/// A backend that keeps everything in memory, for tests and passing sessions. Clones share it.
#[derive(Clone)]
pub struct Memory {
    state: Arc<Mutex<State>>,
    clock: fn() -> Timestamp,
}

#[derive(Default)]
struct State {
    objects: BTreeMap<Key, Object>,
    counter: u64,
    /// Alive while a writer holds the fairness lock.
    fairness: Weak<()>,
    locks: Vec<u64>,
    watches: Vec<Hints>,
}

/// A lock, which ends when this is dropped.
struct Lock(Memory, u64);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.state.lock().locks.retain(|&held| held != self.1);
        // This backend has no timer to send ticks, so it tells followers directly that a lock has ended.
        self.0.watches().iter().for_each(Hints::unsure);
    }
}

struct Object {
    bytes: Vec<u8>,
    generation: u64,
}

impl Object {
    fn version(&self) -> Version {
        Version { generation: self.generation, len: self.bytes.len() as u64 }
    }
}

impl Memory {
    /// An empty backend whose clock stands at the epoch, since this crate has none.
    pub fn new() -> Self {
        Self::with_clock(Timestamp::default)
    }

    /// An empty backend that takes the time from `clock`.
    pub fn with_clock(clock: fn() -> Timestamp) -> Self {
        static CREATED: Mutex<u64> = Mutex::new(0);
        let (state, mut created) = (Arc::<Mutex<State>>::default(), CREATED.lock());
        *created += 1;
        // Stores that sync with each other must not share numbers, and this crate has no randomness.
        let distinct = [*created, clock().as_millis(), Arc::as_ptr(&state).addr() as u64];
        state.lock().counter = hash::mix(distinct) >> 1;
        Self { state, clock }
    }

    /// An empty backend whose generations are the same in every run.
    #[cfg(test)]
    pub(crate) fn counting_from(counter: u64) -> Self {
        Self {
            state: Arc::new(Mutex::new(State { counter, ..State::default() })),
            clock: Timestamp::default,
        }
    }

    fn watches(&self) -> Vec<Hints> {
        let mut state = self.state.lock();
        state.watches.retain(Hints::is_heard);
        state.watches.clone()
    }
}

impl State {
    fn read(&self, key: &Key, span: &Span) -> Option<Slice> {
        let object = self.objects.get(key)?;
        let version = object.version();
        let range = span.within(version.len);
        Some(Slice { bytes: object.bytes[index(range.start)..index(range.end)].to_vec(), version })
    }

    fn version(&self, key: &Key) -> Option<Version> {
        self.objects.get(key).map(Object::version)
    }

    fn commit(&mut self, commit: Commit) -> Outcome {
        let Commit { checks, writes, turn: fairness, .. } = commit;
        drop(fairness);
        if self.fairness.strong_count() > 0 {
            return Outcome::Conflict(None);
        }
        if checks.iter().any(|(key, version)| self.version(key) != *version) {
            return Outcome::Conflict(Some(self.give_turn()));
        }
        let last = writes.last().map(|write| write.key().clone());
        for write in writes {
            self.apply(write);
        }
        Outcome::Applied(last.and_then(|key| self.version(&key)))
    }

    fn give_turn(&mut self) -> FairnessLock {
        let fairness = Arc::new(());
        self.fairness = Arc::downgrade(&fairness);
        FairnessLock::new(fairness)
    }

    fn apply(&mut self, write: Write) {
        let generation = self.next();
        match write {
            Write::Log { key, keep, bytes, .. } => {
                let log =
                    self.objects.entry(key).or_insert(Object { bytes: Vec::new(), generation });
                if keep < log.version().len {
                    log.bytes.truncate(index(keep));
                    log.generation = generation;
                }
                log.bytes.extend(bytes);
            }
            Write::Blob { key, bytes } => {
                self.objects.insert(key, Object { bytes, generation });
            }
            Write::Rename { from, to } => {
                if let Some(object) = self.objects.remove(&from) {
                    self.objects.insert(to, Object { generation, ..object });
                }
            }
            Write::Remove(removed) => {
                for key in self.keys_within(&removed).cloned().collect::<Vec<_>>() {
                    self.objects.remove(&key);
                }
            }
        }
    }

    /// `folder` and the keys inside it, in order.
    fn keys_within<'a>(&'a self, folder: &'a Key) -> impl Iterator<Item = &'a Key> {
        let from_folder = self.objects.range(folder..).map(|(key, _)| key);
        let alike = from_folder.take_while(|key| key.as_str().starts_with(folder.as_str()));
        alike.filter(|key| key.is_within(folder))
    }

    fn next(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}

/// Runs an operation on a backend that never has to wait.
pub(super) fn run_at_once(mut operation: BoxFuture<'static, ()>) {
    while operation.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
}

fn index(offset: u64) -> usize {
    usize::try_from(offset).expect("the offset is within an object in memory")
}

impl Backend for Memory {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async move {
            let state = self.state.lock();
            Ok(reads.iter().map(|(key, span)| state.read(key, span)).collect())
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let state = self.state.lock();
            let mut names: Vec<_> =
                state.keys_within(folder).filter_map(|key| key.name_in(folder)).collect();
            names.dedup();
            Ok(names.into_iter().map(String::from).collect())
        })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let keys: Vec<_> = commit.writes.iter().map(|write| write.key().clone()).collect();
            let outcome = self.state.lock().commit(commit);
            for hints in self.watches() {
                for key in &keys {
                    hints.changed(key);
                }
            }
            Ok(outcome)
        })
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let mut state = self.state.lock();
            *fairness = None;
            let outcome = state.commit(commit);
            // Nobody follows staged bytes, so there are no hints to give.
            *fairness = matches!(outcome, Outcome::Applied(_)).then(|| state.give_turn());
            Ok(outcome)
        })
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        Box::pin(async move {
            let locks = &mut self.state.lock().locks;
            Ok((!locks.contains(&id)).then(|| {
                locks.push(id);
                Guard::new(Lock(self.clone(), id))
            }))
        })
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move { Ok(self.state.lock().locks.contains(&id)) })
    }

    fn watch<'a>(&'a self, _: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        self.state.lock().watches.push(hints);
        Box::pin(async { Ok(Guard::new(())) })
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        run_at_once(operation);
    }

    fn now(&self) -> Timestamp {
        (self.clock)()
    }

    fn unique(&self) -> u64 {
        self.state.lock().next()
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
