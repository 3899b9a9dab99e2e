//! The start of a log up to a cursor, which a rewind keeps, and a fork or an export copies.

use alloc::vec::Vec;
use core::ops::Range;

use super::handle::Session;
use super::page::PAGE_BYTES;
use crate::log::{self, SEAL_BYTES, Seek};
use crate::store::txn::{Attempt, Interrupt, LogReader, Staging, View};
use crate::{Cursor, Error};

/// A log that ends with a chosen record: its first `keep` bytes, then `ending`.
pub(crate) struct Prefix {
    pub(crate) keep: u64,
    /// If the cut is inside a batch, the rewritten end of the last line, which closes that batch.
    pub(crate) ending: Vec<u8>,
    /// [`Cursor::START`] if no record is kept.
    pub(crate) last: Cursor,
}

impl Prefix {
    pub(crate) async fn find(view: &mut View, cursor: Cursor) -> Attempt<Self> {
        let mut position =
            view.log.search(Seek::new(cursor.unchecked_start(), &view.end)).await??;
        let last = position.cursor();
        if last == Cursor::START && [0, view.base()].contains(&cursor.seq) {
            return Ok(Self { keep: 0, ending: Vec::new(), last });
        } else if last.seq != cursor.seq {
            return Err(Error::stale(cursor).into());
        } else if !cursor.is_checked() {
            // Seeking a bare `seq` also skips any damage after its record, which must not be kept.
            position = view.log.search(Seek::new(last, &view.end)).await??;
        }
        Self::ending_at(view, position.offset(), last).await
    }

    /// The log up to `offset`, where the line of the record `last` ends.
    pub(crate) async fn ending_at(view: &View, offset: u64, last: Cursor) -> Attempt<Self> {
        let start = offset.saturating_sub(2 * SEAL_BYTES as u64);
        let (kept, ending) = log::end_after(&view.log.fetch(start..offset).await?, last);
        Ok(Self { keep: start + kept as u64, ending, last })
    }
}

/// Reads a log's bytes up to a record, a piece at a time.
///
/// A log's generation may change although these bytes don't, and a long copy that started over each time
/// might never end. So the copy goes on for as long as that record, its anchor, is still at the same offset.
pub(crate) struct LogCopier {
    session: Session,
    log: LogReader,
    range: Range<u64>,
    /// The anchor's cursor, and where its line ends unless damage hides that.
    anchor: (Cursor, Option<u64>),
}

impl LogCopier {
    /// Copies `range`, which lies before the end of the line of `last` or of the damage after it.
    pub(crate) async fn new(
        session: &Session,
        view: &mut View,
        range: Range<u64>,
        last: Cursor,
    ) -> Attempt<Self> {
        let found = view.log.search(Seek::new(last.unchecked_start(), &view.end)).await?;
        let anchor = (last, found.ok().map(|position| position.offset()));
        Ok(Self { session: session.clone(), log: view.log.without_cache(), range, anchor })
    }

    /// The next piece. It is interrupted if the history has changed.
    pub(crate) async fn next(&mut self) -> Attempt<Option<Vec<u8>>> {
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
    pub(crate) async fn extend_to_end(&mut self) -> Attempt<View> {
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
        let ((last, offset), mut view) = (self.anchor, self.session.current_view().await?);
        let found = view.log.search(Seek::new(last, &view.end)).await?;
        let is_in_place = last != Cursor::START
            && found.is_ok_and(|position| Some(position.offset()) == offset)
            && view.log.len() >= self.range.end;
        is_in_place.then_some(view).ok_or(Interrupt::Changed)
    }

    pub(crate) async fn copy_to(&mut self, staging: &mut Staging) -> Attempt<()> {
        while let Some(piece) = self.next().await? {
            staging.push(&piece).await?;
        }
        Ok(())
    }
}
