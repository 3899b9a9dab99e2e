//! What a damaged log still holds, as runs of good records.

use alloc::{string::String, vec::Vec};

use super::line::Foreign;
use super::lines::Line;
use super::position::Verdict;
use super::seal::{Content, Seal};
use super::{Cursor, Position, RetryKey};
use crate::{Json, Timestamp, json};

/// Good records with no damage among them.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) start: Position,
    pub(crate) end: u64,
    pub(crate) first: u64,
    /// The `seq` just before the first, or before a gap that an earlier repair marked there.
    pub(crate) before: u64,
    pub(crate) last: Cursor,
    /// Its one record, if that is an edited line.
    pub(crate) edit: Option<Edit>,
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
    pub(crate) all: Vec<Run>,
    /// Whether the first run starts the log, with no damage before it.
    pub(crate) starts_sound: bool,
    /// Each `seq` whose line is to be taken as it is, until it is found.
    pub(crate) accepted: Vec<u64>,
    is_in_run: bool,
    has_met_damage: bool,
}

impl Runs {
    pub(crate) fn accepting(accepted: Vec<u64>) -> Self {
        Self { accepted, ..Self::default() }
    }

    /// Takes the `line` that starts at `start`.
    pub(crate) fn add(&mut self, start: Position, line: Line<'_>, verdict: &Verdict<'_>) {
        self.is_in_run &= verdict.damage.is_none();
        self.has_met_damage |= verdict.damage.is_some();
        let run = |last: Cursor, gap, edit| Run {
            start,
            end: line.end,
            first: last.seq,
            before: last.seq - 1 - gap,
            last,
            edit,
        };
        match (&verdict.record, self.all.last_mut()) {
            (Some(record), Some(open)) if self.is_in_run && record.cursor.seq > open.last.seq => {
                (open.end, open.last) = (line.end, record.cursor);
            }
            (Some(record), _) => {
                self.starts_sound |= !self.has_met_damage;
                self.all.push(run(record.cursor, record.gap, None));
                self.is_in_run = true;
            }
            (None, _) if verdict.damage.is_some() && !self.accepted.is_empty() => {
                if let Some((seq, edit)) =
                    edited(line, start).filter(|(seq, _)| self.accepted.contains(seq))
                {
                    self.accepted.retain(|&other| other != seq);
                    self.all.push(run(seq.into(), 0, Some(edit)));
                }
            }
            (None, _) => {}
        }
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
