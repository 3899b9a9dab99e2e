//! Listing sessions.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::cmp::Reverse;

use super::Store;
use super::layout::{self, SessionKeys};
use super::session::View;
use super::source::persist;
use super::task::{Task, runnable};
use crate::{Cursor, Error, Result, SessionId, Timestamp};

/// One page of the session list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The sessions, most recently active first, then by ID.
    pub items: Vec<SessionSummary>,
    /// What to pass to [`List::after`] for the next page, if the limit left any out.
    pub next: Option<String>,
}

/// A session in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionSummary {
    /// Its ID, or the name of its folder if damage hides the ID.
    pub id: String,
    /// When it was created, if that is known.
    pub created: Option<Timestamp>,
    /// The time of its last record, or else of its creation.
    pub last_active: Timestamp,
    /// The cursor of its last record, whose `seq` is the number of records.
    pub cursor: Cursor,
    /// The size of its log.
    pub bytes: u64,
    /// What kept it from being read in full. The other fields say what could be.
    pub error: Option<Error>,
}

impl SessionSummary {
    fn rank(&self) -> (Reverse<Timestamp>, &str) {
        (Reverse(self.last_active), &self.id)
    }
}

/// Lists sessions. It reads only the end of each log.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct List {
    store: Store,
    limit: usize,
    after: Option<String>,
}

impl List {
    pub(super) fn new(store: Store) -> Self {
        Self { store, limit: usize::MAX, after: None }
    }

    /// Lists at most this many.
    pub fn limit(self, sessions: usize) -> Self {
        Self { limit: sessions, ..self }
    }

    /// Goes on from an earlier page's [`Listing::next`].
    pub fn after(self, next: impl Into<String>) -> Self {
        Self { after: Some(next.into()), ..self }
    }

    fn into_task(self) -> Task<Listing> {
        Task::on(self.store.backend.clone(), Box::pin(self.run()))
    }

    async fn run(self) -> Result<Listing> {
        let after = self.after.as_deref().map(parse_page_token).transpose()?;
        let mut items = Vec::new();
        for folder in self.store.backend.list(&layout::sessions()).await? {
            let summary = self.summarise(folder).await;
            items.extend(summary.filter(|item| after.is_none_or(|after| item.rank() > after)));
        }
        items.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()));
        let has_more = items.len() > self.limit;
        items.truncate(self.limit);
        let last = items.last().filter(|_| has_more);
        Ok(Listing { next: last.map(|item| format!("{}_{}", item.last_active, item.id)), items })
    }

    async fn summarise(&self, folder: String) -> Option<SessionSummary> {
        let keys = SessionKeys::in_folder(&folder)?;
        let is_hashed = folder.contains('~');
        if !is_hashed && SessionId::new(&folder).ok()?.folder_name() != folder {
            return None;
        }
        let mut summary = SessionSummary {
            id: folder,
            created: None,
            last_active: Timestamp::default(),
            cursor: Cursor::START,
            bytes: 0,
            error: None,
        };
        let view = match persist!(View::of(&self.store, &keys, None).await) {
            Ok(view) if view.exists() => view,
            Ok(_) => return None,
            Err(error) => return Some(SessionSummary { error: Some(error), ..summary }),
        };

        // A folder that was copied under another plain name is that session, whatever its info says.
        match &view.info {
            Some(info) if info.id.folder_name() == summary.id => {
                summary.id = info.id.as_str().into();
            }
            Some(_) if !is_hashed => {}
            None if !is_hashed && view.info_version.is_none() => {}
            _ => summary.error = Some(Error::unreadable(&keys.info)),
        }
        summary.created = view.info.map(|info| info.created);
        summary.cursor = view.end.cursor();
        summary.bytes = view.log.len();
        let last_record = (summary.cursor.seq > 0).then(|| view.end.ts());
        summary.last_active = last_record.or(summary.created).unwrap_or_default();
        Some(summary)
    }
}

runnable!(List => Listing);

fn parse_page_token(token: &str) -> Result<(Reverse<Timestamp>, &str)> {
    token
        .split_once('_')
        .and_then(|(time, id)| Some((Reverse(Timestamp::parse(time)?), id)))
        .ok_or_else(|| Error::invalid_argument("a list goes on from an earlier page's `next`"))
}
