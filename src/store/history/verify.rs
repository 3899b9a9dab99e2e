//! Verifying records line by line, before they join a tree.

use alloc::string::String;
use core::ops::ControlFlow;

use crate::log::{Line, Lines, Position, Sealed};
use crate::store::schema::BranchName;
use crate::store::txn::{Attempt, LogReader, STAGE_BYTES};
use crate::{Cursor, Damage, DamageKind, Error, json};

/// Lines that lead from one record to another with no damage, and whose events are valid JSON.
#[derive(Clone)]
pub(crate) struct Verified {
    pub(super) reader: LogReader,
    pub(super) name: BranchName,
    /// Where the last record's line ends.
    pub(super) end: u64,
}

impl Verified {
    pub(crate) fn tip(&self) -> Cursor {
        self.name.tip
    }
}

/// Reads all of `reader`. It fails with `Damaged` unless that is exactly the records that `name` states.
pub(crate) async fn verify(mut reader: LogReader, name: BranchName) -> Attempt<Verified> {
    // Offsets count from 1 here, since a line at 0 may start with a byte order mark, and no other line may.
    let (mut lines, len) = (Lines::at(1), reader.len());
    let mut checker =
        Checker { position: Position::after(name.after, 1), end: 1, event: String::new() };
    let mut flow = ControlFlow::Continue(());
    while flow.is_continue() && lines.offset() <= len {
        let start = lines.offset() - 1;
        let bytes = reader.bytes(start..len.min(start + STAGE_BYTES as u64)).await?;
        flow = lines.feed(bytes, |line| checker.check(line));
    }
    if flow.is_continue() {
        flow = checker.check(lines.unterminated());
    }
    let last = checker.position.cursor();
    let is_short = (last != name.tip)
        .then_some(DamageKind::Sequence { expected: name.tip.seq, found: last.seq });
    match flow.break_value().or(is_short) {
        Some(kind) => {
            Err(Error::from(Damage { offset: checker.end - 1, line: None, after: last.seq, kind })
                .into())
        }
        None => Ok(Verified { reader, name, end: checker.end - 1 }),
    }
}

struct Checker {
    position: Position,
    /// Where the last good line ends.
    end: u64,
    event: String,
}

impl Checker {
    fn check(&mut self, line: Line<'_>) -> ControlFlow<DamageKind> {
        let starts_history = self.position.cursor() == Cursor::START;
        let verdict = self.position.pass(line);
        if let Some(damage) = verdict.damage {
            return ControlFlow::Break(damage.kind);
        }
        let Some(record) = verdict.record else { return ControlFlow::Continue(()) };
        if starts_history
            && let Some(trimmed) = Sealed::parse(line.bytes).and_then(|first| first.trimmed())
        {
            return ControlFlow::Break(DamageKind::Sequence {
                expected: 1,
                found: trimmed.seq + 1,
            });
        }
        // Anyone can compute a checksum, so a right one doesn't show that the event is JSON.
        self.event.clear();
        record.write_event(&mut self.event);
        if let Err(error) = json::compact(&self.event) {
            return ControlFlow::Break(DamageKind::of_refusal(line, &error));
        }
        self.end = line.end;
        ControlFlow::Continue(())
    }
}
