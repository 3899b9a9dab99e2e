//! Telling a logkeel log from other JSON Lines.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::log::{Line, Lines, Sealed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Log,
    Plain,
}

impl Format {
    fn of(line: Line<'_>) -> Self {
        if Sealed::parse(line.bytes).is_some() { Self::Log } else { Self::Plain }
    }
}

/// Keeps the start of a stream until its first line shows the format.
#[derive(Clone, Debug)]
pub(crate) struct Sniffer {
    lines: Lines,
    kept: Vec<u8>,
}

impl Sniffer {
    pub(crate) fn new() -> Self {
        Self { lines: Lines::at(0), kept: Vec::new() }
    }

    /// Returns the format and all bytes so far, once it is known or the stream `is_over`.
    pub(crate) fn push(&mut self, chunk: &[u8], is_over: bool) -> Option<(Format, Vec<u8>)> {
        self.kept.extend_from_slice(chunk);
        let first = self.lines.feed(chunk, |line| {
            if line.is_blank() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(Format::of(line))
            }
        });
        let format = match first {
            ControlFlow::Break(format) => format,
            _ if self.kept.len() > crate::limits::LINE_BYTES => Format::Plain,
            _ if is_over => Format::of(self.lines.unterminated()),
            ControlFlow::Continue(()) => return None,
        };
        Some((format, core::mem::take(&mut self.kept)))
    }
}
