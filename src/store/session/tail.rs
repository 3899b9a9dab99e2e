//! Reading the last records, and paging backward.

use alloc::boxed::Box;

use super::handle::Session;
use super::page::{Page, Scan};
use crate::jsonl::{Bounds, TailBounds};
use crate::log::{Bound, FIRST_READ, Seek};
use crate::store::runtime::runnable;
use crate::store::txn::{Attempt, FIRST_READ_BYTES, View};
use crate::{Cursor, Error};

/// How much of the log a tail by turns reads first. It reads four times as much each time that it finds too few.
const FIRST_WINDOW: u64 = 16 << 10;
/// Enough for a message, on average. Reading too much costs less than a second round trip.
const AMPLE_RECORD_BYTES: u64 = 1200;
const LARGEST_FIRST_READ: u64 = 128 << 10;

/// Reads the last records, oldest first. With several bounds set, the tightest one applies.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Tail {
    session: Session,
    bounds: TailBounds,
    before: Option<Cursor>,
    salvage: bool,
}

impl Tail {
    pub(crate) fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            bounds: TailBounds::default(),
            before: None,
            salvage: false,
        }
    }

    /// Reads at most this many records, even if that starts inside a batch.
    pub fn limit(self, records: usize) -> Self {
        Self { bounds: self.bounds.limit(records), ..self }
    }

    /// Reads only the records whose stored lines fit in this many bytes, from 1 to 16 MiB.
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bounds: self.bounds.bytes(bytes), ..self }
    }

    /// Reads at most this many whole [turns](crate::op::Append::turn), within the other bounds and 16 MiB.
    /// So a model's context never begins between a tool call and its result. The records before the
    /// first mark count as a turn.
    ///
    /// A turn that doesn't fit is left out with all before it, and sets [`Page::oversized_turn`].
    pub fn turns(self, turns: usize) -> Self {
        Self { bounds: self.bounds.turns(turns), ..self }
    }

    /// Ends just before this record instead of at the end of the log. To page backward, pass the
    /// first cursor of the last page, for as long as pages are `truncated`.
    pub fn before(self, cursor: impl Into<Cursor>) -> Self {
        Self { before: Some(cursor.into()), ..self }
    }

    /// Reads the history that ends in this [branch](crate::Branch), instead of the live one. It fails with
    /// `NotFound` if the session has no such record.
    pub fn branch(self, id: Cursor) -> Self {
        Self { session: self.session.on_branch(id), ..self }
    }

    /// Passes over damage and lists it in [`Page::damage`], instead of failing.
    pub fn salvage(self) -> Self {
        Self { salvage: true, ..self }
    }

    async fn attempt(&self) -> Attempt<Page> {
        let bounds = self.bounds.resolve()?;
        self.session.store().require(crate::Capability::Events)?;
        let is_of_last_records = self.before.is_none() && bounds.turns.is_none();
        let expected =
            (bounds.limit as u64).saturating_mul(self.ample_record_bytes()).min(bounds.bytes);
        let first_read = if is_of_last_records {
            expected.clamp(FIRST_READ, LARGEST_FIRST_READ)
        } else {
            FIRST_READ_BYTES
        };
        let mut view = self.session.view_with_last(first_read).await?;
        let (end, last_seq) = self.find_end(&mut view).await?;
        let mut after = Cursor::from(last_seq.saturating_sub(bounds.limit as u64));
        let mut span = bounds.turns.map_or(bounds.bytes, |_| bounds.bytes.min(FIRST_WINDOW));
        let mut page = loop {
            let seek = Seek::within(end, after, end.offset.saturating_sub(span));
            let position = view.log.search(seek).await??;
            let mut page = Page::new(Some(self.session.id()), &view);
            // Damage matters only if it lies inside the turns that are kept, which is not yet known.
            let salvage = self.salvage || bounds.turns.is_some();
            let mut scan = Scan { position, end: end.offset, limit: usize::MAX, salvage };
            if let Some(damage) = scan.decode(&mut view.log, u64::MAX, &mut page).await? {
                return Err(Error::from(damage).into());
            }
            page.truncated = position.cursor().seq > 0;
            // The start was chosen by `seq`, so a gap that a repair left makes the page too short.
            let missing = (bounds.limit - bounds.limit.min(page.records.len())) as u64;
            let has_gap = page.records.iter().any(|record| record.gap > 0);
            if has_gap && missing > 0 && (1..=after.seq).contains(&position.cursor().seq) {
                after = position.cursor().seq.saturating_sub(missing).into();
                continue;
            }
            let is_widest =
                span >= bounds.bytes.min(end.offset) || position.cursor().seq <= after.seq;
            if keep_whole_turns(&mut page, bounds, is_widest) {
                break page;
            }
            span = bounds.bytes.min(span * 4);
        };
        if let Some(&damage) = page.damage.first().filter(|_| !self.salvage) {
            return Err(Error::from(damage).into());
        }
        page.truncated |= self.before.is_none() && page.torn > 0;
        Ok(page)
    }

    /// A log of tokens has far shorter records than one of messages, and the handle may have seen which this is.
    fn ample_record_bytes(&self) -> u64 {
        let known = self.session.known().log_end;
        let mean = known.and_then(|(version, end)| version.len.checked_div(end.cursor().seq));
        mean.map_or(AMPLE_RECORD_BYTES, |mean| AMPLE_RECORD_BYTES.min(mean.saturating_mul(3) / 2))
    }

    /// Where the tail ends, and the `seq` to count back from.
    async fn find_end(&self, view: &mut View) -> Attempt<(Bound, u64)> {
        let (mut end, last_seq) = (Bound::from(&view.end), view.end.cursor().seq);
        let Some(before) = self.before else { return Ok((end, last_seq)) };
        if before.is_checked() {
            let offset = view.log.search(Seek::within(end, before, 0)).await??.offset();
            end = Bound { offset, seq: before.seq };
        }
        let previous = Cursor::from(before.seq.saturating_sub(1));
        let position = view.log.search(Seek::within(end, previous, 0)).await??;
        Ok((
            Bound { offset: position.offset(), seq: previous.seq.min(end.seq) },
            position.cursor().seq,
        ))
    }
}

runnable!(Tail => Page, |tail| tail.session.clone().task(|session| async move {
    session.store().txn().run(tail, |tail, _| Box::pin(tail.attempt())).await
}));

/// Cuts `page` to the turns asked for, if any, and tells whether a wider read is needless.
fn keep_whole_turns(page: &mut Page, bounds: Bounds, is_widest: bool) -> bool {
    let marks = page.records.iter().map(|record| record.turn);
    let Some(cut) = bounds.cut_at_turn(marks, !page.truncated) else { return true };
    if cut.is_short && !is_widest {
        return false;
    }
    if page.truncated || cut.dropped > 0 {
        page.records.drop_first(cut.dropped);
        let first = page.records.first().map_or(u64::MAX, |first| first.seq);
        page.damage.retain(|damage| damage.after >= first);
        page.truncated = true;
    }
    page.oversized_turn = cut.is_short;
    true
}
