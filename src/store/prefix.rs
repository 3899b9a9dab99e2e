//! The start of a log, up to a cursor: what a rewind keeps, and a fork or an export copies.

use alloc::vec::Vec;
use core::ops::Range;

use super::Session;
use super::page::PAGE_BYTES;
use super::source::Source;
use super::staging::Staging;
use super::txn::{Attempt, Interrupt};
use super::view::View;
use crate::log::{self, SEAL_BYTES, Seek};
use crate::{Cursor, Error};

/// A log that ends with a chosen record: its first `keep` bytes, then `ending`.
pub(super) struct Prefix {
    pub(super) keep: u64,
    /// Closes the batch that the cut runs through.
    pub(super) ending: Vec<u8>,
    /// [`Cursor::START`] if no record is kept.
    pub(super) last: Cursor,
}

impl Prefix {
    pub(super) async fn find(view: &mut View, cursor: Cursor) -> Attempt<Self> {
        let mut position =
            view.log.search(Seek::new(cursor.unchecked_start(), &view.end)).await??;
        let last = position.cursor();
        if last == Cursor::START && [0, view.base()].contains(&cursor.seq) {
            return Ok(Self { keep: 0, ending: Vec::new(), last });
        } else if last.seq != cursor.seq {
            return Err(Error::stale(cursor).into());
        } else if !cursor.is_checked() {
            // A bare `seq` leads past any damage that follows its record.
            position = view.log.search(Seek::new(last, &view.end)).await??;
        }
        Self::ending_at(view, position.offset(), last).await
    }

    /// The log up to `offset`, where the line of the record `last` ends.
    pub(super) async fn ending_at(view: &View, offset: u64, last: Cursor) -> Attempt<Self> {
        let start = offset.saturating_sub(2 * SEAL_BYTES as u64);
        let (kept, ending) = log::end_after(&view.log.fetch(start..offset).await?, last);
        Ok(Self { keep: start + kept as u64, ending, last })
    }
}

/// Reads a log's bytes up to a record, a piece at a time, for as long as they stay in place.
///
/// A generation may change with no byte changing, and a long copy that started over each time might
/// never end. So this looks whether the record is still where it was.
pub(super) struct Copier {
    session: Session,
    log: Source,
    range: Range<u64>,
    /// The record, and where its line ends unless damage hides that.
    anchor: (Cursor, Option<u64>),
}

impl Copier {
    /// Copies `range`, which lies before the end of the line of `last` or of the damage after it.
    pub(super) async fn new(
        session: &Session,
        view: &mut View,
        range: Range<u64>,
        last: Cursor,
    ) -> Attempt<Self> {
        let found = view.log.search(Seek::new(last.unchecked_start(), &view.end)).await?;
        let anchor = (last, found.ok().map(|position| position.offset()));
        Ok(Self { session: session.clone(), log: view.log.emptied(), range, anchor })
    }

    /// It is interrupted if the history has changed.
    pub(super) async fn next(&mut self) -> Attempt<Option<Vec<u8>>> {
        let piece = self.range.start..self.range.end.min(self.range.start + PAGE_BYTES);
        while !piece.is_empty() {
            match self.log.fetch(piece.clone()).await {
                Err(Interrupt::Changed) => {}
                fetched => {
                    self.range.start = piece.end;
                    return fetched.map(Some);
                }
            }
            self.log = self.find_again().await?.log;
        }
        Ok(None)
    }

    /// Makes a finished copy go on to where the log ends now, and gives that view. It is interrupted
    /// unless the bytes that it has copied are sure to be in the log still.
    pub(super) async fn extend_to_end(&mut self) -> Attempt<View> {
        // The anchor vouches for nothing after it, such as a torn tail that a writer has since cut.
        if self.anchor.1 != Some(self.range.end) {
            return Err(Interrupt::Changed);
        }
        let mut view = self.find_again().await?;
        let (range, last) = (self.range.start..view.log.len(), view.end.cursor());
        *self = Self::new(&self.session, &mut view, range, last).await?;
        Ok(view)
    }

    /// Looks at the session again. It is interrupted unless the anchor's record is still where it was.
    async fn find_again(&self) -> Attempt<View> {
        let ((last, offset), mut view) = (self.anchor, self.session.view().await?);
        let found = view.log.search(Seek::new(last, &view.end)).await?;
        let is_in_place = last != Cursor::START
            && found.is_ok_and(|position| Some(position.offset()) == offset)
            && view.log.len() >= self.range.end;
        is_in_place.then_some(view).ok_or(Interrupt::Changed)
    }

    pub(super) async fn copy_to(&mut self, staging: &mut Staging) -> Attempt<()> {
        while let Some(piece) = self.next().await? {
            staging.push(&piece).await?;
        }
        Ok(())
    }
}
