//! Hints. A store's followers share one connection, from the first that comes to the last that goes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use logkeel_core::Result;
use logkeel_core::backend::{Guard, Hints, Key};
use tokio::task::JoinSet;

use super::engine::Engine;
use super::pool::Pool;
use super::runtime;
use crate::system;

const TICK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Audience(Mutex<Weak<Line>>);

struct Line {
    listeners: Listeners,
    /// Dropping them ends them.
    _tasks: JoinSet<()>,
}

#[derive(Clone, Default)]
pub(super) struct Listeners(Arc<Mutex<BTreeMap<u64, Hints>>>);

struct Seat(Arc<Line>, u64);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.listeners.lock().remove(&self.1);
    }
}

impl Audience {
    pub(super) fn join<E: Engine>(&self, pool: &Pool<E>, hints: Hints) -> Result<Guard> {
        let mut shared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let line = shared.upgrade().map_or_else(|| Line::open(pool.clone()), Ok)?;
        *shared = Arc::downgrade(&line);
        let id = system::unique();
        line.listeners.lock().insert(id, hints);
        Ok(Guard::new(Seat(line, id)))
    }
}

impl Line {
    fn open<E: Engine>(pool: Pool<E>) -> Result<Arc<Self>> {
        let (runtime, listeners, mut tasks) =
            (runtime::handle()?, Listeners::default(), JoinSet::new());
        let (told, ticked) = (listeners.clone(), listeners.clone());
        let listen = async move {
            loop {
                // Followers look for themselves meanwhile, and so meet any error that lasts.
                pool.engine().listen(&told).await.ok();
                told.unsure();
                tokio::time::sleep(TICK).await;
            }
        };
        let tick = async move {
            loop {
                tokio::time::sleep(TICK).await;
                ticked.each(Hints::tick);
            }
        };
        tasks.spawn_on(listen, runtime);
        tasks.spawn_on(tick, runtime);
        Ok(Arc::new(Self { listeners, _tasks: tasks }))
    }
}

impl Listeners {
    /// Passes on what a commit announced.
    pub(super) fn tell(&self, announcement: &str) {
        let keys: Option<Vec<_>> = announcement.split('\n').map(Key::new).collect();
        let Some(keys) = keys else { return self.unsure() };
        self.each(|hints| keys.iter().for_each(|key| hints.changed(key)));
    }

    /// Says that announcements may have been missed, as they are before listening begins.
    pub(super) fn unsure(&self) {
        self.each(Hints::unsure);
    }

    fn each(&self, tell: impl Fn(&Hints)) {
        // With the lock released, since a follower that is woken may leave at once.
        let all: Vec<_> = self.lock().values().cloned().collect();
        all.iter().for_each(tell);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, Hints>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
