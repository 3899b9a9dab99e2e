//! What a damaged log still holds, as runs of good records.
//!
//! A reader must judge each line at once, so a wrong `seq` can mislead it. A repair can wait: it first works
//! out only which line follows which, and decides their order after it has seen them all.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::chain::Chain;
use super::line::{Foreign, Sealed, is_sealed_under_another_name};
use super::lines::Line;
use super::position::Verdict;
use super::seal::{Content, Seal};
use super::{Cursor, DamageKind, Position, RetryKey};
use crate::{Json, Timestamp, json};

/// Records that follow one another, with no damage among them.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) start: Position,
    pub(crate) end: u64,
    pub(crate) first: u64,
    /// The `seq` just before the first, or before a gap that an earlier repair marked there.
    pub(crate) before: u64,
    pub(crate) last: Cursor,
    pub(crate) trust: Trust,
}

/// Why a run counts.
#[derive(Clone, Debug)]
pub(crate) enum Trust {
    Verified,
    /// The run is one well-formed line that has no checksum, or whose checksum's seed is lost.
    Unverified,
    /// It is one line, which its owner vouches for.
    Accepted(Edit),
}

/// A record as its owner left it, whatever its checksum says.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub(crate) ts: Timestamp,
    pub(crate) event: Json,
    pub(crate) starts_turn: bool,
    pub(crate) key: Option<RetryKey>,
}

/// Gathers the [`Run`]s of a log, in the order of its lines.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    /// The start of the log, up to its first damage.
    pub(crate) intact: Option<Run>,
    pub(crate) others: Vec<Run>,
    /// The `seq` of each line that is to be accepted as it is. An entry is removed once its line is found.
    pub(crate) accepted: Vec<u64>,
    has_met_damage: bool,
    /// The `seq` and checksum claimed by the most recent line that had both.
    previous: Option<(u64, u32)>,
    /// The checksum that ends each verified run, by its `seq`.
    ends: BTreeMap<u64, u32>,
    is_in_run: bool,
}

impl Runs {
    pub(crate) fn accepting(accepted: Vec<u64>) -> Self {
        Self { accepted, ends: [(0, 0)].into(), ..Self::default() }
    }

    /// Takes the `line` that starts at `start`, and what a reader makes of it.
    pub(crate) fn add(&mut self, start: Position, line: Line<'_>, verdict: &Verdict<'_>) {
        if verdict.damage.is_some() && !core::mem::replace(&mut self.has_met_damage, true) {
            self.previous = start.cursor().checksum.map(|checksum| (start.cursor().seq, checksum));
            self.ends.extend(self.previous);
        }
        if self.has_met_damage && !line.is_blank() {
            self.add_after_damage(
                Position { chain: Chain::adrift(None).at_time(start.chain.ts()), ..start },
                line,
                verdict.damage.is_some_and(|damage| damage.kind == DamageKind::Checksum),
            );
        } else if let Some(record) = &verdict.record {
            let (first, last) = (record.cursor.seq, record.cursor);
            let new = Run {
                start,
                end: 0,
                first,
                before: first - 1 - record.gap,
                last,
                trust: Trust::Verified,
            };
            let run = self.intact.get_or_insert(new);
            (run.end, run.last) = (line.end, last);
        }
    }

    fn add_after_damage(&mut self, start: Position, line: Line<'_>, is_refused: bool) {
        let (was_in_run, previous) = (core::mem::take(&mut self.is_in_run), self.previous);
        let mut judged = match Sealed::parse(line.bytes) {
            Some(sealed) => self.judge_sealed(&sealed, line, is_refused),
            None => self.judge_foreign(line),
        };
        if !self.accepted.is_empty()
            && !matches!(judged, Some((.., Trust::Verified)))
            && let Some((seq, edit)) =
                edited(line, start).filter(|(seq, _)| self.accepted.contains(seq))
        {
            self.accepted.retain(|&other| other != seq);
            judged = Some((seq - 1, seq.into(), Trust::Accepted(edit)));
        }
        let Some((before, last, trust)) = judged else { return };
        self.is_in_run = matches!(trust, Trust::Verified);
        let follows_directly = previous.is_some_and(|(seq, seed)| {
            seq == before && Sealed::parse(line.bytes).is_some_and(|sealed| sealed.follows(seed))
        });
        match self.others.last_mut().filter(|_| was_in_run && self.is_in_run && follows_directly) {
            Some(run) => {
                self.ends.remove(&run.last.seq);
                (run.end, run.last) = (line.end, last);
            }
            None => {
                self.others.push(Run {
                    start,
                    end: line.end,
                    first: last.seq,
                    before,
                    last,
                    trust,
                });
            }
        }
        self.ends
            .extend(last.checksum.filter(|_| self.is_in_run).map(|checksum| (last.seq, checksum)));
    }

    /// Returns the `seq` before the line, its cursor and how far it can be trusted, or `None` if the line is
    /// known to be altered.
    fn judge_sealed(
        &mut self,
        sealed: &Sealed<'_>,
        line: Line<'_>,
        is_refused: bool,
    ) -> Option<(u64, Cursor, Trust)> {
        let previous = self.previous.replace((sealed.seq, sealed.seal.checksum));
        let (content, _) = sealed.seal.marks?;
        let certain = self
            .ends
            .get(&sealed.previous)
            .copied()
            .or(sealed.seal.origin)
            .or(content.restarts.then_some(0));
        let mut seeds = certain.into_iter().chain(previous.map(|(_, seed)| seed));
        let trust = if seeds.any(|seed| sealed.follows(seed)) {
            Trust::Verified
        } else {
            Trust::Unverified
        };
        if matches!(trust, Trust::Unverified) {
            let is_misnumbered =
                previous.is_some_and(|(seq, seed)| sealed.follows_as(seed, seq + 1));
            // Defer to the reader's refusal, since a reader also tries the checksum that the line before
            // should have had.
            let is_suspect = previous.is_some_and(|(seq, _)| seq == sealed.previous) && is_refused;
            if certain.is_some() || is_misnumbered || is_suspect {
                return None;
            }
        }
        line.text().and_then(json::validate).ok()?;
        sealed.body(line, content.is_nested)?;
        Some((sealed.previous, Cursor::checked(sealed.seq, sealed.seal.checksum), trust))
    }

    fn judge_foreign(&mut self, line: Line<'_>) -> Option<(u64, Cursor, Trust)> {
        let foreign = Foreign::parse(line).ok().filter(|foreign| !foreign.has_seal_member)?;
        let (seq, seed) =
            (foreign.seq.filter(|&seq| seq > 0)?, self.previous.map(|(_, seed)| seed));
        if seed.is_some_and(|seed| is_sealed_under_another_name(line.bytes, seed)) {
            return None;
        }
        self.previous = seed.map(|seed| (seq, super::crc(seed, line.bytes)));
        Some((seq - 1, seq.into(), Trust::Unverified))
    }
}

/// Reads a line that is still JSON, however an editor has spaced it.
fn edited(line: Line<'_>, start: Position) -> Option<(u64, Edit)> {
    let Foreign { seq, ts, event, .. } = Foreign::parse(line).ok()?;
    let seal = String::from_iter([",\"_\":", json::get(&event, "_").unwrap_or_default(), "}"]);
    let marks = Seal::parse(seal.as_bytes()).and_then(|seal| seal.marks);
    let Content { is_nested, starts_turn, key, .. } =
        marks.map(|(content, _)| content).unwrap_or_default();
    let flat = json::with(&event, "_", None);
    let event =
        Json::from_raw(json::get(&flat, "event").filter(|_| is_nested).unwrap_or(&flat)).ok()?;
    Some((
        seq.filter(|&seq| seq > 0)?,
        Edit { ts: ts.unwrap_or(start.chain.ts()), event, starts_turn, key },
    ))
}
