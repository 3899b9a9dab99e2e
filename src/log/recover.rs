//! Finding where a log really ends.

use core::ops::Range;

use super::chain::Chain;
use super::frontier::Frontier;
use super::lines::{Line, Lines};
use super::position::{Foothold, Verdict};
use super::search::{FIRST_READ, next_read};
use super::{Cursor, Damage, Encoder, Position, Search, Step};
use crate::{Result, Timestamp};

/// The end of a log: what is committed, what is torn, and how to append.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    committed: Position,
    /// The committed length, counting nothing that depends on a last line with no newline.
    terminated: u64,
    len: u64,
    lacks_newline: bool,
    /// The last `seq` that a repair found lost after the last record.
    lost_through: u64,
    /// Whether the handle that holds this `End` wrote the log's last bytes itself, and so waited for their
    /// sync.
    is_own: bool,
    newer: Option<Damage>,
}

impl End {
    pub(crate) const EMPTY: Self = Self {
        committed: Position::START,
        terminated: 0,
        len: 0,
        lacks_newline: false,
        lost_through: 0,
        is_own: false,
        newer: None,
    };

    /// The end of a log of `len` bytes that `encoder` wrote last. `None` if the log is empty although some
    /// `seq` numbers have been used.
    pub(crate) fn written(encoder: &Encoder, len: u64) -> Option<Self> {
        let end = Self { is_own: true, ..Self::after(encoder.cursor(), encoder.ts, len) };
        (!encoder.is_restarting()).then_some(end)
    }

    /// The end of a log of `len` bytes, whose last line is the record with this cursor and time.
    pub(crate) fn after(cursor: Cursor, ts: Timestamp, len: u64) -> Self {
        let chain = Chain::after(cursor).at_time(ts);
        let committed = Position { offset: len, line: None, is_mid_line: false, chain };
        Self { committed, terminated: len, len, ..Self::EMPTY }
    }

    /// Notes that every `seq` up to this one was used, by a history that has been replaced.
    pub(crate) fn reserve_through(&mut self, seq: u64) {
        self.committed.chain.reserve_through(seq);
    }

    /// Notes that the records after the last good one, up to `seq`, were lost.
    pub(crate) fn lose_through(&mut self, seq: u64) {
        self.lost_through = seq;
        self.reserve_through(seq);
    }

    #[cfg(feature = "sync")]
    pub(crate) fn lost_through(&self) -> u64 {
        self.lost_through
    }

    pub(crate) fn is_own(&self) -> bool {
        self.is_own
    }

    /// The cursor of the last good record.
    pub fn cursor(&self) -> Cursor {
        self.committed.cursor()
    }

    /// The bytes that a crash left after the last commit. The range is empty if there are none, and
    /// starts at the committed length either way.
    pub fn torn(&self) -> Range<u64> {
        self.committed.offset..self.len
    }

    /// The encoder whose bytes go at the committed length, once the torn ones are out of the way.
    ///
    /// It ends an unterminated last record, and skips every `seq` that damaged lines at the end may
    /// have had. It fails if a newer version wrote there.
    pub fn encoder(&self) -> Result<Encoder> {
        if let Some(newer) = self.newer {
            return Err(newer.into());
        }
        let seq = self.highest_seq();
        let seed = self.committed.chain.seed_for(seq + 1).unwrap_or_default();
        let has_record = self.cursor() != Cursor::START;
        let mut encoder = if has_record { Encoder::resume(seq, seed) } else { Encoder::anew(seq) };
        if has_record && seq == self.lost_through {
            encoder = Encoder::after(self.cursor())?;
            encoder.skip_through(seq);
        }
        if self.lacks_newline {
            encoder.end_open_line();
        }
        Ok(encoder)
    }

    /// The offset where a follower stops. A last line with no newline is held back, and so is the rest of its
    /// batch.
    pub(crate) fn terminated(&self) -> u64 {
        self.terminated
    }

    pub(crate) fn lacks_newline(&self) -> bool {
        self.lacks_newline
    }

    pub(crate) fn highest_seq(&self) -> u64 {
        self.committed.chain.highest()
    }

    /// The time of the last good record.
    pub(crate) fn ts(&self) -> Timestamp {
        self.committed.chain.ts()
    }
}

/// The [`Search`] for the [`End`] of a log.
///
/// It verifies the last few kilobytes, and looks further back only until it has seen where the last
/// write began.
#[derive(Clone, Debug)]
pub struct Recovery {
    len: u64,
    start: u64,
    lines: Lines,
    foothold: Foothold,
    frontier: Option<Frontier>,
}

impl Recovery {
    /// The search in a log of `len` bytes.
    pub fn new(len: u64) -> Self {
        Self::spanning(len, FIRST_READ)
    }

    fn spanning(len: u64, span: u64) -> Self {
        let start = len.saturating_sub(span);
        let frontier = (start == 0).then(|| Frontier::at(Position::START));
        Self { len, start, lines: Lines::at(start), foothold: Foothold::default(), frontier }
    }

    fn scan(&mut self, bytes: &[u8]) {
        self.lines.feed_all(bytes, |line| {
            if self.frontier.is_none() {
                self.frontier = self.foothold.find(line).map(Frontier::at);
            }
            if let Some(frontier) = &mut self.frontier {
                frontier.pass(line, ignore);
            }
        });
    }

    fn conclude(&mut self) -> Option<End> {
        let frontier = self.frontier.as_mut()?;
        let terminated = frontier.settled.offset;
        let counted = frontier.finish(&self.lines, ignore);
        let committed = frontier.settled;
        let lacks_newline =
            committed.is_mid_line || counted.is_some_and(|line| line.end == committed.offset);
        // The record just before a foothold can't serve as the last record, since only its checksum was seen.
        let saw_last_record = self.start == 0 || committed.cursor() != frontier.origin;
        let end = End {
            committed,
            terminated,
            len: self.len,
            lacks_newline,
            newer: frontier.newer,
            ..End::EMPTY
        };
        ((frontier.is_anchored && saw_last_record) || end.newer.is_some()).then_some(end)
    }
}

fn ignore(_: Line<'_>, _: &Verdict<'_>) {}

impl Search for Recovery {
    type Output = End;

    fn step(&mut self, bytes: &[u8]) -> Step<End> {
        self.scan(bytes);
        if self.lines.offset() >= self.len {
            if let Some(end) = self.conclude() {
                return Step::Done(end);
            }
            *self = Self::spanning(self.len, (self.len - self.start).saturating_mul(4));
        }
        Step::Read(next_read(self.start, self.lines.offset(), self.len))
    }
}
