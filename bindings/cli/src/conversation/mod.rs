//! A log as a conversation, for a terminal. `www/src/conversation` has the same rules for the app, and
//! `tests/conversations` holds both to the same results.

mod branch;
mod content;
mod dialects;
mod input;
mod item;
mod screen;

use logkeel::Timestamp;

use self::item::Reading;
use self::screen::Screen;
use crate::failure::Result;
use crate::output::Output;

/// What a log has at one place.
enum Entry {
    Record { seq: Option<u64>, ts: Option<Timestamp>, reading: Reading },
    Damage(String),
}

pub(crate) struct Conversation {
    screen: Screen,
    /// Only the end of a tree says which branch is live, so all from its first link on waits here.
    waiting: Vec<Entry>,
}

impl Conversation {
    /// Unless it `is_full`, tools' results, thoughts and instructions are cut short.
    pub(crate) fn new(is_full: bool) -> Self {
        Self { screen: Screen::new(is_full), waiting: Vec::new() }
    }

    pub(crate) fn record(
        &mut self,
        output: &mut Output,
        seq: Option<u64>,
        ts: Option<Timestamp>,
        event: &str,
    ) -> Result {
        self.take(output, Entry::Record { seq, ts, reading: dialects::read(event) })
    }

    pub(crate) fn damage(&mut self, output: &mut Output, message: String) -> Result {
        self.take(output, Entry::Damage(message))
    }

    fn take(&mut self, output: &mut Output, entry: Entry) -> Result {
        let has_link = matches!(&entry, Entry::Record { reading, .. } if reading.link.is_some());
        if has_link || !self.waiting.is_empty() {
            self.waiting.push(entry);
            return Ok(());
        }
        self.show(output, entry)
    }

    /// Shows what was waiting, since no more is coming for now.
    pub(crate) fn catch_up(&mut self, output: &mut Output) -> Result {
        let mut entries = std::mem::take(&mut self.waiting);
        let readings = entries.iter_mut().filter_map(|entry| match entry {
            Entry::Record { reading, .. } => Some(reading),
            Entry::Damage(_) => None,
        });
        branch::keep_live(readings.collect());
        entries.into_iter().try_for_each(|entry| self.show(output, entry))
    }

    pub(crate) fn finish(&mut self, output: &mut Output) -> Result {
        self.catch_up(output)?;
        self.screen.end_line(output)
    }

    fn show(&mut self, output: &mut Output, entry: Entry) -> Result {
        match entry {
            Entry::Record { seq, ts, reading } => self.screen.show(output, seq, ts, reading),
            Entry::Damage(message) => {
                self.screen.end_line(output)?;
                output.problem(message);
                Ok(())
            }
        }
    }
}
