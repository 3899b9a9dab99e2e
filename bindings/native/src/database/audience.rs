//! Hints from a database. A store's followers share one connection, which opens for the first follower and
//! closes when the last one leaves.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use logkeel_core::Result;
use logkeel_core::backend::{Guard, Hints};
use tokio::task::JoinSet;

use super::engine::Engine;
use super::listeners::Listeners;
use super::pool::Pool;
use super::runtime;
use crate::system;

const TICK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Audience(Mutex<Weak<Subscription>>);

struct Subscription {
    listeners: Listeners,
    /// The tasks end when this is dropped.
    _tasks: JoinSet<()>,
}

struct Membership(Arc<Subscription>, u64);

impl Drop for Membership {
    fn drop(&mut self) {
        self.0.listeners.lock().remove(&self.1);
    }
}

impl Audience {
    pub(super) fn join<E: Engine>(&self, pool: &Pool<E>, hints: Hints) -> Result<Guard> {
        let mut shared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let subscription = shared.upgrade().map_or_else(|| Subscription::open(pool.clone()), Ok)?;
        *shared = Arc::downgrade(&subscription);
        let id = system::unique();
        subscription.listeners.lock().insert(id, hints);
        Ok(Guard::new(Membership(subscription, id)))
    }
}

impl Subscription {
    fn open<E: Engine>(pool: Pool<E>) -> Result<Arc<Self>> {
        let (runtime, listeners, mut tasks) =
            (runtime::handle()?, Listeners::default(), JoinSet::new());
        let (told, ticked) = (listeners.clone(), listeners.clone());
        let listen = async move {
            loop {
                // The error can be ignored: the followers are told to read again, and get it themselves if it
                // persists.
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
