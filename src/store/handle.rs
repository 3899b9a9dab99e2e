//! What a session's handle remembers, and what its operations share.

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};

use spin::Mutex;

use super::layout::SessionKeys;
use super::retry::RecentKeys;
use super::sweep::Lease;
use super::trim::CapWatch;
use super::txn::{Attempt, transact};
use super::view::{FIRST_LOOK_BYTES, View};
use super::{Session, Store, Task};
use crate::backend::{BoxFuture, Version};
use crate::log::{Encoder, End};
use crate::{Error, Result, SessionId};

pub(super) struct Shared {
    store: Store,
    pub(super) id: SessionId,
    keys: SessionKeys,
    memory: Mutex<Memory>,
    recent_keys: Mutex<RecentKeys>,
    lease: Mutex<Weak<Lease>>,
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
        Self(Arc::new(Shared {
            store,
            id,
            keys,
            memory: Mutex::default(),
            recent_keys: Mutex::default(),
            lease: Mutex::default(),
        }))
    }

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
        Task::on(self.store().backend.clone(), self.naming_errors(start(self.clone())))
    }

    pub(super) fn naming_errors<T: 'static>(
        &self,
        work: BoxFuture<'static, Result<T>>,
    ) -> BoxFuture<'static, Result<T>> {
        let id = self.id().clone();
        Box::pin(async move { work.await.map_err(|error| error.in_session(&id)) })
    }

    /// Another handle that has seen what this one has. It notices if this one deletes the session.
    pub(super) fn detached(&self) -> Self {
        let detached = Self::new(self.store().clone(), self.id().clone());
        *detached.0.memory.lock() = *self.0.memory.lock();
        detached
    }

    pub(super) fn known_instance(&self) -> Option<u64> {
        self.0.memory.lock().instance
    }

    pub(super) fn known_lease(&self) -> Option<Arc<Lease>> {
        self.0.lease.lock().upgrade()
    }

    pub(super) fn remember_lease(&self, lease: &Arc<Lease>) {
        *self.0.lease.lock() = Arc::downgrade(lease);
    }

    /// They are away during a write, so that no lock is held across it.
    pub(super) fn take_keys(&self) -> RecentKeys {
        core::mem::take(&mut self.0.recent_keys.lock())
    }

    pub(super) fn keep_keys(&self, keys: RecentKeys) {
        *self.0.recent_keys.lock() = keys;
    }

    /// Reads the session's present state, and fails if it is not the session this handle has seen.
    pub(super) fn look(&self) -> impl Future<Output = Attempt<View>> {
        self.look_at_last(FIRST_LOOK_BYTES)
    }

    /// [`look`](Self::look), as a transaction of its own.
    pub(super) async fn view(&self) -> Result<View> {
        transact!(self.store(), self.look().await)
    }

    /// [`look`](Self::look), for a caller who expects to want this many of the log's last bytes.
    pub(super) async fn look_at_last(&self, bytes: u64) -> Attempt<View> {
        let known = *self.0.memory.lock();
        let view = View::of(self.store(), self.keys(), bytes, known.head).await?;
        let instance = view.info.as_ref().map(|info| info.instance);
        let is_another = known.instance.zip(instance).is_some_and(|(old, new)| old != new);
        // The two reads may straddle a deletion, so the log's absence counts by itself.
        let lost_log = known.head.is_some() && view.log.version.is_none();
        if is_another || lost_log || (known.has_seen && !view.exists()) {
            return Err(Error::deleted().into());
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
