//! Finding where to cut the start off a log.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::chain::Good;
use super::lines::{Line, Lines};
use super::search::next_read;
use super::{Cursor, End, Position, Sealed, Search, Step, seal};
use crate::Timestamp;

/// What a trim may keep. A record must meet every bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Keep {
    pub(crate) records: u64,
    pub(crate) bytes: u64,
    pub(crate) since: Timestamp,
}

/// The record that a trimmed log starts with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    pub(crate) seq: u64,
    /// Where its line starts and ends.
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// How many good records come before it.
    pub(crate) dropped: u64,
    seed: u32,
}

impl Cut {
    /// Returns the record's `line`, marked with the checksum of the history that is trimmed away. The
    /// record's cursor stays the same.
    pub(crate) fn mark(&self, line: &[u8]) -> Option<Vec<u8>> {
        seal::with_origin(line.trim_ascii(), self.seed)
    }
}

/// The [`Search`] for a [`Cut`], which reads the log up to there.
///
/// If the log marks turns, it cuts at the first turn that is within the bounds, or else at the last turn.
/// Otherwise it cuts at the first record within the bounds. The last record always counts as within them.
pub(crate) struct FindCut {
    keep: Keep,
    end: End,
    lines: Lines,
    scan: Scan,
}

struct Scan {
    position: Position,
    passed: u64,
    is_within: bool,
    first_within: Option<Cut>,
    last_turn: Option<Cut>,
}

impl FindCut {
    pub(crate) fn new(keep: Keep, end: &End) -> Self {
        let scan = Scan {
            position: Position::START,
            passed: 0,
            is_within: false,
            first_within: None,
            last_turn: None,
        };
        Self { keep, end: *end, lines: Lines::at(0), scan }
    }
}

impl Scan {
    fn visit(&mut self, line: Line<'_>, keep: Keep, end: &End) -> ControlFlow<()> {
        line.each_part(|mut part| {
            let before = self.position.cursor();
            let (verdict, rest) = self.position.pass_part(&mut part);
            if let Some(record) = &verdict.record {
                self.weigh(part, record, before, keep, end)?;
            }
            ControlFlow::Continue(rest)
        })
    }

    /// Notes whether the log could start with `record`, which is on `line` and follows `before`.
    fn weigh(
        &mut self,
        line: Line<'_>,
        record: &Good<'_>,
        before: Cursor,
        keep: Keep,
        end: &End,
    ) -> ControlFlow<()> {
        let (seq, dropped) = (record.cursor.seq, self.passed);
        self.passed += 1;
        let later = end.cursor().seq.saturating_sub(seq);
        self.is_within |= later == 0
            || (later < keep.records
                && end.torn().start - line.start <= keep.bytes
                && record.ts >= keep.since);

        // Only a sealed line can carry a trim's mark, and only if its checksum follows from the seed in that
        // mark.
        let follows = |seed: &u32| {
            dropped == 0 || Sealed::parse(line.bytes).is_some_and(|sealed| sealed.follows(*seed))
        };
        let may_be_first = record.starts_turn || (self.is_within && self.first_within.is_none());
        let Some(seed) = before.checksum.filter(|seed| may_be_first && follows(seed)) else {
            return ControlFlow::Continue(());
        };
        let cut = Some(Cut { seq, start: line.start, end: line.end, dropped, seed });
        *if record.starts_turn { &mut self.last_turn } else { &mut self.first_within } = cut;
        let is_final = self.is_within && (record.starts_turn || dropped == 0);
        if is_final { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Search for FindCut {
    /// `None` if the trim would remove nothing.
    type Output = Option<Cut>;

    fn step(&mut self, bytes: &[u8]) -> Step<Option<Cut>> {
        let committed = self.end.torn().start;
        let flow = self.lines.feed(bytes, |line| self.scan.visit(line, self.keep, &self.end));
        if flow.is_continue() {
            if self.lines.offset() < committed {
                return Step::Read(next_read(0, self.lines.offset(), committed));
            }
            let _ = self.scan.visit(self.lines.unterminated(), self.keep, &self.end);
        }
        Step::Done(self.scan.last_turn.or(self.scan.first_within).filter(|cut| cut.dropped > 0))
    }
}

/// The [`Search`] that counts the `seq` numbers in repaired gaps, from a given line to the end of the log.
pub(crate) struct CountGaps {
    start: u64,
    end: u64,
    lines: Lines,
    count: u64,
}

impl CountGaps {
    pub(crate) fn new(start: u64, end: &End) -> Self {
        Self { start, end: end.torn().start, lines: Lines::at(start), count: 0 }
    }
}

impl Search for CountGaps {
    type Output = u64;

    fn step(&mut self, bytes: &[u8]) -> Step<u64> {
        self.lines.feed_all(bytes, |line| {
            let marks = seal::Seal::parse(line.bytes).and_then(|seal| seal.marks);
            self.count = self.count.saturating_add(marks.map_or(0, |(content, _)| content.gap));
        });
        if self.lines.offset() < self.end {
            return Step::Read(next_read(self.start, self.lines.offset(), self.end));
        }
        Step::Done(self.count)
    }
}
