//! The handle on a session, and what it remembers.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::fmt;

use spin::Mutex;

use super::layout::SessionKeys;
use super::source::{Attempt, persist};
use super::trim::{CapWatch, Trim};
use super::view::View;
use super::{
    Append, Batch, Document, Import, Read, Receipt, SessionInfo, Store, Tail, Task, Update,
};
use crate::backend::{BoxFuture, Capability, Version};
use crate::log::{Encoder, End};
use crate::{Error, Json, Result, SessionId, Subject, ToJson};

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
    cap_watch: CapWatch,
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
    pub fn append(&self, event: &(impl ToJson + ?Sized)) -> Append {
        Append::new(self, event.to_json().map(|event| [event].into()))
    }

    /// Appends events as a batch, which becomes visible whole or not at all.
    pub fn append_all(&self, events: impl IntoIterator<Item: ToJson>) -> Append {
        Append::new(self, events.into_iter().map(|event| event.to_json()).collect())
    }

    /// Appends one event from its JSON text, which will come back as it is.
    pub fn append_raw(&self, json: &str) -> Append {
        self.append_all_raw([json])
    }

    /// [`append_all`](Self::append_all), from JSON texts.
    pub fn append_all_raw(&self, events: impl IntoIterator<Item: AsRef<str>>) -> Append {
        Append::new(self, events.into_iter().map(|json| Json::from_raw(json.as_ref())).collect())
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

    /// Starts an update, which writes events, info and documents in one commit.
    pub fn update(&self) -> Update {
        Update::new(self, false)
    }

    /// Replaces the whole history with these events, atomically. The numbering goes on, and every
    /// cursor on an old record becomes stale. Info and documents stay, and can change in the same
    /// commit.
    pub fn replace(&self, events: impl IntoIterator<Item: ToJson>) -> Update {
        Update::new(self, true).append_all(events)
    }

    /// Removes the oldest records. [`InfoChange::cap`](crate::InfoChange::cap) does that as they come.
    pub fn trim(&self) -> Trim {
        Trim::new(self)
    }

    /// Reads the session's info, or `None` if there is no such session.
    pub fn info(&self) -> Task<Option<SessionInfo>> {
        self.task(|session| {
            Box::pin(async move {
                session.store().require(Capability::Info)?;
                let view = persist!(session.look().await)?;
                if view.has_damaged_info() {
                    return Err(Error::unreadable(&session.keys().info));
                }
                Ok(view
                    .exists()
                    .then(|| SessionInfo::new(session.id().as_str().into(), Some(&view))))
            })
        })
    }

    /// Reads a document, or `None` if there is none of that name.
    pub fn document(&self, name: &str) -> Task<Option<Document>> {
        let name = alloc::string::String::from(name);
        self.task(|session| {
            Box::pin(async move { Ok(session.load_documents(Some(&name)).await?.pop()) })
        })
    }

    /// Reads every document, in order of name.
    pub fn documents(&self) -> Task<Vec<Document>> {
        self.task(|session| Box::pin(async move { session.load_documents(None).await }))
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
            self.remember(Era(known.deletions), instance, view.head());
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

    /// Remembers the end of a log that `encoder` wrote last, if the backend kept it.
    pub(super) fn remember_written(
        &self,
        era: Era,
        instance: Option<u64>,
        encoder: &Encoder,
        version: Option<Version>,
    ) {
        if let Some(version) = version {
            self.remember(
                era,
                instance,
                End::written(encoder, version.len).map(|end| (version, end)),
            );
        }
    }

    pub(super) fn cap_watch(&self) -> CapWatch {
        self.0.memory.lock().cap_watch
    }

    pub(super) fn set_cap_watch(&self, watch: CapWatch) {
        self.0.memory.lock().cap_watch = watch;
    }

    pub(super) fn forget(&self) {
        let mut memory = self.0.memory.lock();
        *memory = Memory { deletions: memory.deletions + 1, ..Memory::default() };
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
