//! A simulated machine: a store whose clock is wrong, and which can crash and be copied.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use spin::Mutex;

use crate::backend::{
    Backend, BoxFuture, Commit, Guard, Hints, Key, Memory, Outcome, Slice, Span, Write,
};
use crate::hash::mix;
use crate::{Draft, Error, Result, Store, Timestamp};

/// Every object of a store.
pub(super) type Backup = Vec<(Key, Vec<u8>)>;

/// What the machines of one history share.
#[derive(Default)]
pub(super) struct Universe {
    pub(super) millis: AtomicU64,
    pub(super) numbers: AtomicU64,
}

pub(super) struct Node {
    /// The store as its user has it, which no fault touches.
    pub(super) store: Store,
    /// The same store as sync has it.
    pub(super) faulty: Store,
    pub(super) draft: Option<(&'static str, Draft)>,
    pub(super) faults: Arc<Mutex<Faults>>,
}

#[derive(Default)]
pub(super) struct Faults {
    /// After how many more commits sync's process dies, and whether the last of those is stored.
    pub(super) crash: Option<(u32, bool)>,
    pub(super) has_crashed: bool,
    /// A user's write that comes between sync's reads and its next commit.
    pub(super) interloper: Option<Box<dyn FnOnce() + Send>>,
}

struct Machine {
    memory: Memory,
    universe: Arc<Universe>,
    skew: u64,
    faults: Arc<Mutex<Faults>>,
}

impl Node {
    /// A machine whose clock is `skew` milliseconds ahead, with the objects of `backup` in new files.
    pub(super) fn new(universe: &Arc<Universe>, skew: u64, backup: &Backup) -> Self {
        let memory = Memory::counting_from(universe.numbers.fetch_add(1, Relaxed) << 32);
        let writes = backup
            .iter()
            .map(|(key, bytes)| Write::Blob { key: key.clone(), bytes: bytes.clone() });
        pollster::block_on(memory.commit(Commit::new(Vec::new(), writes.collect()))).unwrap();
        let open = |faults| {
            Store::open(Machine {
                memory: memory.clone(),
                universe: universe.clone(),
                skew,
                faults,
            })
            .wait()
            .unwrap()
        };
        let faults = Arc::<Mutex<Faults>>::default();
        Self { store: open(Arc::default()), faulty: open(faults.clone()), draft: None, faults }
    }

    pub(super) fn backup(&self) -> Backup {
        let tops = ["format.json", "sessions", "agents", "tombstones", "sync"];
        let (mut backup, mut keys) =
            (Vec::new(), Vec::from(tops.map(|top| Key::new(top).unwrap())));
        while let Some(key) = keys.pop() {
            let names = pollster::block_on(self.store.backend.list(&key)).unwrap();
            keys.extend(names.iter().map(|name| Key::new(&format!("{key}/{name}")).unwrap()));
            backup.extend(read(&self.store, key.as_str()).map(|bytes| (key, bytes)));
        }
        backup
    }
}

pub(super) fn read(store: &Store, path: &str) -> Option<Vec<u8>> {
    let [found] = pollster::block_on(store.read([(&Key::new(path).unwrap(), Span::ALL)])).unwrap();
    found.map(|found| found.bytes)
}

impl Machine {
    fn check_is_up(&self) -> Result<()> {
        if self.faults.lock().has_crashed { Err(Error::io("the process has died")) } else { Ok(()) }
    }
}

impl Backend for Machine {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async { self.check_is_up().and(self.memory.read(reads).await) })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async { self.check_is_up().and(self.memory.list(folder).await) })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            self.check_is_up()?;
            for (at, write) in commit.writes.iter().enumerate() {
                let overlaps = |other: &Write| {
                    write.key().is_within(other.key()) || other.key().is_within(write.key())
                };
                assert!(
                    !commit.writes[..at].iter().any(overlaps),
                    "{} is written twice",
                    write.key()
                );
            }
            let interloper = self.faults.lock().interloper.take_if(|_| commit.turn.is_none());
            if let Some(write) = interloper {
                write();
            }
            let crash = self.faults.lock().crash.take();
            match crash {
                Some((0, is_stored)) => {
                    if is_stored {
                        self.memory.commit(commit).await?;
                    }
                    self.faults.lock().has_crashed = true;
                    Err(Error::io("the process has died"))
                }
                later => {
                    self.faults.lock().crash =
                        later.map(|(commits, is_stored)| (commits - 1, is_stored));
                    self.memory.commit(commit).await
                }
            }
        })
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.memory.lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.memory.is_locked(id)
    }

    fn watch<'a>(&'a self, folder: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        self.memory.watch(folder, hints)
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.universe.millis.fetch_add(1, Relaxed) + self.skew)
    }

    fn unique(&self) -> u64 {
        mix([self.universe.numbers.fetch_add(1, Relaxed)])
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        self.memory.spawn(operation);
    }
}
