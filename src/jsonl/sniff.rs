//! Telling a logkeel log from other JSON Lines.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::limits::LINE_BYTES;
use crate::log::{Line, Lines, Sealed};

/// How many lines are examined. One is not enough, since a log's first line may be damaged or another
/// program's.
const SNIFFED_LINES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Log,
    Plain,
}

/// Keeps the start of a stream until it shows the format.
#[derive(Clone, Debug)]
pub(crate) struct Sniffer {
    lines: Lines,
    seen: usize,
    kept: Vec<u8>,
}

impl Sniffer {
    pub(crate) fn new() -> Self {
        Self { lines: Lines::at(0), seen: 0, kept: Vec::new() }
    }

    /// A sniffer that decides from the first line alone.
    pub(crate) fn hasty() -> Self {
        Self { seen: SNIFFED_LINES - 1, ..Self::new() }
    }

    /// Returns the format and all bytes so far, once it is known or the stream `is_over`.
    pub(crate) fn push(&mut self, chunk: &[u8], is_over: bool) -> Option<(Format, Vec<u8>)> {
        self.kept.extend_from_slice(chunk);
        let is_sealed = |line: Line<'_>| Sealed::parse(line.bytes).is_some();
        let flow = self.lines.feed(chunk, |line| {
            self.seen += usize::from(!line.is_blank());
            match self.seen {
                _ if is_sealed(line) => ControlFlow::Break(Format::Log),
                SNIFFED_LINES => ControlFlow::Break(Format::Plain),
                _ => ControlFlow::Continue(()),
            }
        });
        let format = match flow {
            ControlFlow::Break(format) => format,
            _ if is_over && is_sealed(self.lines.unterminated()) => Format::Log,
            _ if is_over || self.kept.len() > LINE_BYTES => Format::Plain,
            ControlFlow::Continue(()) => return None,
        };
        Some((format, core::mem::take(&mut self.kept)))
    }
}
