//! Decoded records.

use alloc::{string::String, vec::Vec};
use core::fmt;

use serde::Deserialize;

use super::chain::Good;
use super::{Cursor, RetryKey};
use crate::{Error, Result, SessionId, Timestamp};

/// Records in order. Their events share one buffer, and are parsed only when asked for.
#[derive(Clone, Default)]
pub struct Records {
    text: String,
    entries: Vec<Entry>,
    /// Named in errors.
    pub(crate) session: Option<SessionId>,
}

#[derive(Clone, Copy)]
struct Entry {
    cursor: Cursor,
    ts: Timestamp,
    turn: bool,
    gap: u64,
    key: Option<RetryKey>,
    /// Where its event ends in the shared text.
    end: usize,
}

impl Records {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The record at `index`, counting from 0.
    pub fn get(&self, index: usize) -> Option<Record<'_>> {
        let entry = self.entries.get(index)?;
        Some(Record {
            seq: entry.cursor.seq,
            ts: entry.ts,
            cursor: entry.cursor,
            turn: entry.turn,
            gap: entry.gap,
            key: entry.key,
            raw: &self.text[self.text_start(index)..entry.end],
            session: self.session.as_ref(),
        })
    }

    /// The oldest record.
    pub fn first(&self) -> Option<Record<'_>> {
        self.get(0)
    }

    /// The newest record.
    pub fn last(&self) -> Option<Record<'_>> {
        self.iter().next_back()
    }

    /// The records, oldest first.
    pub fn iter(&self) -> Iter<'_> {
        Iter { records: self, indices: 0..self.len() }
    }

    /// Every event as a `T`, or the error of the first that doesn't fit.
    pub fn events<'a, T: Deserialize<'a>>(&'a self) -> Result<Vec<T>> {
        self.iter().map(|record| record.event()).collect()
    }

    fn text_start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.entries[previous].end)
    }

    pub(crate) fn push(&mut self, record: &Good<'_>) {
        record.write_event(&mut self.text);
        self.entries.push(Entry {
            cursor: record.cursor,
            ts: record.ts,
            turn: record.starts_turn,
            gap: record.gap,
            key: record.key,
            end: self.text.len(),
        });
    }

    pub(crate) fn drop_first(&mut self, count: usize) {
        let session = self.session.take();
        self.take_first(count);
        self.session = session;
    }

    /// Removes and returns the first `count` records.
    pub(super) fn take_first(&mut self, count: usize) -> Self {
        if count == 0 {
            return Self::default();
        }
        let split = self.text_start(count);
        let mut entries = self.entries.split_off(count);
        for entry in &mut entries {
            entry.end -= split;
        }
        let rest = Self { text: self.text.split_off(split), entries, session: None };
        core::mem::replace(self, rest)
    }
}

impl PartialEq for Records {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl Eq for Records {}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a> IntoIterator for &'a Records {
    type Item = Record<'a>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

/// The iterator of [`Records`].
#[derive(Clone, Debug)]
pub struct Iter<'a> {
    records: &'a Records,
    indices: core::ops::Range<usize>,
}

impl<'a> Iterator for Iter<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        self.records.get(self.indices.next()?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Iter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.records.get(self.indices.next_back()?)
    }
}

impl ExactSizeIterator for Iter<'_> {}

/// One stored event, with its number, time and cursor.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// Its number in the session, from 1.
    pub seq: u64,
    /// When it was appended, or the time that its writer gave.
    pub ts: Timestamp,
    /// The cursor to read on from.
    pub cursor: Cursor,
    /// Whether it was marked as the start of a turn.
    pub turn: bool,
    /// How many records just before it were lost to damage that has been [repaired](crate::op::Repair).
    pub gap: u64,
    pub(crate) key: Option<RetryKey>,
    raw: &'a str,
    session: Option<&'a SessionId>,
}

impl<'a> Record<'a> {
    /// The event's JSON text, as it went in but for white space between tokens.
    pub fn raw(&self) -> &'a str {
        self.raw
    }

    /// The event as a `T`. If it doesn't fit, that is an error of this record alone.
    pub fn event<T: Deserialize<'a>>(&self) -> Result<T> {
        serde_json::from_str(self.raw).map_err(|error| {
            let error = Error::mismatch(format_args!("the event of record {}", self.seq), error);
            if let Some(session) = self.session { error.in_session(session) } else { error }
        })
    }
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.cursor, self.ts, self.raw) == (other.cursor, other.ts, other.raw)
    }
}

impl Eq for Record<'_> {}
