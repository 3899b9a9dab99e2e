//! Places where decoding can begin, and finding one in the middle of a log.

use super::chain::{Chain, Good};
use super::line::Sealed;
use super::lines::Line;
use super::seal::Seal;
use super::{Cursor, Damage};

/// What a line holds: a record, damage, both (a good record after a gap) or neither (a blank).
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict<'a> {
    pub(crate) record: Option<Good<'a>>,
    pub(crate) damage: Option<Damage>,
}

/// The start of a line, with what it takes to verify the log from there on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub(super) offset: u64,
    /// The number of the line that starts here, if every line before it was counted.
    pub(super) line: Option<u64>,
    pub(super) chain: Chain,
}

impl Position {
    /// The start of every log.
    pub const START: Self = Self { offset: 0, line: Some(1), chain: Chain::after(Cursor::START) };

    /// The place at `offset`, just after the line of the record `last`.
    pub(crate) fn after(last: Cursor, offset: u64) -> Self {
        Self { offset, line: None, chain: Chain::after(last) }
    }

    /// The offset in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The cursor of the last good record before it.
    pub fn cursor(&self) -> Cursor {
        self.chain.last()
    }

    /// Judges the line that starts here, and moves past it.
    pub(crate) fn pass<'a>(&mut self, line: Line<'a>) -> Verdict<'a> {
        let (number, after) = (self.line, self.cursor().seq);
        self.offset = line.end;
        self.line = number.map(|number| number + 1);
        if line.is_blank() {
            return Verdict::default();
        }
        let damage = |kind| Damage { offset: line.start, line: number, after, kind };
        match self.chain.judge(line) {
            Ok((record, before)) => Verdict { record: Some(record), damage: before.map(damage) },
            Err(kind) => Verdict { record: None, damage: Some(damage(kind)) },
        }
    }
}

/// Looks for a position in lines read from an arbitrary offset: the start of a line whose checksum
/// follows from the end of the line before. The checksum covers `seq`, so that can be trusted too.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Foothold {
    seed: Option<u32>,
}

impl Foothold {
    pub(super) fn find(&mut self, line: Line<'_>) -> Option<Position> {
        if line.is_blank() {
            return None;
        }
        let next_seed = Seal::parse(line.bytes).map(|seal| seal.checksum);
        let seed = core::mem::replace(&mut self.seed, next_seed)?;
        let sealed = Sealed::parse(line.bytes).filter(|sealed| sealed.follows(seed))?;
        let chain = Chain::after(Cursor::checked(sealed.previous, seed));
        Some(Position { offset: line.start, line: None, chain })
    }
}
