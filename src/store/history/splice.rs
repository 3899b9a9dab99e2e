//! Joining segments into the bytes of one object.

use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};

use super::segment::{Origin, Segment};
use super::tree::Tree;
use crate::log::{self, Line, SEAL_BYTES};
use crate::store::txn::Attempt;
use crate::{Cursor, Error};

/// The bytes of a path through a tree, described and not yet read.
#[derive(Default)]
pub(crate) struct Splice {
    pub(super) pieces: Vec<Piece>,
}

pub(super) enum Piece {
    /// Part of one of the tree's sources.
    Range(usize, Range<u64>),
    /// The rewritten marks of a line.
    Bytes(Vec<u8>),
}

impl Piece {
    fn len(&self) -> u64 {
        match self {
            Self::Range(_, range) => range.end - range.start,
            Self::Bytes(bytes) => bytes.len() as u64,
        }
    }
}

impl Splice {
    pub(crate) fn len(&self) -> u64 {
        self.pieces.iter().map(Piece::len).sum()
    }

    fn push(&mut self, piece: Piece) {
        self.pieces.extend(Some(piece).filter(|piece| piece.len() > 0));
    }
}

impl Tree {
    /// The lines of `path`, whose segments are oldest first. Any batch that a segment's end cuts short is closed.
    pub(crate) async fn splice(&mut self, path: &[Segment]) -> Attempt<Splice> {
        self.splice_onto(Splice::default(), path).await
    }

    /// The same as a log, whose first line must say what came before it.
    pub(crate) async fn splice_log(&mut self, path: &[Segment]) -> Attempt<Splice> {
        let (mut path, mut splice) = (join_adjacent(path), Splice::default());
        let says_so = |first: &Segment| {
            first.after == Cursor::START
                || (self.sources.origin(*first) == Origin::Log
                    && self.log.map(|log| log.after) == Some(first.after))
        };
        if let Some(first) = path.first_mut().filter(|first| !says_so(first)) {
            let (mut original, mut end) = (Vec::new(), first.start);
            let mut take_first_line = |line: Line<'_>| {
                (original, end) = (line.bytes.to_vec(), line.end);
                if line.is_blank() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            self.sources.scan(*first, &mut take_first_line).await?;
            // A line that another program wrote has no place for the mark.
            let marked =
                first.after.checksum.and_then(|origin| log::with_origin(&original, origin));
            let mut line =
                marked.ok_or_else(|| Error::unreadable(&self.sources.all[first.source].key))?;
            if line.trim_ascii_end() != original {
                let (kept, ending) = log::end_after(&line, first.tip);
                line.truncate(kept);
                splice.push(Piece::Bytes([line, ending].concat()));
                first.start = end;
            }
        }
        self.splice_onto(splice, &path).await
    }

    async fn splice_onto(&mut self, mut splice: Splice, path: &[Segment]) -> Attempt<Splice> {
        for segment in join_adjacent(path) {
            let Range { start, end } = self.sources.range(segment).await?;
            if start < end {
                let last = end.saturating_sub(2 * SEAL_BYTES as u64).max(start);
                let bytes = self.sources.bytes(segment.source, last..end).await?;
                let (kept, ending) = log::end_after(&bytes, segment.tip);
                splice.push(Piece::Range(segment.source, start..last + kept as u64));
                splice.push(Piece::Bytes(ending));
            }
        }
        Ok(splice)
    }

    /// As much of `range` as `splice` has.
    pub(crate) async fn read(&mut self, splice: &Splice, range: Range<u64>) -> Attempt<Vec<u8>> {
        let (mut bytes, mut offset) = (Vec::new(), 0);
        for piece in &splice.pieces {
            let within = |at: u64| at.saturating_sub(offset).min(piece.len());
            let (from, to) = (within(range.start), within(range.end));
            let index = |at| usize::try_from(at).expect("the piece is in memory");
            match piece {
                _ if from >= to => {}
                Piece::Bytes(literal) => bytes.extend_from_slice(&literal[index(from)..index(to)]),
                Piece::Range(source, own) => {
                    let read =
                        self.sources.bytes(*source, own.start + from..own.start + to).await?;
                    if bytes.is_empty() { bytes = read } else { bytes.extend(read) }
                }
            }
            offset += piece.len();
        }
        Ok(bytes)
    }
}

/// `path`, with the segments that lie side by side in one source made one.
fn join_adjacent(path: &[Segment]) -> Vec<Segment> {
    let mut joined: Vec<Segment> = Vec::new();
    for &segment in path {
        match joined.last_mut() {
            Some(last) if last.source == segment.source && last.end == Some(segment.start) => {
                (last.tip, last.end) = (segment.tip, segment.end);
            }
            _ => joined.push(segment),
        }
    }
    joined
}
