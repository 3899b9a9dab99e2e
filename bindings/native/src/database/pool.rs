//! Connections: making them, making them again, and the deadline of each request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, Object, PoolError, RecycleError, RecycleResult};
use logkeel_core::backend::BoxFuture;
use logkeel_core::{Error, Result};
use tokio::sync::Semaphore;

use super::engine::{Connection, Engine, SCHEMA_VERSION};
use super::fault::{Answer, Fault};
use super::options::Options;
use super::runtime;
use crate::system;
use crate::waiting::{self, Notice, Timeout};

const FIRST_PAUSE: Duration = Duration::from_micros(200);
/// A longer pause would leave the database idle, and favour the writer that is already using it.
const LONGEST_BUSY_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// How many commits may be polling a database in this process, if its calls block. The rest queue.
const MOST_POLLING: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// If the database has no schema, a read returns the default value and doesn't create one.
    Read,
    /// A write that is safe to repeat.
    Idempotent,
    /// The pool never sends a commit twice. The store decides whether to repeat one.
    Commit { has_fairness_lock: bool },
}

type Request<E, A, T> =
    for<'a> fn(&'a mut <E as Engine>::Connection, &'a A) -> BoxFuture<'a, Answer<T>>;

/// Clones share their connections.
pub(super) struct Pool<E: Engine>(managed::Pool<Source<E>>);

struct Source<E> {
    engine: E,
    /// The database's name in error messages. It holds no password.
    name: String,
    timeout: Arc<Timeout>,
    polling: Semaphore,
    created: Instant,
    /// When a queued commit last got its answer, in microseconds since `created`.
    queue_moved: AtomicU64,
    /// Whether any connection has succeeded. Until one has, a failure to connect is more likely a mistake
    /// than a restart of the server.
    has_connected: AtomicBool,
    /// The epoch of the newest connection.
    epoch: AtomicU64,
}

struct Pooled<C> {
    connection: C,
    has_schema: bool,
}

impl<E: Engine> managed::Manager for Source<E> {
    type Type = Pooled<E::Connection>;
    type Error = Fault;

    async fn create(&self) -> Answer<Self::Type> {
        let connection = self.engine.connect().await?;
        self.has_connected.store(true, Relaxed);
        self.epoch.store(connection.epoch(), Relaxed);
        Ok(Pooled { connection, has_schema: false })
    }

    async fn recycle(&self, pooled: &mut Self::Type, _: &Metrics) -> RecycleResult<Fault> {
        let is_stale =
            pooled.connection.is_closed() || pooled.connection.epoch() != self.epoch.load(Relaxed);
        if is_stale { Err(RecycleError::message("the connection is stale")) } else { Ok(()) }
    }
}

impl<E: Engine> Clone for Pool<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E: Engine> Pool<E> {
    pub(super) fn new(engine: E, name: String, options: &Options) -> Self {
        let (has_connected, epoch, queue_moved) = Default::default();
        let source = Source {
            engine,
            name,
            timeout: options.timeout.clone(),
            polling: Semaphore::new(MOST_POLLING),
            created: Instant::now(),
            queue_moved,
            has_connected,
            epoch,
        };
        let pool = managed::Pool::builder(source).max_size(options.connections).build();
        Self(pool.expect("a pool with no timeouts of its own needs no runtime"))
    }

    pub(super) fn engine(&self) -> &E {
        &self.0.manager().engine
    }

    pub(super) fn set_timeout(&self, timeout: Duration) {
        self.0.manager().timeout.set(timeout);
    }

    pub(super) fn close_idle(&self) {
        self.0.retain(|_, _| false);
    }

    pub(super) fn error(&self, fault: Fault) -> Error {
        let name = &self.0.manager().name;
        match fault {
            Fault::Refused(kind, cause) => cause.into_error(kind, name),
            Fault::Busy(cause) | Fault::Unreached(cause) | Fault::Dropped(cause) => {
                cause.into_error(Error::unavailable, name)
            }
        }
    }

    pub(super) async fn ask<A: Send + Sync + 'static, T: Default + Send + 'static>(
        &self,
        purpose: Purpose,
        argument: A,
        request: Request<E, A, T>,
    ) -> Result<T> {
        self.call(purpose, argument, request).await?.1.map_err(|fault| self.error(fault))
    }

    /// Makes a request, and returns its argument along with the answer. A request to a server runs as a
    /// separate task, so that a caller that stops polling doesn't tie up a connection.
    pub(super) async fn call<A: Send + Sync + 'static, T: Default + Send + 'static>(
        &self,
        purpose: Purpose,
        argument: A,
        request: Request<E, A, T>,
    ) -> Result<(A, Answer<T>)> {
        let pool = self.clone();
        let work = async move {
            let answer = pool.send(purpose, &argument, request).await;
            (argument, answer)
        };
        if E::BLOCKS {
            return Ok(work.await);
        }
        runtime::handle()?.spawn(work).await.map_err(Error::outcome_unknown)
    }

    /// Runs `work` from a task of the runtime, whose threads must not block.
    pub(super) async fn in_background<T>(work: impl Future<Output = T>) -> T {
        if E::BLOCKS {
            tokio::task::block_in_place(|| pollster::block_on(work))
        } else {
            work.await
        }
    }

    /// Makes a request on the caller's own task, which for a server must be one of the runtime's.
    pub(super) async fn send<A: Sync, T: Default>(
        &self,
        purpose: Purpose,
        argument: &A,
        request: Request<E, A, T>,
    ) -> Answer<T> {
        let (source, began) = (self.0.manager(), Instant::now());
        // A commit that holds a fairness lock skips the queue, since the commits ahead may be waiting for
        // that lock.
        if !(E::BLOCKS && purpose == Purpose::Commit { has_fairness_lock: false }) {
            return self.retry(purpose, argument, request, began).await;
        }
        let _place = source.polling.acquire().await;
        // The timeout runs from when the queue last moved, so that a long queue doesn't fail while it makes
        // progress.
        let moved = source.created + Duration::from_micros(source.queue_moved.load(Relaxed));
        let answer = self.retry(purpose, argument, request, began.max(moved)).await?;
        let now = source.created.elapsed().as_micros().try_into().unwrap_or(u64::MAX);
        source.queue_moved.store(now, Relaxed);
        Ok(answer)
    }

    /// Repeats a request while that is safe and may help, until the timeout has passed since `began`.
    async fn retry<A: Sync, T: Default>(
        &self,
        purpose: Purpose,
        argument: &A,
        request: Request<E, A, T>,
        began: Instant,
    ) -> Answer<T> {
        let source = self.0.manager();
        let (timeout, mut pause, mut notice) =
            (source.timeout.get(), FIRST_PAUSE, Notice::default());
        let (deadline, is_commit) = (began + timeout, matches!(purpose, Purpose::Commit { .. }));
        loop {
            let start = Instant::now();
            let fault = match self.attempt(purpose, argument, request, deadline).await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let (longest_pause, awaited) = match fault {
                Fault::Busy(_) => (LONGEST_BUSY_PAUSE, "another writer"),
                Fault::Unreached(_) if source.has_connected.load(Relaxed) => {
                    (LONGEST_PAUSE, "a connection")
                }
                Fault::Dropped(_) if !is_commit => (LONGEST_PAUSE, "a connection"),
                _ => return Err(fault),
            };
            pause = (pause * 2).min(longest_pause);
            // Leave time for a whole attempt. If the deadline interrupted its wait for a lock, its outcome
            // would be unknown.
            let room =
                if let Fault::Busy(_) = fault { start.elapsed() * 3 / 2 } else { Duration::ZERO };
            if Instant::now() + pause * 2 + room >= deadline {
                let seconds = timeout.as_secs_f64();
                return Err(match fault {
                    Fault::Busy(cause) => Fault::Busy(
                        format!("gave up after waiting {seconds} s for {awaited} ({cause})").into(),
                    ),
                    fault => fault,
                });
            }
            notice.give_if_due(began.elapsed(), timeout, awaited);
            // The pause is random, so that writers don't retry in lockstep.
            let wait = pause.mul_f32(f32::from(system::unique().to_le_bytes()[0]) / 256.0);
            if E::BLOCKS { waiting::pause(wait).await } else { tokio::time::sleep(wait).await }
        }
    }

    async fn attempt<A: Sync, T: Default>(
        &self,
        purpose: Purpose,
        argument: &A,
        request: Request<E, A, T>,
        deadline: Instant,
    ) -> Answer<T> {
        let mut pooled = self.before(deadline, self.get()).await.map_err(unsent)?;
        let mut is_sent = false;
        let answer = self.before(deadline, async {
            if !pooled.is_ready(purpose).await? {
                return Ok(T::default());
            }
            is_sent = true;
            request(&mut pooled.connection, argument).await
        });
        let answer = answer.await;
        if let Err(Fault::Dropped(_) | Fault::Unreached(_)) = answer {
            drop(Object::take(pooled));
            // Whatever ended this connection has most likely ended the idle ones.
            self.close_idle();
        }
        if is_sent { answer } else { answer.map_err(unsent) }
    }

    async fn get(&self) -> Answer<Object<Source<E>>> {
        self.0.get().await.map_err(|error| match error {
            PoolError::Backend(fault) => fault,
            _ => Fault::Unreached("its pool has no connection".into()),
        })
    }

    async fn before<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = Answer<T>>,
    ) -> Answer<T> {
        if E::BLOCKS {
            return work.await;
        }
        let seconds = self.0.manager().timeout.get().as_secs_f64();
        let late = |_| Err(Fault::Dropped(format!("no answer in {seconds} s").into()));
        tokio::time::timeout_at(deadline.into(), work).await.unwrap_or_else(late)
    }
}

impl<C: Connection> Pooled<C> {
    /// Whether the database has a schema. For a write, this first creates the schema if it is missing.
    async fn is_ready(&mut self, purpose: Purpose) -> Answer<bool> {
        if !self.has_schema {
            self.has_schema = match self.connection.schema(purpose != Purpose::Read).await? {
                None => false,
                Some(SCHEMA_VERSION) => true,
                Some(version) => {
                    let error = if version > SCHEMA_VERSION {
                        Error::newer_format
                    } else {
                        Error::unreadable
                    };
                    let what =
                        format!("its schema ({version}; this version reads {SCHEMA_VERSION})");
                    return Err(Fault::Refused(error, what.into()));
                }
            };
        }
        Ok(self.has_schema)
    }
}

fn unsent(fault: Fault) -> Fault {
    match fault {
        Fault::Dropped(cause) => Fault::Unreached(cause),
        fault => fault,
    }
}
