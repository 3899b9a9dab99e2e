//! A log as a conversation.

use std::fmt;

use crate::SNIFFED_LINES;
use crate::entry::{Entry, Item, Place};
use crate::programs::Format;
use crate::reader::Reader;
use crate::transcript::Detail;

/// How many bytes of first events may wait for one that shows their program.
const MOST_WAITING_BYTES: usize = 16 << 20;

/// Takes a log's events in order, and gives an [`Entry`] for each once nothing that follows can change it.
///
/// If its program [revises](Format::revises) what it has written, that is only when it is [settled](Self::settle).
/// Until then it holds the log's text.
pub struct Conversation {
    reader: Reader,
    /// The first events, while it waits for one that shows their program, and their size.
    waiting: Option<(Vec<Input>, usize)>,
    /// How many entries there were when it was last settled.
    settled: usize,
}

enum Input {
    Event(Place, String),
    Damage(String),
}

impl Conversation {
    /// With no `format`, the events show it.
    pub fn new(format: Option<Format>) -> Self {
        let waiting = format.is_none().then(Default::default);
        Self { reader: Reader::new(format, Detail::Text), waiting, settled: 0 }
    }

    /// Makes it keep the [source](Item::Image) of each image.
    #[must_use]
    pub fn with_images(mut self) -> Self {
        self.reader.transcript.detail = Detail::TextAndImages;
        self
    }

    /// Takes the next event.
    pub fn push(&mut self, place: Place, event: &str) {
        if let Some((inputs, bytes)) = &mut self.waiting {
            self.reader.adopt(Format::of_event(event));
            *bytes += event.len();
            if self.reader.format.is_none()
                && inputs.len() < SNIFFED_LINES
                && *bytes < MOST_WAITING_BYTES
            {
                return inputs.push(Input::Event(place, event.into()));
            }
            self.stop_waiting();
        }
        self.reader.read(place, event);
    }

    /// Takes the description of a line that could not be read, to give it back in its place.
    pub fn push_damage(&mut self, text: String) {
        match &mut self.waiting {
            Some((inputs, _)) if !inputs.is_empty() => inputs.push(Input::Damage(text)),
            _ => self.add_damage(text),
        }
    }

    fn add_damage(&mut self, text: String) {
        self.reader.transcript.push(Item::Damage { text });
        self.reader.transcript.end();
    }

    fn stop_waiting(&mut self) {
        for input in self.waiting.take().unwrap_or_default().0 {
            match input {
                Input::Event(place, event) => drop(self.reader.read(place, &event)),
                Input::Damage(text) => self.add_damage(text),
            }
        }
    }

    /// Says that no more is coming for now, so that every entry so far can be had.
    pub fn settle(&mut self) {
        self.stop_waiting();
        self.reader.settle();
        self.settled = self.reader.transcript.position();
    }

    /// The next entry that can no longer change.
    pub fn pop(&mut self) -> Option<Entry> {
        let end =
            if self.reader.format.is_some_and(Format::revises) { self.settled } else { usize::MAX };
        self.reader.transcript.hand_out_before(end)
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Conversation").field(&self.reader.format).finish()
    }
}
