//! The backends on databases. `docs/backends.md` says what each promises.
//!
//! An [`Engine`] has the statements of one database. Everything else is here once: the pool and its
//! deadline, leases, and hints.

mod audience;
mod change;
mod engine;
mod fault;
mod groups;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod label_sql;
mod labelling;
mod labels;
mod lease;
mod listeners;
mod numbers;
mod options;
mod pool;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(feature = "redis")]
pub(crate) mod redis;
mod runtime;
#[cfg(any(feature = "redis", feature = "postgres"))]
mod server;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
#[cfg(any(feature = "redis", feature = "postgres"))]
mod tls;

use std::sync::Arc;
use std::time::Duration;

use logkeel_core::backend::{
    Backend, BoxFuture, Commit, Dated, FairnessLock, Guard, Hints, Key, Labelled, Latest, Outcome,
    Slice, Span, Summary, Version,
};
use logkeel_core::{Error, Result, Timestamp};

use self::audience::Audience;
use self::change::{Change, Verdict, in_epoch};
use self::engine::{Connection, Engine, Newest};
use self::fault::Fault;
use self::groups::Groups;
use self::labels::Labels;
use self::lease::HeldFairnessLock;
use self::numbers::signed;
use self::options::Options;
use self::pool::{Pool, Purpose};
use crate::{system, threads};

/// The most keys that one request lists, so that a single-threaded server is not held up.
const KEYS_AT_ONCE: usize = 5000;
/// A listing asks for this many keys for each name that it has found, and for the next. So it costs what it finds.
const FIRST_KEYS: usize = 32;

struct Database<E: Engine> {
    pool: Pool<E>,
    audience: Audience,
    groups: Groups,
    labels: Labels,
}

impl<E: Engine> Database<E> {
    fn shared(engine: E, name: String, options: &Options) -> Arc<dyn Backend> {
        let pool = Pool::new(engine, name, options);
        Arc::new(Self {
            pool,
            audience: Audience::default(),
            groups: Groups::default(),
            labels: Labels::default(),
        })
    }

    async fn commit_alone(
        &self,
        change: Change,
        mut fairness: HeldFairnessLock<E>,
    ) -> Result<Outcome> {
        let purpose = Purpose::Commit { has_fairness_lock: fairness.is_held() };
        let committing = self.pool.call(purpose, change, |connection, change| {
            Box::pin(async { Ok(Some((connection.commit(change).await?, connection.epoch()))) })
        });
        let (change, answer) = committing.await?;
        match answer.map(|verdict| verdict.expect("a commit creates the schema")) {
            Ok((Verdict::Applied(stored), epoch)) => {
                fairness.set_held(false);
                Ok(Outcome::Applied(stored.map(|stored| in_epoch(stored, epoch))))
            }
            Ok((Verdict::Conflict, _)) => {
                fairness.set_held(true);
                Ok(Outcome::Conflict(Some(FairnessLock::new(fairness))))
            }
            Err(fault) => self.failed(change, fairness, fault),
        }
    }

    fn failed(
        &self,
        change: Change,
        fairness: HeldFairnessLock<E>,
        fault: Fault,
    ) -> Result<Outcome> {
        let Fault::Dropped(_) = fault else { return Err(self.pool.error(fault)) };
        // The lost commit may have acquired the fairness lock. Pass it on, so that the retry doesn't wait for it.
        let mut lost = change.into_commit();
        lost.turn = Some(FairnessLock::new(fairness));
        Ok(Outcome::Lost(lost, self.pool.error(fault)))
    }
}

impl<E: Engine> Backend for Database<E> {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async move {
            let owned: Vec<_> =
                reads.iter().map(|(key, span)| ((*key).clone(), span.clone())).collect();
            let reading = self.pool.ask(Purpose::Read, owned, |connection, reads| {
                Box::pin(async { Ok((connection.read(reads).await?, connection.epoch())) })
            });
            let (mut slices, epoch) = reading.await?;
            slices.resize(reads.len(), None);
            for (slice, (key, span)) in slices.iter_mut().zip(reads) {
                let Some(Slice { bytes, version }) = slice else { continue };
                let range = span.within(version.len);
                if bytes.len() as u64 != range.end - range.start {
                    return Err(Error::unreadable(key));
                }
                *version = in_epoch(*version, epoch);
            }
            Ok(slices)
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let (mut names, mut range) = (Vec::new(), engine::inside(folder));
            loop {
                let count = (FIRST_KEYS * (names.len() + 1)).min(KEYS_AT_ONCE);
                let listing = self.pool.ask(
                    Purpose::Read,
                    (range.clone(), count),
                    |connection, (range, count)| Box::pin(connection.keys(range, *count)),
                );
                let mut keys = listing.await?;
                names.extend(keys.iter().filter_map(|key| name_in(folder, key)));
                names.dedup();
                let is_full = keys.len() == count;
                let Some((last, name)) = keys.pop().filter(|_| is_full).zip(names.last()) else {
                    break;
                };
                // The rest of a folder is passed over, however much it holds.
                let inner = format!("{folder}/{name}/");
                range.after =
                    if last.starts_with(&inner) { format!("{inner}{}", char::MAX) } else { last };
            }
            names.sort_unstable();
            names.dedup();
            Ok(names)
        })
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        Box::pin(async move {
            let newest = Newest {
                namespace: engine::folder_name(wanted.folder.namespace()).into(),
                until: signed(wanted.until),
                count: signed(wanted.count),
            };
            let asking = self.pool.ask(Purpose::Read, newest, |connection, newest| {
                Box::pin(connection.latest(newest))
            });
            let dated = |(key, time): (String, i64)| {
                Dated::new(
                    name_in(&wanted.folder, &key).unwrap_or_default(),
                    Some(time.cast_unsigned()),
                )
            };
            Ok(asking.await?.into_iter().map(dated).collect())
        })
    }

    fn latest_in_namespace<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        self.latest(wanted)
    }

    fn latest_labelled<'a>(
        &'a self,
        wanted: &'a Labelled,
    ) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        Box::pin(self.labels.find(&self.pool, wanted))
    }

    fn add_summaries(&self, summaries: Vec<(Key, Version, Summary)>) -> BoxFuture<'_, Result<()>> {
        Box::pin(labels::add(&self.pool, summaries))
    }

    fn may_hold_strays(&self) -> bool {
        false
    }

    fn prepare_for_namespaces(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(
            self.pool.ask(Purpose::Idempotent, (), |connection, ()| {
                Box::pin(connection.index_namespaces())
            }),
        )
    }

    fn commit(&self, mut commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let last_lock =
                commit.turn.take().and_then(FairnessLock::into_inner::<HeldFairnessLock<E>>);
            let is_first_attempt = last_lock.is_none();
            let fairness = HeldFairnessLock::for_commit(&self.pool, &commit, last_lock);
            let change = Change::new(commit, fairness.lease());
            let may_join = E::GROUPS_APPENDS && is_first_attempt;
            let Some(grown) = groups::version_after(&change).filter(|_| may_join) else {
                return self.commit_alone(change, fairness).await;
            };
            match self.groups.join(&self.pool, change).await? {
                (_, Ok(true)) => Ok(Outcome::Applied(Some(grown))),
                (change, Ok(false)) => self.commit_alone(change, fairness).await,
                (change, Err(fault)) => self.failed(change, fairness, fault),
            }
        })
    }

    /// A plain commit is enough here. A fairness lock blocks only commits whose first check is on the same
    /// object, and a staging commit's first check never is.
    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        _: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        self.commit(commit)
    }

    fn set_timeout(&self, timeout: Duration) {
        self.pool.set_timeout(timeout);
    }

    fn close(&self) {
        self.pool.close_idle();
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        Box::pin(lease::take(&self.pool, id.cast_signed()))
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(lease::is_held(&self.pool, id.cast_signed()))
    }

    fn watch<'a>(&'a self, _: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        Box::pin(async { self.audience.join(&self.pool, hints) })
    }

    fn now(&self) -> Timestamp {
        system::now()
    }

    fn unique(&self) -> u64 {
        system::unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        if E::BLOCKS { threads::drive(operation) } else { operation }
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        match runtime::handle() {
            Ok(runtime) if !E::BLOCKS => drop(runtime.spawn(operation)),
            _ => threads::spawn(operation),
        }
    }
}

fn name_in(folder: &Key, key: &str) -> Option<String> {
    Key::new(key)?.name_in(folder).map(String::from)
}
