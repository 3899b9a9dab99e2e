//! The handle on a session, and what it remembers.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::fmt;

use serde::Serialize;
use spin::Mutex;

use super::info::Info;
use super::layout::SessionKeys;
use super::source::{Attempt, Source};
use super::{Append, Batch, Import, Read, Receipt, Store, Tail, Task};
use crate::backend::{BoxFuture, Commit, Span, Version, Write};
use crate::log::{End, Recovery};
use crate::{Error, Event, Result, SessionId, Subject, Timestamp};

/// How much of its end is read on first looking at a log. A usual tail needs no second read.
const FIRST_LOOK_BYTES: u64 = 32 << 10;

/// A handle on one session. Clones are cheap, and count as the same handle.
///
/// Any number of handles, in any process or tab, may write to a session at once. A handle that has
/// seen the session fails with `Deleted` once someone else removes it, so that a late append can't
/// bring it back.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    store: Store,
    id: SessionId,
    keys: SessionKeys,
    memory: Mutex<Memory>,
}

/// What a handle knows from earlier operations.
#[derive(Clone, Copy, Default)]
struct Memory {
    /// How often this handle has deleted the session. It keeps an operation that was under way at
    /// the time from remembering what is gone.
    deletions: u64,
    has_seen: bool,
    instance: Option<u64>,
    head: Option<(Version, End)>,
}

/// A session as it was just now.
pub(super) struct View {
    pub(super) log: Source,
    pub(super) end: End,
    pub(super) info_version: Option<Version>,
    /// `None` if it is absent or damaged. The log can be read and written without it.
    pub(super) info: Option<Info>,
}

impl View {
    pub(super) async fn of(
        store: &Store,
        keys: &SessionKeys,
        known: Option<(Version, End)>,
    ) -> Attempt<Self> {
        // The info is created with the log, so reading it second never misses it.
        let reads = [(&keys.log, Span::Last(FIRST_LOOK_BYTES)), (&keys.info, Span::ALL)];
        let [last, info] = store.read(reads).await?;
        let mut log = Source::new(store, &keys.log, last);
        let end = match known {
            Some((version, end)) if log.version == Some(version) => end,
            _ => log.search(Recovery::new(log.len())).await?,
        };
        let info_version = info.as_ref().map(|info| info.version);
        Ok(Self { log, end, info_version, info: info.and_then(|info| Info::parse(&info.bytes)) })
    }

    pub(super) fn exists(&self) -> bool {
        self.log.version.is_some() || self.info_version.is_some()
    }
}

impl Session {
    pub(super) fn new(store: Store, id: SessionId) -> Self {
        let keys = SessionKeys::in_folder(&id.folder_name()).expect("a folder name is a valid key");
        Self(Arc::new(Shared { store, id, keys, memory: Mutex::default() }))
    }

    /// The session's ID.
    pub fn id(&self) -> &SessionId {
        &self.0.id
    }

    /// Appends one event, creating the session if need be.
    pub fn append<T: Serialize + ?Sized>(&self, event: &T) -> Append {
        self.append_all([event])
    }

    /// Appends events as a batch, which becomes visible whole or not at all.
    pub fn append_all(&self, events: impl IntoIterator<Item: Serialize>) -> Append {
        Append::new(self, events.into_iter().map(|event| Event::new(&event)).collect())
    }

    /// Appends one event from its JSON text, which will come back as it is.
    pub fn append_raw(&self, json: &str) -> Append {
        self.append_all_raw([json])
    }

    /// [`append_all`](Self::append_all), from JSON texts.
    pub fn append_all_raw(&self, events: impl IntoIterator<Item: AsRef<str>>) -> Append {
        Append::new(self, events.into_iter().map(|json| Event::from_raw(json.as_ref())).collect())
    }

    /// Appends several batches in order, for the cost of one commit.
    ///
    /// They stay separate appends: each has its own result, one whose `expect` fails doesn't stop
    /// the others, and a crash may keep some and not the rest.
    pub fn append_each(&self, batches: Vec<Batch>) -> Task<Vec<Result<Receipt>>> {
        self.task(|session| Box::pin(async move { session.write(&batches).await }))
    }

    /// Reads records, oldest first: all of them, unless options say otherwise.
    pub fn read(&self) -> Read {
        Read::new(self)
    }

    /// Reads the last records, oldest first: 100 of them, unless options say otherwise.
    pub fn tail(&self) -> Tail {
        Tail::new(self)
    }

    /// Starts filling the session, which must have no records, from a JSON Lines file.
    pub fn import(&self) -> Import {
        Import::new(self)
    }

    /// Removes the session and all that is stored with it, and tells whether there was one. This
    /// handle can then start it anew.
    pub fn delete(&self) -> Task<bool> {
        self.task(|session| Box::pin(async move { session.remove().await }))
    }
}

/// What the operations share.
impl Session {
    pub(super) fn store(&self) -> &Store {
        &self.0.store
    }

    pub(super) fn keys(&self) -> &SessionKeys {
        &self.0.keys
    }

    /// An operation whose errors name this session.
    pub(super) fn task<T: 'static>(
        &self,
        start: impl FnOnce(Self) -> BoxFuture<'static, Result<T>>,
    ) -> Task<T> {
        let (work, id) = (start(self.clone()), self.id().clone());
        let named = async move { work.await.map_err(|error| error.in_session(&id)) };
        Task::on(self.store().backend.clone(), Box::pin(named))
    }

    /// Reads the session's present state, and fails if it is not the session this handle has seen.
    pub(super) async fn look(&self) -> Attempt<View> {
        let known = *self.0.memory.lock();
        let view = View::of(self.store(), self.keys(), known.head).await?;
        let instance = view.info.as_ref().map(|info| info.instance);
        let is_another = known.instance.zip(instance).is_some_and(|(old, new)| old != new);
        // The two reads may straddle a deletion, so the log's absence counts by itself.
        let lost_log = known.head.is_some() && view.log.version.is_none();
        if is_another || lost_log || (known.has_seen && !view.exists()) {
            return Err(Error::Deleted { subject: Subject::NONE }.into());
        }
        if view.exists() {
            let head = view.log.version.map(|version| (version, view.end));
            self.remember(Era(known.deletions), instance, head);
        }
        Ok(view)
    }

    /// The end of the log as this handle last saw it. A commit must check the version.
    pub(super) fn known_head(&self) -> (Era, Option<(Version, End)>) {
        let memory = self.0.memory.lock();
        (Era(memory.deletions), memory.head)
    }

    pub(super) fn remember(&self, era: Era, instance: Option<u64>, head: Option<(Version, End)>) {
        let mut memory = self.0.memory.lock();
        if memory.deletions == era.0 {
            *memory =
                Memory { has_seen: true, instance: memory.instance.or(instance), head, ..*memory };
        }
    }

    pub(super) fn forget(&self) {
        let mut memory = self.0.memory.lock();
        *memory = Memory { deletions: memory.deletions + 1, ..Memory::default() };
    }

    /// A commit that holds only if the session is still as `view` saw it, and that creates its info
    /// if it has none. Also returns the instance that it creates.
    pub(super) async fn commit_on(
        &self,
        view: &View,
        now: Timestamp,
    ) -> Result<(Commit, Option<u64>)> {
        let (store, keys) = (self.store(), self.keys());
        let mut commit = store.new_commit();
        commit.checks.push((keys.log.clone(), view.log.version));
        commit.checks.push((keys.info.clone(), view.info_version));
        if view.info_version.is_some() {
            return Ok((commit, None));
        }
        store.mark(&mut commit).await?;
        let info = Info { id: self.id().clone(), instance: store.backend.unique(), created: now };
        commit.writes.push(Write::Blob { key: keys.info.clone(), bytes: info.to_bytes() });
        Ok((commit, Some(info.instance)))
    }
}

/// The time between two deletions by one handle.
#[derive(Clone, Copy)]
pub(super) struct Era(u64);

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.id().as_str()).finish()
    }
}
