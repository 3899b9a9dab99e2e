//! Finding a record by its number or offset, with no index.

use core::ops::ControlFlow;

use super::lines::{Line, Lines};
use super::position::Foothold;
use super::search::{FIRST_READ, next_read};
use super::{Cursor, Damage, End, Position, Sealed, Search, Step, seal};
use crate::{Details, Error, Result};

/// How many guesses interpolate by `seq` before every second guess bisects the range instead. Lines of equal
/// length need two or three guesses, and bisecting bounds the cost for any other log.
const PURE_INTERPOLATIONS: u32 = 4;

/// A line boundary that a search doesn't pass, and the highest `seq` before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) offset: u64,
    pub(crate) seq: u64,
}

impl From<&End> for Bound {
    fn from(end: &End) -> Self {
        Self { offset: end.torn().start, seq: end.highest_seq() }
    }
}

/// The [`Search`] for the [`Position`] just after a cursor's record.
///
/// It fails with `StaleCursor` if the log doesn't hold the cursor's history, with `Trimmed` if
/// records after it are gone, and with `Damaged` if damage hides it. A bare `seq` past the end finds the end.
#[derive(Clone, Debug)]
pub struct Seek {
    goal: Goal,
    end: Bound,
    /// The furthest position known not to be past the goal.
    low: Position,
    /// No foothold before the goal can be found from here on.
    high: Bound,
    guesses: u32,
    start: u64,
    lines: Lines,
    scan: Scan,
    /// The last record that was trimmed, once the log's first line has shown it.
    trimmed: Option<Cursor>,
    /// Whether a bare `seq` that was trimmed is an error too, and not just a bound.
    is_strict: bool,
}

/// The first record wanted is after `cursor`, and starts at or after `offset`.
#[derive(Clone, Copy, Debug)]
struct Goal {
    cursor: Cursor,
    offset: u64,
}

#[derive(Clone, Debug)]
enum Scan {
    /// Looking for a foothold after a guess.
    Probing { foothold: Foothold, previous_start: u64 },
    /// Verifying lines. `damage` is the first since `low`.
    Walking { position: Position, damage: Option<Damage> },
}

enum Stop {
    Found,
    /// The probe's first foothold was past the goal, after the record with this `seq`.
    Overshot(u64),
}

impl Seek {
    /// The search for `cursor` in the log that ends at `end`.
    pub fn new(cursor: Cursor, end: &End) -> Self {
        Self { is_strict: true, ..Self::within(end.into(), cursor, 0) }
    }

    /// A search for `cursor` that also skips the records that start before `offset`.
    pub(crate) fn within(end: Bound, cursor: Cursor, offset: u64) -> Self {
        Self::starting_at(Position::START, end, Goal { cursor, offset })
    }

    /// A search for `cursor` among the lines from `start` to `end`, which need not be a whole log.
    pub(crate) fn between(start: Position, end: Bound, cursor: Cursor) -> Self {
        Self::starting_at(start, end, Goal { cursor, offset: 0 })
    }

    fn starting_at(start: Position, end: Bound, goal: Goal) -> Self {
        let mut seek = Self {
            goal,
            end,
            low: start,
            high: end,
            guesses: 0,
            trimmed: None,
            is_strict: false,
            start: start.offset,
            lines: Lines::at(start.offset),
            scan: Scan::Walking { position: start, damage: None },
        };
        seek.aim();
        seek
    }

    /// Jumps to a guess, or walks on from `low` if the guess is close to it.
    fn aim(&mut self) {
        let span = self.high.offset.saturating_sub(self.low.offset);
        self.guesses += 1;
        let guess = if self.guesses > PURE_INTERPOLATIONS && self.guesses % 2 == 1 {
            self.low.offset + span / 2
        } else {
            self.interpolate(span)
        };
        // Stopping short of `high` makes every failed probe narrow the range.
        let guess = guess.min(self.high.offset.saturating_sub(FIRST_READ / 2));
        (self.start, self.scan) = match self.scan {
            _ if guess > self.low.offset + FIRST_READ / 2 => {
                (guess, Scan::Probing { foothold: Foothold::default(), previous_start: guess })
            }
            Scan::Probing { .. } => {
                (self.low.offset, Scan::Walking { position: self.low, damage: None })
            }
            Scan::Walking { .. } => return,
        };
        self.lines = Lines::at(self.start);
    }

    /// A little before where the goal would be if the lines in the range were equally long.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        clippy::cast_sign_loss,
        reason = "it is only a guess"
    )]
    fn interpolate(&self, span: u64) -> u64 {
        let low_seq = self.low.cursor().seq;
        let records = self.high.seq.saturating_sub(low_seq).max(1);
        // Aim one record early, since finding a foothold needs the end of the line before.
        let to_pass = self.goal.cursor.seq.saturating_sub(low_seq + 1).min(records);
        let by_seq = self.low.offset + (span as f64 * to_pass as f64 / records as f64) as u64;
        let by_offset = self.goal.offset.saturating_sub(seal::MAX_BYTES as u64);
        by_seq.saturating_sub(FIRST_READ / 4).max(by_offset)
    }

    fn conclude(&self) -> Result<Position> {
        let wanted = self.goal.cursor;
        let is_lost = self.trimmed.is_some_and(|last| wanted.seq < last.seq);
        match &self.scan {
            _ if is_lost && (self.is_strict || wanted.is_checked()) => {
                Err(Error::Trimmed(Details::of_cursor(wanted)))
            }
            _ if self.trimmed == Some(wanted) => Ok(self.low),
            _ if !wanted.is_checked() || wanted == self.low.cursor() => Ok(self.low),
            Scan::Walking { damage: Some(damage), .. }
                if self.low.cursor().seq < wanted.seq && wanted.seq <= self.end.seq =>
            {
                Err((*damage).into())
            }
            _ => Err(Error::stale(wanted)),
        }
    }
}

impl Scan {
    fn visit<'a>(
        &mut self,
        mut line: Line<'a>,
        goal: Goal,
        low: &mut Position,
    ) -> ControlFlow<Stop, Option<Line<'a>>> {
        match self {
            Self::Probing { foothold, previous_start } => {
                let Some(position) = foothold.find(line) else {
                    if !line.is_blank() {
                        *previous_start = line.start;
                    }
                    return ControlFlow::Continue(None);
                };
                let passed = position.cursor().seq;
                if passed > goal.cursor.seq && *previous_start >= goal.offset {
                    return ControlFlow::Break(Stop::Overshot(passed));
                }
                *low = position;
                *self = Self::Walking { position, damage: None };
                self.visit(line, goal, low)
            }
            Self::Walking { position, damage } => {
                let before = *position;
                let (verdict, rest) = position.pass_part(&mut line);
                *damage = damage.or(verdict.damage);
                let Some(record) = verdict.record else { return ControlFlow::Continue(rest) };
                let seq = record.cursor.seq;
                if seq <= goal.cursor.seq || line.start < goal.offset {
                    (*low, *damage) = (*position, None);
                    return ControlFlow::Continue(rest);
                }
                // If this is exactly the first record wanted, the bad lines just before it hide nothing that
                // was asked for.
                if seq - 1 == goal.cursor.seq && !goal.cursor.is_checked() {
                    *low = before;
                }
                ControlFlow::Break(Stop::Found)
            }
        }
    }
}

impl Search for Seek {
    type Output = Result<Position>;

    fn step(&mut self, bytes: &[u8]) -> Step<Self::Output> {
        let (goal, low_before) = (self.goal, self.low.offset);
        if (goal.cursor == 0.into() && goal.offset == 0) || self.end.offset == 0 {
            return Step::Done(self.conclude());
        }
        let mut visit = |line: Line<'_>| {
            if self.trimmed.is_none() && self.low.cursor() == Cursor::START {
                self.trimmed = Sealed::parse(line.bytes).and_then(|first| first.trimmed());
            }
            line.each_part(|part| self.scan.visit(part, goal, &mut self.low))
        };
        let mut flow = self.lines.feed(bytes, &mut visit);
        let at_end = self.lines.offset() >= self.end.offset;
        if at_end && flow.is_continue() {
            flow = visit(self.lines.unterminated());
        }
        let overshot = match (flow, &self.scan) {
            (ControlFlow::Break(Stop::Found), _) => return Step::Done(self.conclude()),
            (ControlFlow::Break(Stop::Overshot(seq)), _) => Some(seq),
            (_, Scan::Walking { .. }) if at_end => return Step::Done(self.conclude()),
            (_, Scan::Walking { .. }) => None,
            (_, Scan::Probing { .. }) => {
                (self.lines.offset() >= self.high.offset).then_some(self.high.seq)
            }
        };
        if let Some(seq) = overshot {
            self.high = Bound { offset: self.start, seq };
            self.aim();
        } else if self.low.offset > low_before {
            self.aim();
        }
        Step::Read(next_read(self.start, self.lines.offset(), self.end.offset))
    }
}
