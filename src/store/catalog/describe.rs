//! Reading what the list shows of some sessions, a batch of them at a time.

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::backend::{Dated, Label, Slice, Span};
use crate::id::storage_name;
use crate::log::FIRST_READ;
use crate::store::schema::{SessionFolder, info, summary};
use crate::store::session::SessionInfo;
use crate::store::txn::{Interrupt, Store, View, WHOLE_VALUE, is_damage};
use crate::{Error, Result, Timestamp, json};

/// How many sessions share one call to the backend.
const BATCH: usize = 64;

/// A session that meets the criteria. Its info is boxed, so that it is cheap to move.
pub(crate) type Found = (Box<SessionInfo>, SessionFolder);

#[derive(Debug)]
pub(super) enum Filter {
    Agent(String),
    Actor(String),
    Team(String),
    Tag(String),
    CreatedAfter(Timestamp),
    CreatedBefore(Timestamp),
    ActiveAfter(Timestamp),
    ActiveBefore(Timestamp),
    Parent(String),
    /// A member of `custom`, by its name, and its value as JSON text.
    Custom(String, String),
}

impl Filter {
    fn passes(&self, view: &View) -> bool {
        let Some(info) = &view.info else {
            // A log with no info still has a time of last activity.
            return !view.has_damaged_info() && self.passes_by_time(view.last_active());
        };
        match self {
            Self::Agent(wanted) => info.get(info::AGENT).unwrap_or_default() == *wanted,
            Self::Actor(wanted) => info.get(info::ACTOR).as_ref() == Some(wanted),
            Self::Team(wanted) => info.get(info::TEAM).as_ref() == Some(wanted),
            Self::Tag(wanted) => info.get(info::TAGS).is_some_and(|tags| tags.contains(wanted)),
            Self::CreatedAfter(time) => info.get(info::CREATED).is_some_and(|at| at >= *time),
            Self::CreatedBefore(time) => info.get(info::CREATED).is_some_and(|at| at <= *time),
            Self::ActiveAfter(_) | Self::ActiveBefore(_) => self.passes_by_time(view.last_active()),
            Self::Parent(id) => info.get(info::PARENT).is_some_and(|parent| parent.id == *id),
            Self::Custom(name, wanted) => {
                let custom = info.get(info::CUSTOM);
                let value = custom.as_ref().and_then(|custom| json::get(custom.raw(), name));
                json::is_same(value.unwrap_or("null"), wanted)
            }
        }
    }

    fn passes_by_time(&self, last_active: Timestamp) -> bool {
        match *self {
            Self::ActiveAfter(time) => last_active >= time,
            Self::ActiveBefore(time) => last_active <= time,
            _ => false,
        }
    }
}

/// What a session must have to be listed.
#[derive(Debug, Default)]
pub(crate) struct Criteria {
    pub(crate) filters: Vec<Filter>,
    pub(crate) document: Option<String>,
    /// Why a filter's value was refused.
    pub(crate) refusal: Option<Error>,
}

/// A folder, as it was read.
pub(crate) struct Described {
    pub(crate) folder: SessionFolder,
    /// `None` if there is no such session, or it doesn't meet the criteria.
    pub(crate) item: Option<Box<SessionInfo>>,
    /// When it was last active, if it could be read.
    pub(crate) time: Option<Timestamp>,
}

impl Criteria {
    /// The earliest and the latest time of last activity that can pass, in the index's milliseconds.
    pub(crate) fn activity_bounds(&self) -> (u64, u64) {
        self.filters.iter().fold((0, u64::MAX), |(since, until), filter| match filter {
            Filter::ActiveAfter(time) => (time.as_millis().max(since), until),
            Filter::ActiveBefore(time) => (since, time.as_millis().min(until)),
            _ => (since, until),
        })
    }

    /// A label that every session has which meets the criteria.
    pub(crate) fn label(&self) -> Option<Label> {
        self.filters.iter().find_map(|filter| match filter {
            Filter::Actor(actor) => Some(summary::owned_by(&storage_name(actor))),
            _ => None,
        })
    }

    /// What the index's summary of a session shows of it, if that is all that the criteria need.
    pub(crate) fn view_of(
        &self,
        store: &Store,
        folder: &SessionFolder,
        entry: &Dated,
    ) -> Option<View> {
        let summary = entry.summary.as_ref().filter(|_| self.document.is_none())?;
        View::of_summary(store, &folder.keys, summary)
    }

    /// The session, if it exists and passes the filters.
    pub(crate) fn item_of(&self, folder: &SessionFolder, view: &View) -> Option<Box<SessionInfo>> {
        if !view.exists() || !self.filters.iter().all(|filter| filter.passes(view)) {
            return None;
        }
        let id = folder.id(view.info.as_ref().map(|info| &info.id));
        let is_damaged = id.is_none() || view.has_damaged_info();
        let mut item = Box::new(SessionInfo::new(id.unwrap_or_else(|| folder.name.clone()), view));
        item.error = is_damaged.then(|| Error::unreadable(&folder.keys.info));
        Some(item)
    }

    /// Describes each folder, in order.
    pub(crate) async fn describe(
        &self,
        store: &Store,
        folders: Vec<SessionFolder>,
    ) -> Result<Vec<Described>> {
        let unread = |folder| Described { folder, item: None, time: None };
        let mut all: Vec<_> = folders.into_iter().map(unread).collect();
        for batch in all.chunks_mut(BATCH) {
            if self.describe_batch(store, batch).await?.is_none() {
                continue;
            }
            // One damaged session must not hide the others, so each is read alone.
            for one in batch.chunks_mut(1) {
                if let Some(error) = self.describe_batch(store, one).await?
                    && self.filters.is_empty()
                {
                    let SessionFolder { name, keys, .. } = &one[0].folder;
                    let blank = SessionInfo::new(name.clone(), &View::empty(store, keys));
                    one[0].item = Some(Box::new(SessionInfo { error: Some(error), ..blank }));
                }
            }
        }
        Ok(all)
    }

    /// Returns an error that one session may have caused, and fails with any other.
    async fn describe_batch(
        &self,
        store: &Store,
        batch: &mut [Described],
    ) -> Result<Option<Error>> {
        match self.try_describe(store, batch).await {
            Err(error) if is_damage(&error) || matches!(error, Error::Io { .. }) => Ok(Some(error)),
            result => result.map(|()| None),
        }
    }

    async fn try_describe(&self, store: &Store, batch: &mut [Described]) -> Result<()> {
        let document = |one: &Described| Some(one.folder.keys.document(self.document.as_ref()?));
        let documents: Vec<_> = batch.iter().filter_map(document).collect();
        let mut reads = Vec::new();
        for (index, Described { folder, .. }) in batch.iter().enumerate() {
            reads.push((&folder.keys.log, Span::Last(FIRST_READ)));
            reads.push((&folder.keys.info, WHOLE_VALUE));
            reads.extend(documents.get(index).map(|key| (key, Span::Last(0))));
        }
        let mut slices = store.read_all(&reads).await?.into_iter();
        let mut next = || -> Option<Slice> { slices.next().flatten() };

        for Described { folder, item, time } in batch {
            let view = match View::of_slices(store, &folder.keys, [next(), next()], None).await {
                Err(Interrupt::Changed) => {
                    let mut txn = store.txn();
                    txn.run(&folder.keys, |keys, txn| {
                        Box::pin(View::of(&txn.store, keys, FIRST_READ, None))
                    })
                    .await?
                }
                Err(Interrupt::Failed(error)) => return Err(error),
                Ok(view) => view,
            };
            let has_document = self.document.is_none() || next().is_some();
            *time = Some(view.last_active());
            *item = self.item_of(folder, &view).filter(|_| has_document);
        }
        Ok(())
    }
}

impl Described {
    pub(crate) fn into_found(self) -> Option<Found> {
        Some((self.item?, self.folder))
    }
}
