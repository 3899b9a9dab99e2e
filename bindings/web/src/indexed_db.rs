//! The backend on IndexedDB: it turns the core's calls into the glue's, and failures into errors.

use alloc::{boxed::Box, format, rc::Rc, string::String, vec, vec::Vec};
use core::time::Duration;

use js_sys::{Array, Date, Promise, Uint8Array};
use logkeel_core::backend::{
    Backend, BoxFuture, Commit, Dated, FairnessLock, Guard, Hints, Key, Label, Labelled, Latest,
    Outcome, Slice, Span, Summary, Version, Write,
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
    reader: glue::Reader,
    index: glue::SessionIndex,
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
        let transactions =
            glue::SharedTransactions::new(glue::Transactions::new(&database, glue::Layout::new()));
        let (reader, index) =
            (glue::Reader::new(&transactions), glue::SessionIndex::new(&transactions));
        let committer = glue::Committer::new(&name, &transactions, &index);
        let announcer = Announcer::new(&name);
        Self(Rc::new(Connection { name, database, reader, index, committer, announcer }))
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
            let found: Array = settle(self.0.reader.read(request)).await?;
            Ok(found
                .iter()
                .map(|item| (!item.is_undefined()).then(|| slice(item.unchecked_ref())))
                .collect())
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let names: Array = settle(self.0.reader.list(folder.as_str())).await?;
            Ok(names.iter().filter_map(|name| name.as_string()).collect())
        })
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        let namespace = wanted.folder.namespace().unwrap_or_default();
        Box::pin(entries(self.0.index.latest(namespace, number(wanted.until), wanted.count)))
    }

    fn latest_labelled<'a>(
        &'a self,
        wanted: &'a Labelled,
    ) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        let Latest { folder, until, count, .. } = &wanted.latest;
        let (index, namespace) = (&self.0.index, folder.namespace().unwrap_or_default());
        let query = match wanted.label {
            Label::Owner(owner) => index.owned(namespace, number(owner), number(*until), *count),
            Label::DueBy(time) => index.due(namespace, number(time)),
        };
        Box::pin(async { entries(query).await.map(Some) })
    }

    fn keeps_summary_text(&self) -> bool {
        true
    }

    fn add_summaries(&self, summaries: Vec<(Key, Version, Summary)>) -> BoxFuture<'_, Result<()>> {
        let request = glue::Commit::new();
        for (key, version, summary) in &summaries {
            add_summary(&request, key, summary);
            request.summarise(key.as_str(), number(version.generation), number(version.len));
        }
        let committing = self.0.committer.commit(request, false, None);
        Box::pin(async { settle::<JsValue>(committing).await.map(drop) })
    }

    fn may_hold_strays(&self) -> bool {
        false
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
            if !outcome.is_applied() {
                let lock = outcome.lock().map(|lock| FairnessLock::new(Releasing(Some(lock))));
                return Ok(Outcome::Conflict(lock));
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
    let request = glue::Commit::new();
    for (key, summary) in &commit.summaries {
        add_summary(&request, key, summary);
    }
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

fn add_summary(request: &glue::Commit, key: &Key, Summary { text, owner, due }: &Summary) {
    request.summary(key.as_str(), text, number(*owner), due.map(number));
}

/// What a query of the index gives.
async fn entries(query: Promise) -> Result<Vec<Dated>> {
    let found: Array = settle(query).await?;
    let entry = |at| {
        let mut entry =
            Dated::new(found.get(at).as_string()?, found.get(at + 1).as_f64().map(integer));
        entry.summary = found.get(at + 2).as_string();
        entry.wants_summary = entry.summary.is_none();
        Some(entry)
    };
    Ok((0..found.length()).step_by(3).filter_map(entry).collect())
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

fn slice(stored: &glue::Stored) -> Slice {
    let parts = stored.parts();
    let parts = || parts.iter().map(Uint8Array::unchecked_from_js);
    let (mut bytes, mut at) = (vec![0; parts().map(|part| part.length() as usize).sum()], 0);
    for part in parts() {
        let end = at + part.length() as usize;
        part.copy_to(&mut bytes[at..end]);
        at = end;
    }
    Slice { bytes, version: version(stored) }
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
