//! Printing a session or a file, in the form that was asked for.

use std::fmt::Display;

use logkeel::model::AgentSnapshot;
use logkeel::wire::{Verbatim, Wire};
use logkeel::{Cursor, Damage, Error, Page, Session, Store, Timestamp, jsonl};
use logkeel_reader::{Chat, Place};

use crate::args::Form;
use crate::conversation::{Conversation, bases};
use crate::failure::Result;
use crate::location::Location;
use crate::output::{Output, counted, record_line};

/// Prints good records, and names what was wrong among them.
pub(crate) struct Printer<'a> {
    output: &'a mut Output,
    name: String,
    events_only: bool,
    conversation: Option<Conversation>,
    left: usize,
    torn: u64,
    has_shown_snapshot: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(output: &'a mut Output, name: String, form: &Form, limit: usize) -> Self {
        let conversation = Conversation::in_form(form, output.is_terminal());
        Self {
            output,
            name,
            events_only: form.events,
            conversation,
            left: limit,
            torn: 0,
            has_shown_snapshot: false,
        }
    }

    /// Whether it has printed as many records as it may.
    pub(crate) fn is_full(&self) -> bool {
        self.left == 0
    }

    /// Shows all so far, before a wait for more.
    pub(crate) fn flush(&mut self) -> Result {
        if let Some(conversation) = &mut self.conversation {
            conversation.catch_up(self.output)?;
        }
        self.output.flush()
    }

    /// In a conversation, prints what comes before the session's records: the start that it has in another session,
    /// or its snapshot if it has no log.
    pub(crate) fn prelude(&mut self, store: &Store, session: &Session) -> Result {
        let Some(conversation) = &mut self.conversation else { return Ok(()) };
        let mut show = |event: &str| conversation.event(self.output, Place::default(), event);
        bases::for_each_event(store, session, &mut show)?;
        if session.read().limit(1).salvage().wait()?.records.is_empty()
            && let Some(snapshot) = session.document(AgentSnapshot::DOCUMENT).wait()?
            && Chat::of(snapshot.value.raw()).is_some_and(|chat| !chat.events.is_empty())
        {
            self.has_shown_snapshot = true;
            show(snapshot.value.raw())?;
        }
        Ok(())
    }

    pub(crate) fn page(&mut self, page: &Page, store: &Location) -> Result {
        if !page.exists {
            self.note(format_args!("not found in {store}"));
        } else if self.conversation.is_some()
            && !self.has_shown_snapshot
            && page.cursor == Cursor::START
            && !page.truncated
        {
            self.note("it has no records; logkeel show prints its info and documents");
        }
        let mut damage = page.damage.iter().peekable();
        for record in &page.records {
            while let Some(before) = damage.next_if(|damage| damage.after < record.seq) {
                self.damage(before)?;
            }
            if record.gap > 0 {
                self.note(format_args!(
                    "{} before seq {} went with damage that has been repaired",
                    counted(record.gap, "record"),
                    record.seq
                ));
            }
            self.record(&record, Some(record.cursor), Some(record.ts), record.raw())?;
        }
        damage.try_for_each(|after| self.damage(after))?;
        self.torn = page.torn;
        self.oversized_turn(page.oversized_turn);
        Ok(())
    }

    pub(crate) fn lines(&mut self, decoded: &jsonl::Decoded) -> Result {
        for line in &decoded.lines {
            match line {
                _ if self.left == 0 => break,
                Ok(entry) => self.record(entry, entry.cursor, entry.ts, &entry.raw)?,
                Err(damage) => self.damage(damage)?,
            }
        }
        self.torn = decoded.torn;
        self.oversized_turn(decoded.oversized_turn);
        Ok(())
    }

    fn oversized_turn(&mut self, was_met: bool) {
        if was_met {
            self.note("left out a turn that doesn't fit in the bytes allowed, and all before it");
        }
    }

    fn record(
        &mut self,
        json: &dyn Wire,
        cursor: Option<Cursor>,
        ts: Option<Timestamp>,
        event: &str,
    ) -> Result {
        self.left -= 1;
        if let Some(conversation) = &mut self.conversation {
            conversation.event(self.output, Place { cursor, ts }, event)
        } else if self.events_only {
            self.output.item(&Verbatim(event), || event.into())
        } else {
            self.output.item(json, || record_line(cursor, ts, event))
        }
    }

    fn damage(&mut self, damage: &Damage) -> Result {
        let message = format!("{}: {damage} [{}]", self.name, Error::from(*damage).code());
        if let Some(conversation) = &mut self.conversation {
            return conversation.damage(self.output, message);
        }
        self.output.problem(message);
        Ok(())
    }

    pub(crate) fn note(&mut self, message: impl Display) {
        self.output.note(format_args!("{}: {message}", self.name));
    }

    pub(crate) fn finish(mut self) -> Result {
        if let Some(conversation) = &mut self.conversation {
            conversation.finish(self.output)?;
        }
        if self.torn > 0 {
            let bytes = counted(self.torn, "byte");
            self.note(format_args!(
                "left out a torn tail of {bytes}: a write was cut short, or is under way"
            ));
        }
        Ok(())
    }
}
