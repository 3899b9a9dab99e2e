//! Locks and fairness locks, as leases: rows or keys that expire, so that they outlast a dropped connection
//! and not their holder.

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
/// Time to read and commit again. It is not renewed: only fairness rests on a fairness lock.
const FAIRNESS_TERM: Duration = Duration::from_secs(1);

/// The ID of a lock, and what closes once the database has been told of its end.
type Release = (i64, watch::Receiver<()>);

/// Dropping a lock can't wait for the database. So whoever asks for it next in this process does.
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
            // If it fails, the holder's own commits do too, and say why. Should another take the
            // lease meanwhile, the checks of those commits keep the two apart.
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
    pool.ask(Purpose::Lease, lease, |connection, &lease| Box::pin(connection.hold(lease))).await
}

async fn release<E: Engine>(pool: Pool<E>, lease: Lease) {
    let releasing =
        pool.ask(Purpose::Lease, lease, |connection, &lease| Box::pin(connection.release(lease)));
    // If this fails, it expires.
    Pool::<E>::in_background(releasing).await.ok();
}

/// The fairness lock at the first object that a commit checks, which a conflict takes and a success ends.
pub(super) struct HeldFairnessLock<E: Engine> {
    pool: Pool<E>,
    lease: Lease,
    is_held: bool,
}

impl<E: Engine> HeldFairnessLock<E> {
    /// The `last` attempt's fairness lock if that is the one, and otherwise one that is not held yet.
    pub(super) fn for_commit(pool: &Pool<E>, commit: &Commit, last: Option<Self>) -> Self {
        let key = commit.checks.first().map_or("", |(key, _)| key.as_str());
        // Far from the small numbers, which a lock that is not chosen at random would have.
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
