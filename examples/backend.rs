//! A backend of one's own, and the conformance suite run on it. This one keeps its objects in a map;
//! yours would make each `commit` one transaction of your database.
//!
//! Run it with `cargo test -p logkeel-examples --example backend`.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::SystemTime;

use logkeel::backend::{
    Backend, BoxFuture, Commit, FairnessLock, Guard, Hints, Key, Outcome, Slice, Span, Version,
    Write,
};
use logkeel::{Result, Store, Timestamp};

#[derive(Clone, Default)]
struct Map(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Each with its generation.
    objects: BTreeMap<Key, (u64, Vec<u8>)>,
    fairness: Weak<()>,
    locks: BTreeSet<u64>,
    watches: Vec<Hints>,
}

impl Map {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no holder panics")
    }
}

impl State {
    fn version(&self, key: &Key) -> Option<Version> {
        let (generation, bytes) = self.objects.get(key)?;
        Some(Version { generation: *generation, len: bytes.len() as u64 })
    }

    fn slice(&self, key: &Key, span: &Span) -> Option<Slice> {
        let version = self.version(key)?;
        let range = span.within(version.len);
        Some(Slice {
            bytes: self.objects[key].1[index(range.start)..index(range.end)].into(),
            version,
        })
    }

    fn apply(&mut self, write: Write, fresh: u64) {
        match write {
            Write::Log { key, keep, bytes, .. } => {
                let (generation, log) = self.objects.entry(key).or_insert((fresh, Vec::new()));
                if index(keep) < log.len() {
                    *generation = fresh;
                }
                log.splice(index(keep).., bytes);
            }
            Write::Blob { key, bytes } => drop(self.objects.insert(key, (fresh, bytes))),
            Write::Rename { from, to } => {
                let moved = self.objects.remove(&from).map(|(_, bytes)| (to, (fresh, bytes)));
                self.objects.extend(moved);
            }
            Write::Remove(gone) => self.objects.retain(|key, _| !key.is_within(&gone)),
        }
    }
}

struct Lock(Map, u64);

impl Drop for Lock {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.locks.remove(&self.1);
        state.watches.iter().for_each(Hints::unsure);
    }
}

impl Backend for Map {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        answer(reads.iter().map(|(key, span)| self.state().slice(key, span)).collect())
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        let state = self.state();
        let names: BTreeSet<_> =
            state.objects.keys().filter_map(|key| key.name_in(folder)).collect();
        answer(names.into_iter().map(String::from).collect())
    }

    fn commit(
        &self,
        Commit { checks, writes, turn, .. }: Commit,
    ) -> BoxFuture<'_, Result<Outcome>> {
        let mut state = self.state();
        drop(turn);
        if state.fairness.strong_count() > 0 {
            return answer(Outcome::Conflict(None));
        }
        if checks.iter().any(|(key, version)| state.version(key) != *version) {
            // The others wait while the loser reads again, or a busy one would always beat it.
            let fairness = Arc::new(());
            state.fairness = Arc::downgrade(&fairness);
            return answer(Outcome::Conflict(Some(FairnessLock::new(fairness))));
        }
        let mut last = None;
        for write in writes {
            let key = write.key().clone();
            state.apply(write, self.unique());
            state.watches.iter().for_each(|hints| hints.changed(&key));
            last = state.version(&key);
        }
        answer(Outcome::Applied(last))
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        let is_free = self.state().locks.insert(id);
        answer(is_free.then(|| Guard::new(Lock(self.clone(), id))))
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        answer(self.state().locks.contains(&id))
    }

    fn watch<'a>(&'a self, _: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        self.state().watches.push(hints);
        answer(Guard::new(()))
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_duration(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    fn unique(&self) -> u64 {
        RandomState::new().hash_one(0)
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        std::thread::spawn(|| pollster::block_on(operation));
    }
}

fn answer<T: Send + 'static>(value: T) -> BoxFuture<'static, Result<T>> {
    Box::pin(ready(Ok(value)))
}

fn index(offset: u64) -> usize {
    offset.try_into().expect("the object is in memory")
}

fn main() -> Result<()> {
    let chat = Store::open(Map::default()).wait()?.session("chat")?;
    println!("stored as {}", chat.append("hi").wait()?.cursor);
    Ok(())
}

/// Makes a test of each case. Every call of the closure must reach the same storage, which starts empty.
macro_rules! tests {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            let storage = Map::default();
            pollster::block_on(logkeel::conformance::run(stringify!($case), move || storage.clone()));
        }
    )*};
}

logkeel::conformance_cases!(tests);
