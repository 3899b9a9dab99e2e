//! Turning a stream of UTF-8 or UTF-16 into UTF-8.
//!
//! The standard library does the decoding, and this only carries a character across two chunks. `encoding_rs`
//! would do both, but its tables add 121 kB to the gzipped `tools.wasm`, which is 46% more.

use alloc::{borrow::Cow, vec::Vec};

/// Replaces invalid UTF-16. It is invalid UTF-8, so its line is refused and not silently altered.
const NOT_TEXT: u8 = 0xFF;

#[derive(Clone, Debug)]
pub(crate) struct Encoding {
    kind: Option<Kind>,
    /// Bytes that are too few to show the encoding, or to make a whole character.
    held: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    pub(crate) fn new() -> Self {
        Self { kind: None, held: Vec::new() }
    }

    /// Decodes the next chunk, without any byte order mark.
    pub(crate) fn decode<'a>(&mut self, chunk: &'a [u8], is_over: bool) -> Cow<'a, [u8]> {
        if let Some(Kind::Utf8) = self.kind {
            return chunk.into();
        }
        self.held.extend_from_slice(chunk);
        if self.kind.is_none() && (is_over || self.held.len() >= 4) {
            // With no mark, this is the rule of RFC 4627, section 3: JSON starts with two ASCII characters.
            let (kind, mark) = match self.held[..] {
                [0xEF, 0xBB, 0xBF, ..] => (Kind::Utf8, 3),
                [0xFF, 0xFE, ..] => (Kind::Utf16(u16::from_le_bytes), 2),
                [0xFE, 0xFF, ..] => (Kind::Utf16(u16::from_be_bytes), 2),
                [1..=255, 0, 1..=255, 0, ..] => (Kind::Utf16(u16::from_le_bytes), 0),
                [0, 1..=255, 0, 1..=255, ..] => (Kind::Utf16(u16::from_be_bytes), 0),
                _ => (Kind::Utf8, 0),
            };
            self.held.drain(..mark);
            self.kind = Some(kind);
        }
        Cow::Owned(match self.kind {
            None => Vec::new(),
            Some(Kind::Utf8) => core::mem::take(&mut self.held),
            Some(Kind::Utf16(unit)) => self.transcode(unit, is_over),
        })
    }

    fn transcode(&mut self, unit: fn([u8; 2]) -> u16, is_over: bool) -> Vec<u8> {
        let (mut pairs, _) = self.held.as_chunks();
        if let [whole @ .., last] = pairs
            && (0xD800..0xDC00).contains(&unit(*last))
        {
            pairs = whole;
        }
        let mut text = Vec::new();
        for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
            match c {
                Ok(c) => text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(_) => text.push(NOT_TEXT),
            }
        }
        self.held.drain(..2 * pairs.len());
        text.extend((is_over && !self.held.is_empty()).then_some(NOT_TEXT));
        text
    }
}
