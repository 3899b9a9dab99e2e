//! Finding what was said in one session.

mod query;
mod text;

use std::collections::VecDeque;

use logkeel_core::Timestamp;

pub use self::query::Query;
use crate::SNIFFED_LINES;
use crate::conversation::Conversation;
use crate::entry::{Entry, Item, Place};
use crate::json::Value;
use crate::programs::Format;
use crate::reader::Reader;
use crate::transcript::Detail;

/// Past this many bytes of events that may match, it reads the whole log and holds none.
const MOST_CANDIDATE_BYTES: usize = 8 << 20;

/// A message that matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Where it is shown.
    pub place: Place,
    /// The first match, with a few words on each side.
    pub snippet: String,
}

/// The search of one log. It finds each message once, also if the user took it back.
///
/// Most events can be ruled out by their bytes. So give each one to [`skim`](Self::skim) first, and only if
/// [`needs_reading`](Self::needs_reading) then says so, give each to [`read`](Self::read).
#[derive(Debug)]
pub struct Search {
    query: Query,
    /// The session's title, until a message that starts with it is found.
    title: Option<String>,
    format: Option<Format>,
    skimmed: usize,
    /// The events that may match, and their size.
    candidates: (Vec<(Place, String)>, usize),
    whole: Option<Conversation>,
    /// The pieces of a text that may go on, as the entry of the first.
    pieces: Option<Entry>,
    found: VecDeque<Found>,
}

impl Search {
    /// A search of the session that has this title.
    pub fn new(query: Query, title: Option<String>) -> Self {
        Self {
            query,
            title,
            format: None,
            skimmed: 0,
            candidates: (Vec::new(), 0),
            whole: None,
            pieces: None,
            found: VecDeque::new(),
        }
    }

    /// Takes the next event. It gives `false` once the rest need not be skimmed.
    pub fn skim(&mut self, place: Place, event: &str) -> bool {
        if self.query.is_raw {
            if self.query.may_match(event) && self.query.covers(place.ts) {
                let found = self.query.find_in(&text::strings_in(Value(event)));
                self.found.extend(found.map(|snippet| Found { place, snippet }));
            }
            return true;
        }
        if self.format.is_none() && self.skimmed < SNIFFED_LINES {
            self.format = Format::of_event(event);
        }
        self.skimmed += 1;
        // A word may be split over two pieces, so that neither holds it.
        let may_be_piece =
            || !self.format.is_some_and(Format::revises) && event.contains(r#""delta":"#);
        if self.query.may_match(event) || may_be_piece() {
            self.candidates.0.push((place, event.into()));
            self.candidates.1 += event.len();
        }
        self.candidates.1 <= MOST_CANDIDATE_BYTES
    }

    /// Ends the skimming, and tells whether the whole log must be read.
    pub fn needs_reading(&mut self) -> bool {
        let (events, bytes) = std::mem::take(&mut self.candidates);
        let mut reader = Reader::new(self.format, Detail::Text);
        if bytes > MOST_CANDIDATE_BYTES
            || !events.iter().all(|(place, event)| reader.read(*place, event))
        {
            self.whole = Some(Conversation::new(self.format));
            return true;
        }
        while let Some(entry) = reader.transcript.hand_out_before(usize::MAX) {
            self.look_in(&entry);
        }
        false
    }

    /// Takes the next event of the whole log.
    pub fn read(&mut self, place: Place, event: &str) {
        if let Some(conversation) = &mut self.whole {
            conversation.push(place, event);
        }
        self.take_settled();
    }

    /// Ends the log.
    pub fn finish(&mut self) {
        if let Some(conversation) = &mut self.whole {
            conversation.settle();
        }
        self.take_settled();
        self.end_pieces();
    }

    /// The next message that matches. Unless the query is [raw](Query::raw), those come when the log has ended.
    pub fn pop(&mut self) -> Option<Found> {
        self.found.pop_front()
    }

    /// The snippets of the messages that match in a snapshot which was saved at `ts`, less those that the log has too.
    pub fn in_snapshot(&mut self, snapshot: &str, ts: Timestamp) -> Vec<String> {
        if self.query.is_raw
            || !self.query.may_match(snapshot)
            || Format::of_event(snapshot).is_none()
        {
            return Vec::new();
        }
        let in_log = std::mem::take(&mut self.found);
        self.whole = Some(Conversation::new(None));
        self.read(Place { cursor: None, ts: Some(ts) }, snapshot);
        self.finish();
        let found =
            std::mem::replace(&mut self.found, in_log).into_iter().map(|found| found.snippet);
        found.filter(|snippet| self.found.iter().all(|other| other.snippet != *snippet)).collect()
    }

    /// The snippet of the title, if that matches, and is not just the start of a message that was found.
    pub fn in_title(&mut self, last_active: Timestamp) -> Option<String> {
        let title = self.title.take().filter(|_| self.query.covers(Some(last_active)))?;
        self.query.find_in(&[title])
    }

    fn take_settled(&mut self) {
        while let Some(mut entry) = self.whole.as_mut().and_then(Conversation::pop) {
            let mut rest = Vec::new();
            for item in std::mem::take(&mut entry.items) {
                match (item, self.pieces.as_mut().and_then(|first| first.items.first_mut())) {
                    (Item::Piece { text }, Some(Item::Piece { text: before })) => {
                        before.push_str(&text);
                    }
                    (piece @ Item::Piece { .. }, _) => {
                        self.pieces = Some(Entry { items: vec![piece], ..entry.clone() });
                    }
                    (item, _) => rest.push(item),
                }
            }
            if !rest.is_empty() {
                self.end_pieces();
                self.look_in(&Entry { items: rest, ..entry });
            }
        }
    }

    fn end_pieces(&mut self) {
        if let Some(entry) = self.pieces.take() {
            self.look_in(&entry);
        }
    }

    fn look_in(&mut self, entry: &Entry) {
        let texts: Vec<_> = entry.items.iter().flat_map(text::of_item).collect();
        let found =
            self.query.covers(entry.time.or(entry.place.ts)).then(|| self.query.find_in(&texts));
        let Some(snippet) = found.flatten() else { return };
        self.title.take_if(|title| {
            texts.iter().any(|text| text.trim_start().starts_with(title.trim_end_matches('…')))
        });
        self.found.push_back(Found { place: entry.place, snippet });
    }
}
