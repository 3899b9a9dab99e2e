//! The backend on IndexedDB: it turns the core's calls into the glue's, and failures into errors.

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};
use core::time::Duration;

use js_sys::{Array, Date, Promise};
use logkeel_core::backend::{
    Backend, BoxFuture, Commit, Dated, FairnessLock, Guard, Hints, Key, Latest, Outcome, Slice,
    Span, Version, Write,
};
use logkeel_core::{Capability, Durability, Error, Result, Timestamp, limits};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use crate::glue;
use crate::tabs::{self, Announcer, Releasing};

/// The [`Backend`] on an IndexedDB database. [`open`](crate::open) is the usual way to use it.
///
/// Clones share a connection, which opens on first use and closes with the last of them.
#[derive(Clone, Debug)]
pub struct IndexedDb(Rc<Connection>);

#[derive(Debug)]
struct Connection {
    /// Of the database, and of its channel and locks.
    name: String,
    database: glue::Connection,
    objects: glue::Objects,
    committer: glue::Committer,
    announcer: Announcer,
}

impl Connection {
    fn close(&self) {
        self.database.close();
        self.announcer.close();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

impl IndexedDb {
    /// The backend on the database `logkeel:<name>`.
    pub fn new(name: &str) -> Self {
        let name = format!("logkeel:{name}");
        let database = glue::Connection::new(&name, millis(limits::TIMEOUT));
        let transactions = glue::Transactions::new(&database);
        let objects = glue::Objects::new(&transactions);
        let committer = glue::Committer::new(&name, &transactions);
        let announcer = Announcer::new(&name);
        Self(Rc::new(Connection { name, database, objects, committer, announcer }))
    }

    /// Closes the connection once its transactions end. Further use opens it again.
    pub fn close(&self) {
        self.0.close();
    }

    fn lock_name(&self, id: u64) -> String {
        format!("{}:{id}", self.0.name)
    }
}

impl Backend for IndexedDb {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async move {
            let request = Array::new();
            for (key, span) in reads {
                let (start, end) = match *span {
                    Span::Range(ref range) => (number(range.start).into(), range.end),
                    Span::Last(count) => (JsValue::UNDEFINED, count),
                };
                request.push(&Array::of3(&key.as_str().into(), &start, &number(end).into()));
            }
            let found: Array = settle(self.0.objects.read(request)).await?;
            let slice =
                |stored: glue::Stored| Slice { bytes: stored.bytes(), version: version(&stored) };
            Ok(found
                .iter()
                .map(|item| (!item.is_undefined()).then(|| slice(item.unchecked_into())))
                .collect())
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let names: Array = settle(self.0.objects.list(folder.as_str())).await?;
            Ok(names.iter().filter_map(|name| name.as_string()).collect())
        })
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        Box::pin(async move {
            let (namespace, until) = (wanted.folder.namespace(), number(wanted.until));
            let found: Array =
                settle(self.0.objects.latest(namespace, until, wanted.count)).await?;
            let dated = |at| {
                let key = Key::new(&found.get(at).as_string()?)?;
                let time = found.get(at + 1).as_f64().map(integer);
                Some(Dated::new(key.name_in(&wanted.folder)?, time))
            };
            Ok((0..found.length()).step_by(2).filter_map(dated).collect())
        })
    }

    fn latest_in_namespace<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        self.latest(wanted)
    }

    fn commit(&self, mut commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let strict = commit.durability == Durability::Strict;
            let guard = commit.turn.take().and_then(FairnessLock::into_inner::<Releasing>);
            let lock = guard.and_then(|mut guard| guard.0.take());
            let keys: Vec<_> = commit.writes.iter().map(|write| write.key().as_str()).collect();
            let keys = keys.join("\n");
            let committing = self.0.committer.commit(to_glue(&commit), strict, lock);
            let outcome: glue::Outcome = match JsFuture::from(committing).await {
                Ok(outcome) => outcome.unchecked_into(),
                // Safari's "Connection to Indexed Database server lost".
                Err(failure)
                    if failure.unchecked_ref::<glue::Failure>().name() == "UnknownError" =>
                {
                    return Ok(Outcome::Lost(commit, error(failure)));
                }
                Err(failure) => return Err(error(failure)),
            };
            if let Some(lock) = outcome.lock() {
                return Ok(Outcome::Conflict(Some(FairnessLock::new(Releasing(Some(lock))))));
            }
            self.0.announcer.announce(&keys);
            Ok(Outcome::Applied(outcome.version().as_ref().map(version)))
        })
    }

    /// A fairness lock holds back only the commits that start with the same check, which staging never does.
    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        _: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        self.commit(commit)
    }

    fn set_timeout(&self, timeout: Duration) {
        self.0.database.set_timeout_ms(millis(timeout));
    }

    fn close(&self) {
        self.0.close();
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        Box::pin(async move {
            let taking = tabs::take_lock(&self.lock_name(id));
            // If this future is dropped before it has the lock, the guard still lets that go.
            let guard = Releasing(Some(taking.lock()));
            let is_taken: JsValue = settle(taking.taken()).await?;
            Ok(is_taken.is_truthy().then(|| Guard::new(guard)))
        })
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            // Without locks there is no writer of a draft, and expiry still has to ask.
            let asking = || settle::<JsValue>(tabs::is_locked(&self.lock_name(id)));
            Ok(tabs::has_locks() && asking().await?.is_truthy())
        })
    }

    fn watch<'a>(&'a self, _: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        Box::pin(async { Ok(tabs::watch(&self.0.name, hints)) })
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        wasm_bindgen_futures::spawn_local(operation);
    }

    fn supports(&self, capability: Capability) -> bool {
        capability != Capability::Drafts || tabs::has_locks()
    }

    fn now(&self) -> Timestamp {
        now()
    }

    fn unique(&self) -> u64 {
        integer(glue::unique())
    }
}

/// The time.
pub fn now() -> Timestamp {
    Timestamp::from_millis(integer(Date::now()))
}

fn to_glue(commit: &Commit) -> glue::Commit {
    let request = glue::Commit::new(commit.namespace());
    for (key, version) in &commit.checks {
        let (generation, len) =
            version.map(|version| (number(version.generation), number(version.len))).unzip();
        request.check(key.as_str(), generation, len);
    }
    for write in &commit.writes {
        let time = commit.time_in_any_index(write.key()).map(number);
        match write {
            // A transaction is atomic, so it lands whole.
            Write::Log { key, keep, bytes, .. } => {
                request.log(key.as_str(), number(*keep), bytes[..].into(), time);
            }
            Write::Blob { key, bytes } => request.blob(key.as_str(), bytes[..].into(), time),
            Write::Rename { from, to } => request.rename(from.as_str(), to.as_str(), time),
            Write::Remove(key) => request.remove(key.as_str()),
        }
    }
    request
}

async fn settle<T: JsCast>(call: Promise) -> Result<T> {
    JsFuture::from(call).await.map(JsValue::unchecked_into).map_err(error)
}

fn error(failure: JsValue) -> Error {
    let failure: glue::Failure = failure.unchecked_into();
    let name = failure.name();
    let cause = format!("IndexedDB: {name}: {}", failure.message());
    match name.as_str() {
        "QuotaExceededError" => Error::storage_full(cause),
        "VersionError" => Error::newer_format("the database"),
        "OpenError" => Error::unavailable(failure.message()),
        "BlockedError" => Error::blocked(failure.message()),
        "TimeoutError" => Error::timeout(
            Duration::from_millis(integer(failure.waited_ms())),
            "another tab or worker to end its IndexedDB transaction",
        ),
        _ => Error::io(cause),
    }
}

fn millis(duration: Duration) -> f64 {
    number(duration.as_secs() * 1000 + u64::from(duration.subsec_millis()))
}

fn version(stored: &glue::Stored) -> Version {
    Version { generation: integer(stored.generation()), len: integer(stored.length()) }
}

#[expect(clippy::cast_precision_loss, reason = "only a bound that means \"all\" is above 2^53")]
fn number(value: u64) -> f64 {
    value as f64
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the glue gives integers"
)]
fn integer(value: f64) -> u64 {
    value as u64
}
