//! An append as data, and its acknowledgement.

use alloc::{string::String, vec::Vec};

use crate::json::Events;
use crate::jsonl::Entry;
use crate::log::{Edit, Encoder, RetryKey};
use crate::{Cursor, Error, Json, Record, Result, Timestamp};

/// One append, as data for [`Session::append_each`](crate::Session::append_each): events that become
/// visible together.
#[derive(Clone, Debug)]
pub struct Batch {
    events: Events,
    expect: Option<Cursor>,
    pub(crate) ts: Option<Timestamp>,
    starts_turn: bool,
    pub(crate) key: Option<RetryKey>,
    /// Whether it was copied from another log. Its retry key is then stored, but never looked for.
    is_copy: bool,
}

impl Batch {
    /// A batch of these events.
    pub fn new(events: impl Into<Vec<Json>>) -> Self {
        Self::of(events.into().into())
    }

    pub(crate) fn of(events: Events) -> Self {
        Self { events, expect: None, ts: None, starts_turn: false, key: None, is_copy: false }
    }

    /// See [`Append::expect`](crate::op::Append::expect).
    #[must_use]
    pub fn expect(self, last: impl Into<Cursor>) -> Self {
        Self { expect: Some(last.into()), ..self }
    }

    /// See [`Append::ts`](crate::op::Append::ts).
    #[must_use]
    pub fn ts(self, ts: Timestamp) -> Self {
        Self { ts: Some(ts), ..self }
    }

    /// See [`Append::turn`](crate::op::Append::turn).
    #[must_use]
    pub fn turn(self) -> Self {
        Self { starts_turn: true, ..self }
    }

    /// See [`Append::key`](crate::op::Append::key).
    #[must_use]
    pub fn key(self, key: &str) -> Self {
        let key = (!self.events.is_empty()).then(|| RetryKey::new(key, &self.events));
        Self { key, is_copy: false, ..self }
    }

    /// Adds the marks that `entry` has in its log, which its cursor depends on.
    #[must_use]
    #[doc(hidden)]
    pub fn marked_like(self, entry: &Entry) -> Self {
        Self { starts_turn: self.starts_turn || entry.turn, key: entry.key, is_copy: true, ..self }
    }

    pub(crate) fn copy_of(record: &Record<'_>) -> Result<Self> {
        let batch = Self::new([Json::from_raw(record.raw())?]).ts(record.ts);
        Ok(Self { starts_turn: record.turn, key: record.key, is_copy: true, ..batch })
    }

    pub(crate) fn from_edit(Edit { ts, event, starts_turn, key }: Edit) -> Self {
        Self { starts_turn, key, is_copy: true, ..Self::new([event]).ts(ts) }
    }

    /// Mixes `purpose` into its retry key, so that a rewind is never taken for a retry of an append.
    pub(crate) fn for_purpose(self, purpose: &str) -> Self {
        Self {
            key: self.key.map(|key| if self.is_copy { key } else { key.for_purpose(purpose) }),
            ..self
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Its retry key, if an earlier append with that key would make this a retry.
    pub(super) fn key_to_look_for(&self) -> Option<RetryKey> {
        self.key.filter(|_| !self.is_copy)
    }

    /// Encodes it after the record `last`, and updates `last`.
    pub(crate) fn encode(
        &self,
        encoder: &mut Encoder,
        last: &mut Cursor,
        now: Timestamp,
    ) -> Result<Receipt> {
        check_expected(self.expect, *last)?;
        let ts = self.ts.unwrap_or(now);
        if !self.events.is_empty() {
            if self.starts_turn {
                encoder.start_turn();
            }
            *last = encoder.push_with_key(self.events.iter(), ts, self.key)?;
        }
        Ok(Receipt::new(*last, ts))
    }
}

pub(crate) fn check_expected(expect: Option<Cursor>, actual: Cursor) -> Result<()> {
    match expect.filter(|expected| !expected.matches(actual)) {
        Some(expected) => Err(Error::conflict(expected, actual)),
        None => Ok(()),
    }
}

/// The acknowledgement of an append: where the log now ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The number of the last record appended, or of the log's last if the batch was empty.
    pub seq: u64,
    /// The time that the records got.
    pub ts: Timestamp,
    /// The cursor of that record.
    pub cursor: Cursor,
    /// The torn tail that this append found and moved out of the log.
    pub set_aside: Option<SetAside>,
}

impl Receipt {
    pub(crate) fn new(cursor: Cursor, ts: Timestamp) -> Self {
        Self { seq: cursor.seq, ts, cursor, set_aside: None }
    }
}

/// Bytes that a crash left at the end of a log. They are kept until the session is deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetAside {
    /// How many.
    pub bytes: u64,
    /// Where they are now, from the store's root.
    pub path: String,
}
