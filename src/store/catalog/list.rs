//! Listing sessions.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::cmp::Reverse;

use super::describe::{Criteria, Described, Filter, Found};
use crate::backend::{Capability, Dated};
use crate::sort::sorted;
use crate::store::runtime::runnable;
use crate::store::schema::SessionFolder;
use crate::store::session::SessionInfo;
use crate::store::txn::{Store, is_damage, wanted_from_index};
use crate::{Error, Json, Result, Timestamp, ToJson, json};

/// The fewest sessions to read in one call to the backend. Without it, a filter that few sessions pass
/// would cost a call for each.
const SMALLEST_BATCH: usize = 16;

/// One page of the session list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The sessions, most recently active first, then by ID.
    pub items: Vec<SessionInfo>,
    /// What to pass to [`List::after`] for the next page, if the limit left any out.
    pub next: Option<String>,
}

type Rank<'a> = (Reverse<Timestamp>, &'a str);

fn rank(item: &SessionInfo) -> Rank<'_> {
    (Reverse(item.last_active), &item.id)
}

/// Lists the sessions that pass every filter. It reads only the end of each log, and with a
/// [`limit`](Self::limit), only of the sessions that the backend's index puts on or near the page.
///
/// A session whose info is damaged is listed with an error, and passes no filter. So is one whose
/// log can't be read at all, though pages may pass over that one.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct List(pub(super) Box<Query>);

/// A list's options. They are boxed since each chained call moves them, which adds up in the wasm.
#[derive(Debug)]
pub(super) struct Query {
    pub(crate) store: Store,
    limit: usize,
    pub(crate) after: Option<String>,
    criteria: Criteria,
}

impl List {
    pub(crate) fn new(store: Store) -> Self {
        Self(Box::new(Query {
            store,
            limit: usize::MAX,
            after: None,
            criteria: Criteria::default(),
        }))
    }

    /// The listing, for a caller that is itself an operation.
    #[cfg(feature = "sync")]
    pub(crate) fn into_work(self) -> crate::backend::BoxFuture<'static, Result<Listing>> {
        self.into_task().into_work()
    }

    /// Lists at most this many.
    pub fn limit(mut self, sessions: usize) -> Self {
        self.0.limit = sessions;
        self
    }

    /// Goes on from an earlier page's [`Listing::next`].
    pub fn after(mut self, next: impl Into<String>) -> Self {
        self.0.after = Some(next.into());
        self
    }

    /// Only this agent's. Those that name none belong to "".
    pub fn agent(self, agent: impl Into<String>) -> Self {
        self.filter(Filter::Agent(agent.into()))
    }

    /// Only those that this actor owns.
    pub fn actor(self, actor: impl Into<String>) -> Self {
        self.filter(Filter::Actor(actor.into()))
    }

    /// Only this team's.
    pub fn team(self, team: impl Into<String>) -> Self {
        self.filter(Filter::Team(team.into()))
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

    /// Only those that were [last active](SessionInfo::last_active) at or after this time.
    pub fn active_after(self, time: Timestamp) -> Self {
        self.filter(Filter::ActiveAfter(time))
    }

    /// Only those that were last active at or before this time.
    pub fn active_before(self, time: Timestamp) -> Self {
        self.filter(Filter::ActiveBefore(time))
    }

    /// Only the forks of the session with this ID.
    pub fn parent(self, id: impl Into<String>) -> Self {
        self.filter(Filter::Parent(id.into()))
    }

    /// Only those whose [`custom`](SessionInfo::custom) has this value under this name. The order of an
    /// object's members doesn't matter. JSON's `null` takes those that have no such member.
    pub fn custom(self, name: impl Into<String>, value: &(impl ToJson + ?Sized)) -> Self {
        match value.to_json() {
            Ok(value) => self.filter(Filter::Custom(name.into(), value.text)),
            Err(error) => self.refuse(error),
        }
    }

    /// [`custom`](Self::custom), for each member of an object.
    pub fn custom_members(self, object: &Json) -> Self {
        if !object.raw().starts_with('{') {
            return self.refuse(Error::invalid_argument("a filter by custom must be an object"));
        }
        json::members(object.raw()).fold(self, |list, member| {
            let name = json::string(member.name).unwrap_or_default();
            list.filter(Filter::Custom(name, member.value.into()))
        })
    }

    /// Only those that have this document, which comes along in [`SessionInfo::document`].
    pub fn with_document(mut self, name: impl Into<String>) -> Self {
        self.0.criteria.document = Some(name.into());
        self
    }

    fn refuse(mut self, error: Error) -> Self {
        self.0.criteria.refusal = Some(error);
        self
    }

    fn filter(mut self, filter: Filter) -> Self {
        self.0.criteria.filters.push(filter);
        self
    }
}

impl Query {
    pub(crate) async fn run(&self) -> Result<Listing> {
        self.page(&self.survey().await?).await
    }

    /// Reads sessions in the order of the backend's index, until no unread one could be on the page. It gives
    /// those that meet the criteria: the page, the one after it, and perhaps more.
    pub(crate) async fn survey(&self) -> Result<Vec<Found>> {
        self.store.require(Capability::Listing)?;
        self.criteria.refusal.clone().map_or(Ok(()), Err)?;
        let (since, until) = self.criteria.activity_bounds();
        let (label, has_summaries) =
            (self.criteria.label(), self.store.backend.keeps_summary_text());
        let wants_all = self.limit == usize::MAX && (since, until) == (0, u64::MAX);
        if wants_all && label.is_none() && !has_summaries {
            return self.describe(self.store.session_folders().await?).await;
        }
        let after = self.after.as_deref().map(parse_page_token).transpose()?;
        let until = after.map_or(until, |(Reverse(time), _)| time.as_millis().min(until));
        // A session has two entries, though an index with summaries mostly keeps one. The spare entries then
        // cover a few sessions that tie for the last place.
        let sessions = self.limit.saturating_add(2);
        let spare = if has_summaries { sessions / 16 } else { sessions };
        let mut wanted = wanted_from_index(until, sessions.saturating_add(spare));
        let (mut found, mut seen) = (Vec::new(), Seen::default());
        loop {
            let entries = self.store.latest(&wanted, label).await?;
            let entries = sorted(entries, |a, b| a.time.map(Reverse).cmp(&b.time.map(Reverse)));
            seen = seen.with(&entries);
            let (undated, dated) = entries.split_at(entries.partition_point(|e| e.time.is_none()));
            found.extend(self.describe_undated(undated, &mut seen).await?);

            let dated = &dated[..dated.partition_point(|entry| entry.time >= Some(since))];
            let mut unread = dated;
            let is_all = dated.len() < wanted.count;
            loop {
                // No unread session was active after this time, so a found one that was is sure of its place.
                let bound = unread.first().or(dated.last().filter(|_| !is_all));
                let Some(bound) = bound.and_then(|entry| entry.time) else { return Ok(found) };
                let is_certain = |(item, _): &&Found| {
                    item.last_active.as_millis() > bound
                        && after.is_none_or(|after| rank(item) > after)
                };
                let Some(missing) = self.limit.checked_sub(found.iter().filter(is_certain).count())
                else {
                    return Ok(found);
                };
                if unread.is_empty() {
                    break;
                }
                let count = missing.saturating_add(1).max(SMALLEST_BATCH);
                let folders = self.take_next(count, &mut unread, &mut seen, &mut found);
                found.extend(self.describe(folders).await?);
            }
            wanted.count = wanted.count.saturating_mul(4);
        }
    }

    /// Takes `count` sessions off `unread`. Those that their summaries describe go to `found`, and it gives the rest.
    fn take_next(
        &self,
        mut count: usize,
        unread: &mut &[Dated],
        seen: &mut Seen,
        found: &mut Vec<Found>,
    ) -> Vec<SessionFolder> {
        let mut folders = Vec::new();
        while count > 0
            && let Some(entry) = unread.split_off_first()
        {
            let Some(folder) = seen.take_folder(entry) else { continue };
            match self.criteria.view_of(&self.store, &folder, entry) {
                Some(view) => {
                    found.extend(self.criteria.item_of(&folder, &view).map(|item| (item, folder)));
                }
                None => folders.push(folder),
            }
            count -= 1;
        }
        folders
    }

    /// Describes the sessions whose times the backend doesn't know, and tells it those.
    async fn describe_undated(&self, undated: &[Dated], seen: &mut Seen) -> Result<Vec<Found>> {
        let fresh =
            undated.iter().filter_map(|entry| Some((seen.take_folder(entry)?, entry.token)));
        let (folders, tokens): (Vec<_>, Vec<_>) = fresh.unzip();
        let described = self.criteria.describe(&self.store, folders).await?;
        if !self.store.read_only {
            let times = tokens.iter().zip(&described);
            let times = times.filter_map(|(&token, one)| Some((token?, one.time?.as_millis())));
            self.store.backend.note_times(times.collect());
        }
        Ok(described.into_iter().filter_map(Described::into_found).collect())
    }

    pub(crate) async fn describe(&self, folders: Vec<SessionFolder>) -> Result<Vec<Found>> {
        let described = self.criteria.describe(&self.store, folders).await?;
        Ok(described.into_iter().filter_map(Described::into_found).collect())
    }

    pub(crate) async fn page(&self, found: &[Found]) -> Result<Listing> {
        let after = self.after.as_deref().map(parse_page_token).transpose()?;
        let found = sorted(found.iter().collect(), |(a, _), (b, _)| rank(a).cmp(&rank(b)));
        let passed =
            found.partition_point(|(item, _)| after.is_some_and(|after| rank(item) <= after));

        let (page, rest) = found[passed..].split_at(self.limit.min(found.len() - passed));
        let last = page.last().filter(|_| !rest.is_empty());
        let next = last.map(|(last, _)| format!("{}_{}", last.last_active, last.id));

        // Documents may be large, so they are read for this page only.
        let mut items = Vec::new();
        for (item, folder) in page {
            let mut item = SessionInfo::clone(item);
            if let Some(name) = &self.criteria.document {
                match self.store.read_document(&folder.keys.document(name)).await {
                    Ok(None) => continue,
                    Ok(Some((_, document))) => item.document = Some(document),
                    Err(error) if is_damage(&error) => item.error = Some(error),
                    Err(error) => return Err(error),
                }
            }
            items.push(item);
        }
        Ok(Listing { items, next })
    }
}

runnable!(List => Listing, |list| list.0.store.clone().task(|_| async move { list.0.run().await }));

/// The names that the index has given, in order, and whether a survey has read each. The index may give a name
/// twice. A `BTreeSet` would add 1 kB to the gzipped wasm.
#[derive(Default)]
struct Seen(Vec<(String, bool)>);

impl Seen {
    fn with(mut self, entries: &[Dated]) -> Self {
        for entry in entries {
            self.0.push((entry.name.clone(), false));
        }
        Self(sorted(self.0, |a, b| a.0.cmp(&b.0)))
    }

    /// The entry's folder, unless it was asked for before.
    fn take_folder(&mut self, entry: &Dated) -> Option<SessionFolder> {
        let first = self.0.partition_point(|(name, _)| *name < entry.name);
        let was_read = core::mem::replace(&mut self.0.get_mut(first)?.1, true);
        (!was_read).then(|| SessionFolder::named(entry.name.clone()))?
    }
}

fn parse_page_token(token: &str) -> Result<Rank<'_>> {
    token
        .split_once('_')
        .and_then(|(time, id)| Some((Reverse(Timestamp::parse(time)?), id)))
        .ok_or_else(|| Error::invalid_argument("a list goes on from an earlier page's `next`"))
}
