//! Telling what a log holds from what a crash left at its end.
//!
//! Going forward, lines are *settled* once nothing that follows could make them part of a torn
//! tail. The rest is *pending*: the last write, so far as it has been seen.

use super::line::Sealed;
use super::lines::{Line, Lines};
use super::position::Verdict;
use super::seal::{Place, Role};
use super::{Cursor, Damage, DamageKind, Position};
use crate::json;

/// How many non-text bytes make a hole, meaning a sector that was never written. One changed byte can spoil a
/// character of up to four bytes, so it takes more than four. A single NUL also makes a hole.
const HOLE_NOISE: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct Frontier {
    /// The cursor where reading began.
    pub(super) origin: Cursor,
    pub(super) position: Position,
    pub(super) settled: Position,
    /// Whether a line has been seen that proves that everything before the first line read is settled.
    pub(super) is_anchored: bool,
    /// A line that only a later version understands.
    pub(super) newer: Option<Damage>,
    pending: Pending,
}

#[derive(Clone, Copy, Debug, Default)]
struct Pending {
    has_damage: bool,
    /// The last pending line is good, and is marked as having more of its batch after it.
    is_unfinished: bool,
    noise: usize,
}

impl Pending {
    fn has_hole(self) -> bool {
        self.noise >= HOLE_NOISE
    }
}

impl Frontier {
    pub(super) fn at(position: Position) -> Self {
        let is_anchored = position.offset == 0;
        let origin = position.cursor();
        Self {
            origin,
            position,
            settled: position,
            is_anchored,
            newer: None,
            pending: Pending::default(),
        }
    }

    /// Judges each part of `line`, and shows it to `visit`.
    pub(super) fn pass<'a>(
        &mut self,
        line: Line<'a>,
        mut visit: impl FnMut(Line<'a>, &Verdict<'a>),
    ) {
        line.all_parts(|mut line| {
            let before = self.position;
            let (verdict, rest) = self.position.pass_part(&mut line);
            match (&verdict.record, verdict.damage) {
                (Some(record), damage) => {
                    self.note_record(&before, record.cursor.seq, record.place, damage.is_some());
                }
                (None, Some(damage)) => self.note_bad_line(line, damage),
                (None, None) if self.settled.offset == line.start => self.settled = self.position,
                (None, None) => {}
            }
            visit(line, &verdict);
            rest
        });
    }

    fn note_record(&mut self, before: &Position, seq: u64, place: Place, follows_gap: bool) {
        let before_batch = seq.saturating_sub(place.index).saturating_sub(1);
        // A writer finishes or removes the last write before it starts another.
        if place.index == 0 || before_batch > self.settled.chain.highest() {
            self.settled = *before;
            self.settled.chain.reserve_through(before_batch);
            self.is_anchored = true;
        }
        if place.index == 0 {
            self.pending = Pending::default();
        }
        self.pending.has_damage |= follows_gap;
        self.pending.is_unfinished = place.role == Role::More;
        self.is_anchored |= place.role == Role::Vouching;
        match place.role {
            Role::More => {}
            Role::Last if self.pending.has_hole() => {}
            Role::Last | Role::Vouching => self.settle(),
        }
    }

    fn note_bad_line(&mut self, line: Line<'_>, damage: Damage) {
        let noise = self.pending.noise + noise(line.bytes);
        self.pending = Pending { has_damage: true, is_unfinished: false, noise };
        let ends_write = Sealed::parse(line.bytes)
            .is_some_and(|sealed| sealed.place().is_none_or(|place| place.role != Role::More));
        if damage.kind == DamageKind::NewerFormat {
            self.newer = Some(damage);
            self.settle();
        } else if ends_write && !self.pending.has_hole() {
            // With no hole in it, the write was finished, and altered afterwards.
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.settled = self.position;
        self.pending = Pending::default();
    }

    /// Ends the log after `lines`, and returns its unterminated last line if that one counts. What is
    /// still not settled afterwards is the torn tail.
    pub(super) fn finish<'a>(
        &mut self,
        lines: &'a Lines,
        visit: impl FnMut(Line<'a>, &Verdict<'a>),
    ) -> Option<Line<'a>> {
        let counted = complete_object(lines).inspect(|&line| self.pass(line, visit));
        if counted.is_none() {
            self.pending.noise += noise(lines.unterminated_bytes());
        }
        if self.pending.has_damage && !self.pending.has_hole() && !self.pending.is_unfinished {
            self.settle();
        }
        counted
    }
}

/// The unterminated last line, if it is a whole JSON object. Other bytes after it are torn.
fn complete_object(lines: &Lines) -> Option<Line<'_>> {
    let (whole, bytes) = (lines.unterminated(), lines.unterminated_bytes());
    let len = bytes.iter().rposition(|&byte| byte == b'}')? + 1;
    let line = Line::new(whole.start, whole.start + len as u64, &bytes[..len]);
    (!line.too_long && json::is_object(line.bytes)).then_some(line)
}

/// How many of `bytes` no JSON text could hold. A NUL alone is enough for a hole.
fn noise(bytes: &[u8]) -> usize {
    if memchr::memchr(0, bytes).is_some() {
        return HOLE_NOISE;
    }
    let controls = bytes.iter().filter(|&&byte| byte < b' ' && !byte.is_ascii_whitespace()).count();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    (controls + invalid).min(HOLE_NOISE)
}
