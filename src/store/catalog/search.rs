//! Searching titles and events.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::list::List;
use crate::json::Phrase;
use crate::store::history::Tree;
use crate::store::runtime::{Feed, FeedSender};
use crate::store::session::{Pager, Read, Session, branches, info};
use crate::store::txn::{Attempt, Store};
use crate::{Cursor, Error, Result};

/// A title or an event that holds the text searched for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The session's ID.
    pub session: String,
    /// The event's record, or `None` for the title.
    pub cursor: Option<Cursor>,
    /// A branch that has the record, if that is not live.
    pub branch: Option<Cursor>,
    /// The first match in it, with up to 40 characters on each side, and `…` where there were more.
    pub snippet: String,
}

impl List {
    /// Finds `text` in the listed sessions' titles and in their events' string values, ignoring case.
    /// Hits come in the order of the list and then of the log, at most one for each record. The list's
    /// [`limit`](Self::limit) counts sessions; to have fewer hits, stop asking.
    ///
    /// It reads every log, in bounded memory. Damage hides no other hit: the feed goes on
    /// past it, and ends with the first damage as its error.
    pub fn search(self, text: &str) -> Feed<Hit> {
        self.search_in(text, false)
    }

    /// [`search`](Self::search), in the branches too. A session's hits there come after those in its log.
    pub fn search_with_branches(self, text: &str) -> Feed<Hit> {
        self.search_in(text, true)
    }

    fn search_in(self, text: &str, has_branches: bool) -> Feed<Hit> {
        let phrase = Phrase::new(text);
        self.0.store.clone().feed(|store, out| async move {
            let mut search = Search { phrase: phrase?, has_branches, out, first_error: None };
            for item in self.0.run().await?.items {
                search.first_error = search.first_error.or(item.error);
                search.session(&store, &item.id, item.title).await?;
            }
            search.first_error.map_or(Ok(()), Err)
        })
    }
}

pub(crate) fn in_session(session: &Session, text: &str, has_branches: bool) -> Feed<Hit> {
    let phrase = Phrase::new(text);
    session.feed(|session, out| async move {
        let mut search = Search { phrase: phrase?, has_branches, out, first_error: None };
        let title = info::load(session.clone()).await?.and_then(|info| info.title);
        search.session(session.store(), session.id().as_str(), title).await?;
        search.first_error.map_or(Ok(()), Err)
    })
}

struct Search {
    phrase: Phrase,
    has_branches: bool,
    out: FeedSender<Hit>,
    first_error: Option<Error>,
}

impl Search {
    async fn session(&mut self, store: &Store, id: &str, title: Option<String>) -> Result<()> {
        // A name that is no ID is that of a damaged session, which the list has reported.
        let Ok(session) = Session::new(store, id) else { return Ok(()) };
        if let Some(snippet) = title.and_then(|title| self.phrase.find_in_text(&title)) {
            self.out.send(Hit { session: id.into(), cursor: None, branch: None, snippet }).await;
        }
        let mut result = self.records(&session, Read::new(&session), None).await;
        if self.has_branches && result.is_ok() {
            result = self.branches(&session).await;
        }
        if let Some(error) = result.err().filter(|error| !matches!(error, Error::Deleted { .. })) {
            self.first_error.get_or_insert(error.in_session(session.id()));
        }
        Ok(())
    }

    async fn branches(&mut self, session: &Session) -> Result<()> {
        let mut txn = session.store().txn();
        for (branch, after) in txn.run(session, |session, _| Box::pin(own_records(session))).await?
        {
            let read = Read::new(session).branch(branch).after(after.unchecked_start());
            match self.records(session, read, Some(branch)).await {
                // The branch has been removed or trimmed since it was listed.
                Err(Error::NotFound { .. } | Error::Trimmed { .. }) => {}
                result => result?,
            }
        }
        Ok(())
    }

    async fn records(
        &mut self,
        session: &Session,
        read: Read,
        branch: Option<Cursor>,
    ) -> Result<()> {
        let mut pager = Pager::new(read.salvage());
        while let Some(page) = pager.next().await? {
            if let Some(&damage) = page.damage.first() {
                self.first_error.get_or_insert(Error::from(damage).in_session(session.id()));
            }
            for record in &page.records {
                if let Some(snippet) = self.phrase.find_in_values(record.raw()) {
                    let (session, cursor) = (session.id().as_str().into(), Some(record.cursor));
                    self.out.send(Hit { session, cursor, branch, snippet }).await;
                }
            }
        }
        Ok(())
    }
}

/// Each branch, with the cursor after which it has only records that neither the log nor an earlier branch has.
async fn own_records(session: &Session) -> Attempt<Vec<(Cursor, Cursor)>> {
    let view = session.view().await?;
    let (tree, mut seen) = (Tree::load_whole(session.staging_area(), &view).await?, Vec::new());
    let own_start = |tip| {
        let mut path = tree.side_path(tip);
        path.retain(|segment| !seen.contains(segment));
        seen.extend(&path);
        Some((tip, path.last()?.after))
    };
    let all = tree.branch_tips().into_iter().filter_map(own_start).collect();
    branches::check_is_still(session, &view).await.map(|()| all)
}
