//! Reading what the list says of some sessions, a batch of them at a time.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::info::Info;
use super::survey::{Folder, is_of_one_session};
use super::txn::{Interrupt, transact};
use super::view::View;
use super::{SessionInfo, Store, WHOLE_VALUE};
use crate::backend::{Slice, Span};
use crate::log::FIRST_READ;
use crate::{Error, Result, Timestamp, json};

/// How many sessions share one call to the backend.
const BATCH: usize = 64;

/// Boxed, so that it is cheap to move.
pub(super) type Found = (Box<SessionInfo>, Folder);

#[derive(Debug)]
pub(super) enum Filter {
    Field(&'static str, String),
    Tag(String),
    CreatedAfter(Timestamp),
    CreatedBefore(Timestamp),
}

impl Filter {
    fn passes(&self, info: &Info) -> bool {
        match self {
            Self::Field(name, wanted) => match json::get_string(&info.text, name) {
                Some(found) => found == *wanted,
                // As in an erasure, no agent is the one named "".
                None => *name == "agent" && wanted.is_empty(),
            },
            Self::Tag(wanted) => info.strings("tags").any(|tag| tag == *wanted),
            Self::CreatedAfter(time) => {
                info.time("created").is_some_and(|created| created >= *time)
            }
            Self::CreatedBefore(time) => {
                info.time("created").is_some_and(|created| created <= *time)
            }
        }
    }
}

/// What a session must have to be listed.
#[derive(Debug, Default)]
pub(super) struct Criteria {
    pub(super) filters: Vec<Filter>,
    pub(super) document: Option<String>,
}

/// A folder, as it was read.
pub(super) struct Described {
    pub(super) folder: Folder,
    /// `None` if there is no such session, or it doesn't meet the criteria.
    pub(super) item: Option<Box<SessionInfo>>,
    /// When it was last active, if it could be read.
    pub(super) time: Option<Timestamp>,
}

impl Store {
    /// Describes each folder, in order.
    pub(super) async fn describe(
        &self,
        folders: Vec<Folder>,
        criteria: &Criteria,
    ) -> Result<Vec<Described>> {
        let mut all: Vec<_> = folders
            .into_iter()
            .map(|folder| Described { folder, item: None, time: None })
            .collect();
        for batch in all.chunks_mut(BATCH) {
            if self.describe_batch(batch, criteria).await?.is_none() {
                continue;
            }
            // One of them may be to blame, and must hide no other.
            for one in batch.chunks_mut(1) {
                if let Some(error) = self.describe_batch(one, criteria).await?
                    && criteria.filters.is_empty()
                {
                    let blank = SessionInfo::new(one[0].folder.name.clone(), None);
                    one[0].item = Some(Box::new(SessionInfo { error: Some(error), ..blank }));
                }
            }
        }
        Ok(all)
    }

    /// Gives any error that one of the sessions may have caused, and fails if the backend has.
    async fn describe_batch(
        &self,
        batch: &mut [Described],
        criteria: &Criteria,
    ) -> Result<Option<Error>> {
        match self.try_describe(batch, criteria).await {
            Err(error) if is_of_one_session(&error) || matches!(error, Error::Io { .. }) => {
                Ok(Some(error))
            }
            result => result.map(|()| None),
        }
    }

    async fn try_describe(&self, batch: &mut [Described], criteria: &Criteria) -> Result<()> {
        let document =
            |one: &Described| Some(one.folder.keys.document(criteria.document.as_ref()?));
        let documents: Vec<_> = batch.iter().filter_map(document).collect();
        let mut reads = Vec::new();
        for (index, Described { folder, .. }) in batch.iter().enumerate() {
            reads.push((&folder.keys.log, Span::Last(FIRST_READ)));
            reads.push((&folder.keys.info, WHOLE_VALUE));
            reads.extend(documents.get(index).map(|key| (key, Span::Last(0))));
        }
        let mut slices = self.read_all(&reads).await?.into_iter();
        let mut next = || -> Option<Slice> { slices.next().flatten() };

        for Described { folder, item, time } in batch {
            let view = match View::of_slices(self, &folder.keys, [next(), next()], None).await {
                Err(Interrupt::Changed) => {
                    transact!(self, View::of(self, &folder.keys, FIRST_READ, None).await)?
                }
                Err(Interrupt::Failed(error)) => return Err(error),
                Ok(view) => view,
            };
            let has_document = criteria.document.is_none() || next().is_some();
            let passes =
                |filter: &Filter| view.info.as_ref().is_some_and(|info| filter.passes(info));
            *time = Some(view.last_active());
            if view.exists() && has_document && criteria.filters.iter().all(passes) {
                let id = folder.id(view.info.as_ref());
                let is_damaged = id.is_none() || view.has_damaged_info();
                *item = Some(Box::new(SessionInfo {
                    error: is_damaged.then(|| Error::unreadable(&folder.keys.info)),
                    ..SessionInfo::new(id.unwrap_or_else(|| folder.name.clone()), Some(&view))
                }));
            }
        }
        Ok(())
    }
}

impl Described {
    pub(super) fn into_found(self) -> Option<Found> {
        Some((self.item?, self.folder))
    }
}
