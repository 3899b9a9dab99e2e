//! Listing sessions.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::cmp::Reverse;

use super::info::Info;
use super::source::persist;
use super::survey::{Folder, is_of_one_session};
use super::task::{Task, runnable};
use super::view::View;
use super::{SessionInfo, Store};
use crate::backend::Capability;
use crate::{Error, Result, Timestamp, json};

/// One page of the session list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The sessions, most recently active first, then by ID.
    pub items: Vec<SessionInfo>,
    /// What to pass to [`List::after`] for the next page, if the limit left any out.
    pub next: Option<String>,
}

/// Boxed, so that sorting moves little.
pub(super) type Found = (Box<SessionInfo>, Folder);

type Rank<'a> = (Reverse<Timestamp>, &'a str);

fn rank(item: &SessionInfo) -> Rank<'_> {
    (Reverse(item.last_active), &item.id)
}

/// Lists the sessions that pass every filter. It reads only the end of each log.
///
/// A session whose info is damaged is listed with an error, and passes no filter.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct List {
    pub(super) store: Store,
    limit: usize,
    after: Option<String>,
    filters: Vec<Filter>,
    document: Option<String>,
}

#[derive(Debug)]
enum Filter {
    Field(&'static str, String),
    Tag(String),
    CreatedAfter(Timestamp),
    CreatedBefore(Timestamp),
}

impl Filter {
    fn passes(&self, info: &Info) -> bool {
        match self {
            Self::Field(name, wanted) => {
                json::get_string(&info.text, name).as_ref() == Some(wanted)
            }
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

impl List {
    pub(super) fn new(store: Store) -> Self {
        Self { store, limit: usize::MAX, after: None, filters: Vec::new(), document: None }
    }

    /// Lists at most this many.
    pub fn limit(self, sessions: usize) -> Self {
        Self { limit: sessions, ..self }
    }

    /// Goes on from an earlier page's [`Listing::next`].
    pub fn after(self, next: impl Into<String>) -> Self {
        Self { after: Some(next.into()), ..self }
    }

    /// Only this agent's.
    pub fn agent(self, agent: impl Into<String>) -> Self {
        self.filter(Filter::Field("agent", agent.into()))
    }

    /// Only those that this actor owns.
    pub fn actor(self, actor: impl Into<String>) -> Self {
        self.filter(Filter::Field("actor", actor.into()))
    }

    /// Only this team's.
    pub fn team(self, team: impl Into<String>) -> Self {
        self.filter(Filter::Field("team", team.into()))
    }

    /// Only those that have all of these tags.
    pub fn tags(self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        tags.into_iter().fold(self, |list, tag| list.filter(Filter::Tag(tag.into())))
    }

    /// Only those created at or after this time.
    pub fn created_after(self, time: Timestamp) -> Self {
        self.filter(Filter::CreatedAfter(time))
    }

    /// Only those created at or before this time.
    pub fn created_before(self, time: Timestamp) -> Self {
        self.filter(Filter::CreatedBefore(time))
    }

    /// Only those that have this document, which comes along in [`SessionInfo::document`].
    pub fn with_document(self, name: impl Into<String>) -> Self {
        Self { document: Some(name.into()), ..self }
    }

    fn filter(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    fn into_task(self) -> Task<Listing> {
        Task::on(self.store.backend.clone(), Box::pin(async move { self.run().await }))
    }

    pub(super) async fn run(&self) -> Result<Listing> {
        self.page(&mut self.survey().await?).await
    }

    /// Every session that passes the filters.
    pub(super) async fn survey(&self) -> Result<Vec<Found>> {
        self.store.require(Capability::Listing)?;
        let mut found = Vec::new();
        for folder in self.store.folders().await? {
            found.extend(self.describe(folder).await?);
        }
        Ok(found)
    }

    pub(super) async fn page(&self, found: &mut [Found]) -> Result<Listing> {
        let after = self.after.as_deref().map(parse_page_token).transpose()?;
        found.sort_unstable_by(|(a, _), (b, _)| rank(a).cmp(&rank(b)));
        let passed =
            found.partition_point(|(item, _)| after.is_some_and(|after| rank(item) <= after));

        // Documents may be large, so they are read for this page only.
        let mut items: Vec<SessionInfo> = Vec::new();
        for (item, folder) in &found[passed..] {
            let mut item = SessionInfo::clone(item);
            if let Some(name) = &self.document {
                match self.store.read_document(&folder.keys.document(name)).await {
                    Ok(None) => continue,
                    Ok(Some((_, document))) => item.document = Some(document),
                    Err(error) if is_of_one_session(&error) => item.error = Some(error),
                    Err(error) => return Err(error),
                }
            }
            if items.len() == self.limit {
                let next = items.last().map(|last| format!("{}_{}", last.last_active, last.id));
                return Ok(Listing { items, next });
            }
            items.push(item);
        }
        Ok(Listing { items, next: None })
    }

    pub(super) async fn describe(&self, folder: Folder) -> Result<Option<Found>> {
        Ok(self.read_info(&folder).await?.map(|item| (Box::new(item), folder)))
    }

    async fn read_info(&self, folder: &Folder) -> Result<Option<SessionInfo>> {
        if !self.filters.is_empty() {
            match self.store.read_info(&folder.keys).await {
                Ok(Some((_, info))) if self.filters.iter().all(|filter| filter.passes(&info)) => {}
                Err(error) if !is_of_one_session(&error) => return Err(error),
                _ => return Ok(None),
            }
        }
        let view = match persist!(View::of(&self.store, &folder.keys, None).await) {
            Ok(view) if view.exists() => view,
            Ok(_) => return Ok(None),
            Err(error) => {
                return Ok(Some(SessionInfo {
                    error: Some(error),
                    ..SessionInfo::new(folder.name.clone(), None)
                }));
            }
        };
        let id = folder.id(view.info.as_ref());
        let error =
            (id.is_none() || view.has_damaged_info()).then(|| Error::unreadable(&folder.keys.info));
        Ok(Some(SessionInfo {
            error,
            ..SessionInfo::new(id.unwrap_or_else(|| folder.name.clone()), Some(&view))
        }))
    }
}

runnable!(List => Listing);

fn parse_page_token(token: &str) -> Result<Rank<'_>> {
    token
        .split_once('_')
        .and_then(|(time, id)| Some((Reverse(Timestamp::parse(time)?), id)))
        .ok_or_else(|| Error::invalid_argument("a list goes on from an earlier page's `next`"))
}
