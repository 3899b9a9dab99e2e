//! A log's facts, and the times and turns of its events, in little memory.

use std::fmt;

use logkeel_core::Timestamp;

use crate::entry::Place;
use crate::facts::Facts;
use crate::programs::Format;
use crate::reader::Reader;
use crate::transcript::Detail;

/// What an event's record is marked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    /// The time that the event states.
    pub time: Option<Timestamp>,
    /// Whether it starts a turn.
    pub starts_turn: bool,
}

/// Takes a log's events in order, and keeps none of them.
pub struct Outline(Reader);

impl Outline {
    /// With no `format`, the first event that shows one decides it.
    pub fn new(format: Option<Format>) -> Self {
        Self(Reader::new(format, Detail::Outline))
    }

    /// Takes the next event.
    pub fn push(&mut self, event: &str) -> Marks {
        self.0.read(Place::default(), event);
        let transcript = &mut self.0.transcript;
        let entries = std::iter::from_fn(|| transcript.hand_out_before(usize::MAX));
        let time = entries.fold(None, |time, entry| time.or(entry.time));
        Marks { time, starts_turn: transcript.starts_turn }
    }

    /// What all of the events have said.
    pub fn finish(mut self) -> Facts {
        self.0.settle();
        self.0.transcript.facts
    }
}

impl fmt::Debug for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Outline").field(&self.0.format).finish()
    }
}
