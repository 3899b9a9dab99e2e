//! Locks and fairness locks, as leases: rows or keys that expire. A lease survives a dropped connection, but
//! runs out once its holder is gone.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use logkeel_core::Result;
use logkeel_core::backend::{Commit, Guard};
use tokio::sync::{oneshot, watch};

use super::change::Lease;
use super::engine::{Connection, Engine};
use super::pool::{Pool, Purpose};
use super::runtime;
use crate::system;

const LOCK_TERM: Duration = Duration::from_secs(5);
const RENEWAL: Duration = Duration::from_secs(1);
/// Long enough to read and commit again. A fairness lock is not renewed, since its expiry costs only
/// fairness.
const FAIRNESS_TERM: Duration = Duration::from_secs(1);

/// A lock's ID, and a channel that closes once the database has been told to release the lock.
type Release = (i64, watch::Receiver<()>);

/// The releases that are under way. Dropping a lock can't wait for the database, so the next caller in this
/// process that asks for the same lock waits for the release instead.
static RELEASING: Mutex<Vec<Release>> = Mutex::new(Vec::new());

fn releasing() -> MutexGuard<'static, Vec<Release>> {
    let mut releasing = RELEASING.lock().unwrap_or_else(PoisonError::into_inner);
    releasing.retain(|(_, done)| done.has_changed().is_ok());
    releasing
}

async fn await_release(id: i64) {
    let pending: Vec<_> = releasing().iter().filter(|release| release.0 == id).cloned().collect();
    for (_, mut done) in pending {
        done.changed().await.ok();
    }
}

struct Lock {
    release: Release,
    /// Dropping it stops the renewals.
    _alive: oneshot::Sender<()>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        releasing().push(self.release.clone());
    }
}

pub(super) async fn take<E: Engine>(pool: &Pool<E>, id: i64) -> Result<Option<Guard>> {
    let lease = Lease { id, holder: system::unique().cast_signed(), term: LOCK_TERM };
    let runtime = runtime::handle()?;
    await_release(id).await;
    if !hold(pool, lease).await? {
        return Ok(None);
    }
    let (pool, (alive, mut ended), (done, awaited)) =
        (pool.clone(), oneshot::channel(), watch::channel(()));
    runtime.spawn(async move {
        while tokio::time::timeout(RENEWAL, &mut ended).await.is_err() {
            // A failed renewal is ignored: the holder's own commits will fail too, and report the cause. If
            // another writer takes the lease meanwhile, the commits' checks keep the two from overwriting
            // each other.
            Pool::<E>::in_background(hold(&pool, lease)).await.ok();
        }
        release(pool, lease).await;
        drop(done);
    });
    Ok(Some(Guard::new(Lock { release: (id, awaited), _alive: alive })))
}

pub(super) async fn is_held<E: Engine>(pool: &Pool<E>, id: i64) -> Result<bool> {
    await_release(id).await;
    pool.ask(Purpose::Read, id, |connection, &id| Box::pin(connection.is_held(id))).await
}

async fn hold<E: Engine>(pool: &Pool<E>, lease: Lease) -> Result<bool> {
    pool.ask(Purpose::Idempotent, lease, |connection, &lease| Box::pin(connection.hold(lease)))
        .await
}

async fn release<E: Engine>(pool: Pool<E>, lease: Lease) {
    let releasing = pool
        .ask(Purpose::Idempotent, lease, |connection, &lease| Box::pin(connection.release(lease)));
    // If the release fails, the lease expires by itself.
    Pool::<E>::in_background(releasing).await.ok();
}

/// The fairness lock on the first object that a commit checks. A conflict acquires it, and a successful
/// commit releases it.
pub(super) struct HeldFairnessLock<E: Engine> {
    pool: Pool<E>,
    lease: Lease,
    is_held: bool,
}

impl<E: Engine> HeldFairnessLock<E> {
    /// Reuses the `last` attempt's fairness lock if `commit` needs the same one. Otherwise makes one that is
    /// not held yet.
    pub(super) fn for_commit(pool: &Pool<E>, commit: &Commit, last: Option<Self>) -> Self {
        let key = commit.checks.first().map_or("", |(key, _)| key.as_str());
        // This keeps the ID far from small numbers, which other locks would have if their IDs are not random.
        let id = i64::MIN + i64::from(crc32fast::hash(key.as_bytes()));
        last.filter(|last| last.lease.id == id).unwrap_or_else(|| {
            let lease = Lease { id, holder: system::unique().cast_signed(), term: FAIRNESS_TERM };
            Self { pool: pool.clone(), lease, is_held: false }
        })
    }

    pub(super) fn lease(&self) -> Lease {
        self.lease
    }

    pub(super) fn is_held(&self) -> bool {
        self.is_held
    }

    pub(super) fn set_held(&mut self, is_held: bool) {
        self.is_held = is_held;
    }
}

impl<E: Engine> Drop for HeldFairnessLock<E> {
    fn drop(&mut self) {
        if self.is_held
            && let Ok(runtime) = runtime::handle()
        {
            runtime.spawn(release(self.pool.clone(), self.lease));
        }
    }
}
