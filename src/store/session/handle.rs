//! The handle on a session, and what it remembers between operations.

use alloc::{boxed::Box, sync::Arc};
use core::fmt;

use spin::Mutex;

use super::retry_keys::RetryKeys;
use crate::backend::{BoxFuture, Version};
use crate::log::{Encoder, End};
use crate::store::history::store_on_branch;
use crate::store::runtime::{Feed, FeedSender, Task, Work};
use crate::store::schema::{Info, SessionKeys};
use crate::store::txn::{Attempt, FIRST_READ_BYTES, StagingArea, Store, Txn, View};
use crate::{Cursor, Error, Result, SessionId, Timestamp};

/// A handle on one session. Clones are cheap, and count as the same handle.
///
/// Any number of handles, in any process or tab, may write to a session at once. A handle that has
/// seen the session fails with `Deleted` once someone else removes it, so that a late append can't
/// bring it back.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    id: SessionId,
    area: Arc<StagingArea>,
    known: Mutex<Known>,
    retry_keys: Mutex<RetryKeys>,
}

/// What a handle has learnt from earlier operations.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// How often this handle has deleted the session.
    deletions: u64,
    has_seen_it: bool,
    pub(super) instance: Option<u64>,
    /// The log's version and end. An append that relies on these reads nothing, and its commit checks them.
    pub(super) log_end: Option<(Version, End)>,
    pub(super) cap: CapSchedule,
}

/// When a handle must next compare the log with the session's cap.
#[derive(Clone, Copy, Default)]
pub(super) struct CapSchedule {
    /// The last `seq`, and the time, when the handle last read the cap.
    pub(super) last_read: (u64, Timestamp),
    /// The `seq` at which that cap calls for a trim.
    pub(super) trim_at: u64,
    /// No trim is tried before this `seq`, because the last one found a single turn that exceeds the cap.
    pub(super) not_before: u64,
}

impl Session {
    pub(crate) fn new(store: &Store, id: &str) -> Result<Self> {
        Ok(Self::with(store, SessionId::new(id)?, Mutex::default()))
    }

    fn with(store: &Store, id: SessionId, known: Mutex<Known>) -> Self {
        let keys = SessionKeys::in_folder(&id.folder_name()).expect("a folder name is a valid key");
        let area = StagingArea::new(store.clone(), keys);
        Self(Arc::new(Shared { id, area, known, retry_keys: Mutex::default() }))
    }

    /// A separate handle that has seen what this one has. It fails with `Deleted` if this one deletes
    /// the session, as followers and drafts must.
    pub(super) fn detached(&self) -> Self {
        Self::with(self.store(), self.id().clone(), Mutex::new(self.known()))
    }

    /// A handle for reading, on which the log is the history that ends in `branch`.
    #[doc(hidden)]
    #[must_use]
    pub fn on_branch(&self, branch: Cursor) -> Self {
        let known = Known { log_end: None, ..self.known() };
        Self::with(
            &store_on_branch(self.staging_area(), branch),
            self.id().clone(),
            Mutex::new(known),
        )
    }

    /// The session's ID.
    pub fn id(&self) -> &SessionId {
        &self.0.id
    }

    pub(crate) fn store(&self) -> &Store {
        &self.0.area.store
    }

    pub(crate) fn keys(&self) -> &SessionKeys {
        &self.0.area.keys
    }

    pub(crate) fn staging_area(&self) -> &Arc<StagingArea> {
        &self.0.area
    }

    /// A task whose errors name this session.
    pub(crate) fn task<T: 'static, W: Work<T>>(&self, start: impl FnOnce(Self) -> W) -> Task<T> {
        Task::on(&self.store().backend, self.naming_errors(Box::pin(start(self.clone()))))
    }

    /// A feed whose errors name this session.
    pub(crate) fn feed<T, W: Work<()>>(
        &self,
        start: impl FnOnce(Self, FeedSender<T>) -> W,
    ) -> Feed<T> {
        Feed::new(&self.store().backend, |out| {
            self.naming_errors(Box::pin(start(self.clone(), out)))
        })
    }

    pub(crate) fn naming_errors<T: 'static>(
        &self,
        work: BoxFuture<'static, Result<T>>,
    ) -> BoxFuture<'static, Result<T>> {
        let id = self.id().clone();
        Box::pin(async move { work.await.map_err(|error| error.in_session(&id)) })
    }

    /// Reads the session's present state. It fails with `Deleted` if the session that this handle has
    /// seen is gone.
    pub(crate) fn view(&self) -> impl Future<Output = Attempt<View>> {
        self.view_with_last(FIRST_READ_BYTES)
    }

    /// [`view`](Self::view), for a caller that is not in a transaction.
    pub(crate) async fn current_view(&self) -> Result<View> {
        self.store().txn().run(self, |session, _| Box::pin(session.view())).await
    }

    /// [`view`](Self::view), for a caller that expects to need this many of the log's last bytes.
    pub(super) async fn view_with_last(&self, bytes: u64) -> Attempt<View> {
        let known = self.known();
        let view = View::of(self.store(), self.keys(), bytes, known.log_end).await?;
        let instance = view.info.as_ref().map(|info| info.instance);
        let is_another = known.instance.zip(instance).is_some_and(|(old, new)| old != new);
        // A deletion may come between the reads of the log and the info, so a lost log is enough.
        let lost_log = known.log_end.is_some() && view.log.version.is_none();
        if is_another || lost_log || (known.has_seen_it && !view.exists()) {
            return Err(Error::deleted().into());
        }
        if view.exists() {
            self.remember(&known, instance, view.log_end());
        }
        Ok(view)
    }

    /// Makes the commit of `txn` depend on the session being as `view` saw it.
    pub(crate) fn check_unchanged(&self, view: &View, txn: &mut Txn) {
        txn.check(&self.keys().log, view.log.version).check(&self.keys().info, view.info_version);
    }

    /// The info of a session that must exist and be sound. A log that has none gets a blank one.
    pub(crate) fn sound_info(&self, view: &View) -> Result<Info> {
        if !view.exists() {
            Err(Error::not_found("it"))
        } else if view.has_damaged_info() {
            Err(Error::unreadable(&self.keys().info))
        } else {
            Ok(self.info_or_blank(view))
        }
    }

    pub(crate) fn info_or_blank(&self, view: &View) -> Info {
        view.info.clone().unwrap_or_else(|| Info::new(self.id(), 0, view.last_active()))
    }

    pub(super) fn known(&self) -> Known {
        *self.0.known.lock()
    }

    /// Notes what an operation saw. It is ignored if this handle has deleted the session since that
    /// operation took `before`.
    pub(super) fn remember(
        &self,
        before: &Known,
        instance: Option<u64>,
        log_end: Option<(Version, End)>,
    ) {
        let mut known = self.0.known.lock();
        if known.deletions == before.deletions {
            *known = Known {
                has_seen_it: true,
                instance: known.instance.or(instance),
                log_end,
                ..*known
            };
        }
    }

    /// Notes the end of a log that `encoder` wrote last. `version` is `None` if the backend keeps nothing.
    pub(super) fn remember_written(
        &self,
        before: &Known,
        instance: Option<u64>,
        encoder: &Encoder,
        version: Option<Version>,
    ) {
        if let Some(version) = version {
            self.remember(
                before,
                instance,
                End::written(encoder, version.len).map(|end| (version, end)),
            );
        }
    }

    pub(super) fn set_cap_schedule(&self, cap: CapSchedule) {
        self.0.known.lock().cap = cap;
    }

    /// Forgets the session, which this handle has deleted.
    pub(super) fn forget(&self) {
        let mut known = self.0.known.lock();
        *known = Known { deletions: known.deletions + 1, ..Known::default() };
    }

    /// Moves the cached retry keys out of their mutex, so that it isn't held across an await.
    pub(super) fn take_retry_keys(&self) -> RetryKeys {
        core::mem::take(&mut self.0.retry_keys.lock())
    }

    pub(super) fn put_back_retry_keys(&self, keys: RetryKeys) {
        *self.0.retry_keys.lock() = keys;
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.id().as_str()).finish()
    }
}
