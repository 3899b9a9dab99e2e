//! Places where decoding can begin, and finding one in the middle of a log.

use super::chain::{Chain, Good};
use super::line::{SEQ_OPENING, Sealed};
use super::lines::Line;
use super::seal::Seal;
use super::{Cursor, Damage, DamageKind};
use crate::{Timestamp, json};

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
    /// Whether this position follows the first [part](Self::pass_part) of a line, rather than a newline.
    pub(super) is_mid_line: bool,
    pub(super) chain: Chain,
}

impl Position {
    /// The start of every log.
    pub const START: Self =
        Self { offset: 0, line: Some(1), is_mid_line: false, chain: Chain::after(Cursor::START) };

    /// The place at `offset`, just after the line of the record `last`.
    pub(crate) fn after(last: Cursor, offset: u64) -> Self {
        Self { offset, line: None, is_mid_line: false, chain: Chain::after(last) }
    }

    /// The offset in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The cursor of the last good record before it.
    pub fn cursor(&self) -> Cursor {
        self.chain.last()
    }

    /// The time of that record.
    pub(crate) fn ts(&self) -> Timestamp {
        self.chain.ts()
    }

    /// Judges the line that starts here, and moves past it.
    pub(crate) fn pass<'a>(&mut self, line: Line<'a>) -> Verdict<'a> {
        let (number, after) = (self.line, self.cursor().seq);
        (self.offset, self.is_mid_line) = (line.end, false);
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

    /// [`pass`](Self::pass), for a reader that must lose no record to a lost newline. If `line` is bad
    /// but has a whole record in it, this shortens it to its first part, judges that, and gives the rest.
    pub(crate) fn pass_part<'a>(&mut self, line: &mut Line<'a>) -> (Verdict<'a>, Option<Line<'a>>) {
        let (before, verdict) = (*self, self.pass(*line));
        if verdict.record.is_some() || line.too_long {
            (verdict, None)
        } else {
            self.pass_first_part(&before, line).unwrap_or((verdict, None))
        }
    }

    #[cold]
    fn pass_first_part<'a>(
        &mut self,
        before: &Self,
        line: &mut Line<'a>,
    ) -> Option<(Verdict<'a>, Option<Line<'a>>)> {
        let record =
            json::first_whole_object(line.bytes, |object, _| Sealed::parse(object).is_some())?;
        let at = if record.start > 0 { record.start } else { record.end };
        let (first, rest) = Some(line.split_at(at)).filter(|(_, rest)| !rest.is_blank())?;
        (*self, *line) = (*before, first);
        let mut verdict = self.pass(first);
        (self.line, self.is_mid_line) = (before.line, true);
        // Report a shared line only if another record follows. Anything else is reported when the rest is
        // judged.
        if verdict.damage.is_none() && rest.bytes.starts_with(SEQ_OPENING.as_bytes()) {
            let (after, kind) = (before.cursor().seq, DamageKind::SharedLine);
            verdict.damage = Some(Damage { offset: first.start, line: before.line, after, kind });
        }
        Some((verdict, Some(rest)))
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
        Some(Position { offset: line.start, line: None, is_mid_line: false, chain })
    }
}
