//! Searching titles and events.

use alloc::string::String;

use super::list::List;
use crate::json::Phrase;
use crate::store::runtime::{Feed, FeedSender};
use crate::store::session::{Pager, Read, Session, info};
use crate::store::txn::Store;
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
    /// It reads every log, in bounded memory. Damage hides no other hit: the feed goes on
    /// past it, and ends with the first damage as its error.
    pub fn search(self, text: &str) -> Feed<Hit> {
        let phrase = Phrase::new(text);
        self.0.store.clone().feed(|store, out| async move {
            let mut search = Search { phrase: phrase?, out, first_error: None };
            for item in self.0.run().await?.items {
                search.first_error = search.first_error.or(item.error);
                search.session(&store, &item.id, item.title).await?;
            }
            search.first_error.map_or(Ok(()), Err)
        })
    }
}

pub(crate) fn in_session(session: &Session, text: &str) -> Feed<Hit> {
    let phrase = Phrase::new(text);
    session.feed(|session, out| async move {
        let mut search = Search { phrase: phrase?, out, first_error: None };
        let title = info::load(session.clone()).await?.and_then(|info| info.title);
        search.session(session.store(), session.id().as_str(), title).await?;
        search.first_error.map_or(Ok(()), Err)
    })
}

struct Search {
    phrase: Phrase,
    out: FeedSender<Hit>,
    first_error: Option<Error>,
}

impl Search {
    async fn session(&mut self, store: &Store, id: &str, title: Option<String>) -> Result<()> {
        // A name that is no ID is that of a damaged session, which the list has reported.
        let Ok(session) = Session::new(store, id) else { return Ok(()) };
        let hit = |cursor, snippet| Hit { session: id.into(), cursor, snippet };
        if let Some(snippet) = title.and_then(|title| self.phrase.find_in_text(&title)) {
            self.out.send(hit(None, snippet)).await;
        }
        let mut pager = Pager::new(Read::new(&session).salvage());
        loop {
            let page = match pager.next().await {
                Ok(Some(page)) => page,
                Ok(None) | Err(Error::Deleted { .. }) => return Ok(()),
                Err(error) => {
                    self.first_error.get_or_insert(error.in_session(session.id()));
                    return Ok(());
                }
            };
            if let Some(&damage) = page.damage.first() {
                self.first_error.get_or_insert(Error::from(damage).in_session(session.id()));
            }
            for record in &page.records {
                if let Some(snippet) = self.phrase.find_in_values(record.raw()) {
                    self.out.send(hit(Some(record.cursor), snippet)).await;
                }
            }
        }
    }
}
