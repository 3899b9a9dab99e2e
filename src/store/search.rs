//! Searching titles and events.

use alloc::{boxed::Box, string::String};

use super::feed::Outlet;
use super::read::Pager;
use super::{Feed, List, Session, Store};
use crate::json::Phrase;
use crate::{Cursor, Error, Result};

/// A title or an event that holds the text searched for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The session's ID.
    pub session: String,
    /// The event's record, or `None` for the title.
    pub cursor: Option<Cursor>,
    /// The first match in it, with up to 40 characters on each side, and `…` where there were more.
    pub snippet: String,
}

impl List {
    /// Finds `text` in the listed sessions' titles and in their events' string values, ignoring case.
    /// Hits come in the order of the list and then of the log, at most one for each record. The list's
    /// [`limit`](Self::limit) counts sessions; to have fewer hits, stop asking.
    ///
    /// It reads every log, in bounded memory. Damage hides no other hit: the first that it passed
    /// over is the error that ends the feed.
    pub fn search(self, text: &str) -> Feed<Hit> {
        let (store, phrase) = (self.store.clone(), Phrase::new(text));
        store.clone().feed(|out| {
            Box::pin(async move {
                let mut search = Search { phrase: phrase?, out, passed_over: None };
                for item in self.run().await?.items {
                    search.passed_over = search.passed_over.or(item.error);
                    search.session(&store, &item.id, item.title).await?;
                }
                search.passed_over.map_or(Ok(()), Err)
            })
        })
    }
}

impl Session {
    /// [Searches](List::search) this session alone.
    pub fn search(&self, text: &str) -> Feed<Hit> {
        let (session, phrase) = (self.clone(), Phrase::new(text));
        self.feed(|out| {
            Box::pin(async move {
                let mut search = Search { phrase: phrase?, out, passed_over: None };
                let title = session.info().into_work().await?.and_then(|info| info.title);
                search.session(session.store(), session.id().as_str(), title).await?;
                search.passed_over.map_or(Ok(()), Err)
            })
        })
    }
}

struct Search {
    phrase: Phrase,
    out: Outlet<Hit>,
    passed_over: Option<Error>,
}

impl Search {
    async fn session(&mut self, store: &Store, id: &str, title: Option<String>) -> Result<()> {
        // A name that is no ID is that of a damaged session, which the list has reported.
        let Ok(session) = store.session(id) else { return Ok(()) };
        let hit = |cursor, snippet| Hit { session: id.into(), cursor, snippet };
        if let Some(snippet) = title.and_then(|title| self.phrase.find_in_text(&title)) {
            self.out.send(hit(None, snippet)).await;
        }
        let mut pager = Pager::new(session.read().salvage());
        loop {
            let page = match pager.next().await {
                Ok(Some(page)) => page,
                Ok(None) | Err(Error::Deleted { .. }) => return Ok(()),
                Err(error) => {
                    self.passed_over.get_or_insert(error.in_session(session.id()));
                    return Ok(());
                }
            };
            if let Some(&damage) = page.damage.first() {
                self.passed_over.get_or_insert(Error::from(damage).in_session(session.id()));
            }
            for record in &page.records {
                if let Some(snippet) = self.phrase.find_in_values(record.raw()) {
                    self.out.send(hit(Some(record.cursor), snippet)).await;
                }
            }
        }
    }
}
