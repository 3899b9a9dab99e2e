//! Splitting a stream of chunks into lines.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::limits::LINE_BYTES;

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// One line. Only LF ends it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) start: u64,
    /// The offset past its newline, if it has one.
    pub(crate) end: u64,
    /// Its bytes without the white space around them, or only its start if it is too long.
    pub(crate) bytes: &'a [u8],
    /// How many bytes come before those.
    indent: usize,
    pub(crate) too_long: bool,
    /// The same bytes, if they are known to be UTF-8.
    pub(super) checked: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub(crate) fn new(start: u64, end: u64, mut bytes: &'a [u8]) -> Self {
        let len = bytes.len();
        if start == 0 {
            bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
        }
        bytes = bytes.trim_ascii_start();
        let (indent, too_long) = (len - bytes.len(), len > LINE_BYTES);
        Self { start, end, bytes: bytes.trim_ascii_end(), indent, too_long, checked: None }
    }

    fn of_text(start: u64, end: u64, text: &'a str) -> Self {
        let unindented = text.trim_ascii_start();
        let checked = unindented.trim_ascii_end();
        Self {
            start,
            end,
            bytes: checked.as_bytes(),
            indent: text.len() - unindented.len(),
            too_long: text.len() > LINE_BYTES,
            checked: Some(checked),
        }
    }

    /// The line up to `at` in its bytes, and the rest of it.
    pub(super) fn split_at(self, at: usize) -> (Self, Self) {
        let ((first, rest), middle) =
            (self.bytes.split_at(at), self.start + (self.indent + at) as u64);
        (
            Self { end: middle, bytes: first.trim_ascii_end(), checked: None, ..self },
            Self::new(middle, self.end, rest),
        )
    }

    /// Gives `visit` the line, and then any rest of it that `visit` gives back. See
    /// [`Position::pass_part`](super::Position::pass_part).
    pub(crate) fn each_part<B>(
        self,
        mut visit: impl FnMut(Self) -> ControlFlow<B, Option<Self>>,
    ) -> ControlFlow<B> {
        let mut rest = Some(self);
        while let Some(line) = rest {
            rest = visit(line)?;
        }
        ControlFlow::Continue(())
    }

    /// [`each_part`](Self::each_part), with no way to stop.
    pub(crate) fn all_parts(self, mut visit: impl FnMut(Self) -> Option<Self>) {
        let mut rest = Some(self);
        while let Some(line) = rest {
            rest = visit(line);
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.bytes.is_empty() && !self.too_long
    }
}

/// Splits chunks into lines. It buffers at most one line, and only enough of that to see that it is too long.
#[derive(Clone, Debug)]
pub(crate) struct Lines {
    /// Where the line being gathered starts.
    start: u64,
    /// Where the next chunk starts.
    offset: u64,
    gathered: Vec<u8>,
}

impl Lines {
    pub(crate) fn at(offset: u64) -> Self {
        Self { start: offset, offset, gathered: Vec::new() }
    }

    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// Visits each line that `chunk` completes. After a break, the rest of the chunk is dropped.
    pub(crate) fn feed<B>(
        &mut self,
        chunk: &[u8],
        mut visit: impl FnMut(Line<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        // Validating the UTF-8 of all whole lines at once is far quicker. The first line is left out, since
        // it may continue from the previous chunk.
        let second = memchr::memchr(b'\n', chunk).map_or(0, |newline| newline + 1);
        let whole_lines =
            &chunk[second..memchr::memrchr(b'\n', chunk).map_or(0, |newline| newline + 1)];
        let text = simdutf8::basic::from_utf8(whole_lines).unwrap_or_default();
        let mut from = 0;
        for newline in memchr::memchr_iter(b'\n', chunk) {
            let bytes = &chunk[from..newline];
            let checked = from.checked_sub(second).and_then(|at| text.get(at..at + bytes.len()));
            from = newline + 1;
            self.offset += bytes.len() as u64 + 1;
            let flow = visit(match checked {
                Some(text) => Line::of_text(self.start, self.offset, text),
                None if self.gathered.is_empty() => Line::new(self.start, self.offset, bytes),
                None => {
                    self.gather(bytes);
                    Line::new(self.start, self.offset, &self.gathered)
                }
            });
            self.start = self.offset;
            self.gathered.clear();
            flow?;
        }
        self.offset += (chunk.len() - from) as u64;
        self.gather(&chunk[from..]);
        ControlFlow::Continue(())
    }

    /// Visits every line that `chunk` completes.
    pub(crate) fn feed_all(&mut self, chunk: &[u8], mut visit: impl FnMut(Line<'_>)) {
        let ControlFlow::Continue(()) = self.feed::<core::convert::Infallible>(chunk, |line| {
            visit(line);
            ControlFlow::Continue(())
        });
    }

    fn gather(&mut self, bytes: &[u8]) {
        let room = LINE_BYTES + 1 - self.gathered.len();
        self.gathered.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    /// The bytes after the last newline.
    pub(crate) fn unterminated_bytes(&self) -> &[u8] {
        &self.gathered
    }

    /// What follows the last newline, as a line. It is blank if nothing does.
    pub(crate) fn unterminated(&self) -> Line<'_> {
        Line::new(self.start, self.offset, &self.gathered)
    }
}
