//! Pages of records, and decoding one from a range of the log.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::limits::LISTED_DAMAGE;
use crate::log::{Line, Lines, Position};
use crate::store::txn::{Attempt, LogReader, View};
use crate::{Cursor, Damage, DamageKind, Error, Records, SessionId};

/// The usual size of a read from the backend, and about the size of a streamed page.
pub(crate) const PAGE_BYTES: u64 = 256 << 10;
/// A guess, to size the first read of a page that has a limit.
const USUAL_RECORD_BYTES: u64 = 512;

/// The result of a read or a tail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The records, oldest first.
    pub records: Records,
    /// Where to read on from: the last record's cursor, or the place reached if there is none.
    pub cursor: Cursor,
    /// Whether the session exists. A missing one reads as empty.
    pub exists: bool,
    /// Whether a bound or a torn tail left something out.
    pub truncated: bool,
    /// Whether a [tail by turns](crate::op::Tail::turns) stopped at one that doesn't fit its bounds.
    /// If that is the last turn, there are no records.
    pub oversized_turn: bool,
    /// How many bytes of torn tail follow the log's last record. A crash leaves those, and so, for
    /// a moment, does a write that is under way.
    pub torn: u64,
    /// The damage that a salvage read passed over, up to 10,000 places.
    pub damage: Vec<Damage>,
}

impl Page {
    /// An empty page. Its records' errors will name `session`.
    pub(crate) fn new(session: Option<&SessionId>, view: &View) -> Self {
        let mut records = Records::default();
        records.session = session.cloned();
        let torn = view.end.torn();
        let (exists, torn) = (view.exists(), torn.end - torn.start);
        Self {
            records,
            cursor: Cursor::START,
            exists,
            truncated: false,
            oversized_turn: false,
            torn,
            damage: Vec::new(),
        }
    }
}

/// A pass over committed lines, from `position` to the offset `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scan {
    pub(crate) position: Position,
    pub(crate) end: u64,
    /// How many more records are wanted.
    pub(crate) limit: usize,
    pub(crate) salvage: bool,
}

impl Scan {
    /// A scan that goes past damage, and has no limit.
    pub(crate) fn salvaging(position: Position, end: u64) -> Self {
        Self { position, end, limit: usize::MAX, salvage: true }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.limit == 0 || self.position.offset() >= self.end
    }

    /// Adds records to `page` until the scan is over or about `budget` bytes are decoded. If it
    /// meets damage that it may not skip, it stops before that line and returns the damage.
    pub(crate) async fn decode(
        &mut self,
        log: &mut LogReader,
        budget: u64,
        page: &mut Page,
    ) -> Attempt<Option<Damage>> {
        let start = self.position.offset();
        let mut lines = Lines::at(start);
        // In a browser each read costs a transaction, so large records come in larger reads. As many bytes of small
        // ones would take long enough to decode that the page would stall.
        let has_large_records = start / USUAL_RECORD_BYTES > self.position.cursor().seq;
        let largest = if cfg!(target_family = "wasm") && has_large_records {
            2 * PAGE_BYTES
        } else {
            PAGE_BYTES
        };
        let mut size =
            (self.limit as u64).saturating_mul(USUAL_RECORD_BYTES).clamp(4 << 10, largest);
        let mut flow = ControlFlow::Continue(());
        while flow.is_continue() && !self.is_over() && self.position.offset() - start < budget {
            let bytes = log.bytes(lines.offset()..self.end.min(lines.offset() + size)).await?;
            flow = lines.feed(bytes, |line| self.take(line, page));
            if flow.is_continue() && lines.offset() == self.end {
                flow = self.take(lines.unterminated(), page);
            }
            size = largest.min(size * 4);
        }
        page.cursor = self.position.cursor();
        Ok(flow.break_value().flatten())
    }

    /// The next page of a scan that salvages. It fails only at a record in a newer format.
    pub(crate) async fn next_page(&mut self, view: &mut View) -> Attempt<Page> {
        let mut page = Page::new(None, view);
        match self.decode(&mut view.log, PAGE_BYTES, &mut page).await? {
            Some(newer) => Err(Error::from(newer).into()),
            None => Ok(page),
        }
    }

    fn take(&mut self, line: Line<'_>, page: &mut Page) -> ControlFlow<Option<Damage>> {
        line.each_part(|part| self.take_part(part, page))
    }

    fn take_part<'a>(
        &mut self,
        mut line: Line<'a>,
        page: &mut Page,
    ) -> ControlFlow<Option<Damage>, Option<Line<'a>>> {
        let before = self.position;
        let (verdict, rest) = self.position.pass_part(&mut line);
        if let Some(damage) = verdict.damage {
            if !self.salvage || damage.kind == DamageKind::NewerFormat {
                self.position = before;
                return ControlFlow::Break(Some(damage));
            }
            page.damage.extend((page.damage.len() < LISTED_DAMAGE).then_some(damage));
        }
        if let Some(record) = &verdict.record {
            page.records.push(record);
            self.limit -= 1;
        }
        if self.limit == 0 { ControlFlow::Break(None) } else { ControlFlow::Continue(rest) }
    }
}
