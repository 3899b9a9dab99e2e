//! Reading the last records, and paging backward.

use alloc::boxed::Box;

use super::Session;
use super::page::{Page, Stretch};
use super::source::{Attempt, persist};
use super::task::{Task, runnable};
use super::view::View;
use crate::jsonl::TailBounds;
use crate::log::{Bound, Seek};
use crate::{Cursor, Error};

/// Reads the last records, oldest first. With both bounds set, the tighter one applies.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Tail {
    session: Session,
    bounds: TailBounds,
    before: Option<Cursor>,
    salvage: bool,
}

impl Tail {
    pub(super) fn new(session: &Session) -> Self {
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

    /// Ends just before this record instead of at the end of the log. To page backward, pass the
    /// first cursor of the last page, for as long as pages are `truncated`.
    pub fn before(self, cursor: impl Into<Cursor>) -> Self {
        Self { before: Some(cursor.into()), ..self }
    }

    /// Passes over damage and lists it in [`Page::damage`], instead of failing.
    pub fn salvage(self) -> Self {
        Self { salvage: true, ..self }
    }

    fn into_task(self) -> Task<Page> {
        self.session.clone().task(|_| Box::pin(async move { persist!(self.attempt().await) }))
    }

    async fn attempt(&self) -> Attempt<Page> {
        let (limit, bytes) = self.bounds.resolve()?;
        self.session.store().require(crate::Capability::Events)?;
        let mut view = self.session.look().await?;
        let (end, last_seq) = self.find_end(&mut view).await?;
        let after = Cursor::from(last_seq.saturating_sub(limit as u64));
        let position =
            view.log.search(Seek::within(end, after, end.offset.saturating_sub(bytes))).await??;

        let mut page = Page::new(&self.session, &view);
        let mut stretch =
            Stretch { position, end: end.offset, limit: usize::MAX, salvage: self.salvage };
        if let Some(damage) = stretch.decode(&mut view.log, u64::MAX, &mut page).await? {
            return Err(Error::from(damage).into());
        }
        page.truncated = position.cursor().seq > 0 || (self.before.is_none() && page.torn > 0);
        Ok(page)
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

runnable!(Tail => Page);
