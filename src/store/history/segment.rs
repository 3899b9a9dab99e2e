//! Segments: runs of records, each of which follows the one before, and finding records in them.

use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};

use crate::backend::Key;
use crate::log::{Bound, FIRST_READ, Line, Lines, Position, Sealed, Seek};
use crate::store::schema::{BranchName, CursorPath};
use crate::store::txn::{Attempt, Interrupt, LogReader, STAGE_BYTES, Store};
use crate::{Cursor, Error, Timestamp};

/// The lines of the records after `after`, up to and including `tip`, and where they are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) after: Cursor,
    pub(crate) tip: Cursor,
    /// An index into the [`Sources`].
    pub(super) source: usize,
    pub(super) start: u64,
    /// `None` for the end of a source that is yet to be opened.
    pub(super) end: Option<u64>,
}

impl Segment {
    pub(crate) fn name(self) -> BranchName {
        BranchName { after: self.after, tip: self.tip }
    }

    pub(super) fn may_hold(self, cursor: Cursor) -> bool {
        self.after.seq < cursor.seq && cursor.seq <= self.tip.seq
    }
}

/// What kind of object a source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Log,
    Branch(BranchName),
    /// Records from another copy of the session.
    Incoming,
    /// The same, in an object that may be renamed into place.
    #[cfg(feature = "sync")]
    Upload,
}

pub(super) struct Source {
    pub(super) origin: Origin,
    pub(super) key: Key,
    /// A branch's object is opened only when it is needed, so that a session may have many.
    reader: Option<LogReader>,
}

/// The objects that a tree's segments lie in.
pub(super) struct Sources {
    pub(super) store: Store,
    pub(super) all: Vec<Source>,
}

/// What a binary search compares a segment's records with.
#[derive(Clone, Copy)]
pub(super) enum RecordSet<'a> {
    Segment(Segment),
    #[cfg_attr(
        not(feature = "sync"),
        expect(dead_code, reason = "only sync applies removal markers")
    )]
    Path(&'a CursorPath),
}

impl Sources {
    /// Adds a source, and gives all of it as a segment.
    pub(super) fn add(
        &mut self,
        origin: Origin,
        key: Key,
        reader: Option<LogReader>,
        BranchName { after, tip }: BranchName,
    ) -> Segment {
        self.all.push(Source { origin, key, reader });
        Segment { after, tip, source: self.all.len() - 1, start: 0, end: None }
    }

    pub(super) fn origin(&self, segment: Segment) -> Origin {
        self.all[segment.source].origin
    }

    /// Whether `segment` is exactly what one of the branches' objects holds.
    pub(super) fn is_stored(&self, segment: Segment) -> bool {
        self.origin(segment) == Origin::Branch(segment.name())
    }

    pub(super) async fn reader(&mut self, source: usize) -> Attempt<&mut LogReader> {
        let Source { key, reader, .. } = &mut self.all[source];
        if reader.is_none() {
            let opened = LogReader::open(&self.store, key, FIRST_READ).await?;
            *reader = opened.version.is_some().then_some(opened);
        }
        // The object was listed, so another writer has just removed it.
        reader.as_mut().ok_or(Interrupt::Changed)
    }

    pub(super) async fn range(&mut self, segment: Segment) -> Attempt<Range<u64>> {
        let len = self.reader(segment.source).await?.len();
        Ok(segment.start..segment.end.unwrap_or(len))
    }

    /// All of `range`, which is small.
    pub(super) async fn bytes(&mut self, source: usize, mut range: Range<u64>) -> Attempt<Vec<u8>> {
        let (reader, mut bytes) = (self.reader(source).await?, Vec::new());
        while !range.is_empty() {
            let piece = reader.bytes(range.clone()).await?;
            range.start += piece.len() as u64;
            bytes.extend_from_slice(piece);
        }
        Ok(bytes)
    }

    async fn seek(&mut self, segment: Segment, cursor: Cursor) -> Attempt<Result<Position, Error>> {
        let Range { start, end } = self.range(segment).await?;
        let end = Bound { offset: end, seq: segment.tip.seq };
        let seek = Seek::between(Position::after(segment.after, start), end, cursor);
        self.reader(segment.source).await?.search(seek).await
    }

    /// Where the line of the record `cursor` ends, if `segment` holds that record.
    pub(super) async fn find(&mut self, segment: Segment, cursor: Cursor) -> Attempt<Option<u64>> {
        if cursor == segment.tip {
            return Ok(Some(self.range(segment).await?.end));
        } else if !segment.may_hold(cursor) || cursor.seq == segment.tip.seq {
            return Ok(None);
        }
        match self.seek(segment, cursor).await? {
            Ok(position) => Ok((position.cursor() == cursor).then(|| position.offset())),
            Err(Error::StaleCursor { .. } | Error::Trimmed { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The last record of `segment` whose `seq` is at most this, or else the record before the segment.
    pub(super) async fn last_up_to(&mut self, segment: Segment, seq: u64) -> Attempt<Cursor> {
        if seq >= segment.tip.seq {
            Ok(segment.tip)
        } else if seq <= segment.after.seq {
            Ok(segment.after)
        } else {
            Ok(self.seek(segment, seq.into()).await??.cursor())
        }
    }

    /// Where the line of the record `cursor` ends. The segment must hold it.
    pub(super) async fn end_of_line(&mut self, segment: Segment, cursor: Cursor) -> Attempt<u64> {
        Ok(self.seek(segment, cursor).await??.offset())
    }

    /// It is 0 if damage hides that record.
    pub(super) async fn time_of_tip(&mut self, segment: Segment) -> Attempt<Timestamp> {
        Ok(self.seek(segment, segment.tip).await?.map(|end| end.ts()).unwrap_or_default())
    }

    /// The last record of `segment` that is also in `set`, given that `shared` is in both. Histories that have
    /// parted never meet again, so a binary search finds it.
    pub(super) async fn last_shared(
        &mut self,
        segment: Segment,
        mut shared: Cursor,
        set: RecordSet<'_>,
    ) -> Attempt<Cursor> {
        let last_seq = match set {
            RecordSet::Segment(other) => other.tip.seq,
            RecordSet::Path(path) => path.last_seq(),
        };
        let (mut low, mut high) = (shared.seq, segment.tip.seq.min(last_seq));
        // Most often one of the two continues the other, so the first guess is the end.
        let mut guess = high;
        while low < high {
            let record = self.last_up_to(segment, guess).await?;
            let is_shared = match set {
                RecordSet::Segment(other) => self.find(other, record).await?.is_some(),
                RecordSet::Path(path) => path.contains(record),
            };
            if is_shared {
                (shared, low) = (record, guess);
            } else {
                high = guess - 1;
            }
            guess = high - (high - low) / 2;
        }
        Ok(shared)
    }

    /// Shows `visit` each line of `segment`, until it breaks.
    pub(super) async fn scan(
        &mut self,
        segment: Segment,
        visit: &mut (dyn FnMut(Line<'_>) -> ControlFlow<()> + Send),
    ) -> Attempt<()> {
        let Range { start, end } = self.range(segment).await?;
        let (reader, mut lines) = (self.reader(segment.source).await?, Lines::at(start));
        while lines.offset() < end {
            let size =
                (lines.offset() - start).saturating_mul(3).clamp(FIRST_READ, STAGE_BYTES as u64);
            let bytes = reader.bytes(lines.offset()..end.min(lines.offset() + size)).await?;
            if lines.feed(bytes, &mut *visit).is_break() {
                return Ok(());
            }
        }
        let _ = visit(lines.unterminated());
        Ok(())
    }

    /// The first good record of `segment`.
    pub(super) async fn first(&mut self, segment: Segment) -> Attempt<Cursor> {
        let (mut position, mut first) =
            (Position::after(segment.after, segment.start), segment.tip);
        let mut visit = |line: Line<'_>| {
            let Some(record) = position.pass(line).record else { return ControlFlow::Continue(()) };
            first = record.cursor;
            ControlFlow::Break(())
        };
        self.scan(segment, &mut visit).await?;
        Ok(first)
    }

    /// The cursors of `segment`. For a damaged line, that is the one which it states, since other copies
    /// of the session may have that record intact.
    pub(super) async fn cursors(&mut self, segment: Segment) -> Attempt<CursorPath> {
        let mut position = Position::after(segment.after, segment.start);
        let mut path = CursorPath::after(segment.after);
        let mut visit = |line: Line<'_>| {
            let good = position.pass(line).record.map(|record| record.cursor);
            let stated = || Sealed::parse(line.bytes).map(|sealed| sealed.stated_cursor());
            let next = position.cursor().seq.max(path.last_seq()) + 1;
            if let Some(cursor) = good.or_else(|| stated().filter(|stated| stated.seq == next)) {
                path.push(cursor);
            }
            ControlFlow::Continue(())
        };
        self.scan(segment, &mut visit).await?;
        Ok(path)
    }
}
