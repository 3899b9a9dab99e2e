//! The last lines of a file.

use alloc::{format, vec::Vec};

use super::decode::{Decoded, decode_last_lines};
use crate::log::{self, Search, Step};
use crate::{Error, Result, limits};

/// How many records a tail has when it is given no bound.
const DEFAULT_LIMIT: usize = 100;
const FIRST_WINDOW: u64 = 16 << 10;

/// How much a tail may hold. With both bounds set, the tighter one applies; with neither, it is the
/// last 100 records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TailBounds {
    limit: Option<usize>,
    bytes: Option<u64>,
}

impl TailBounds {
    /// At most this many records.
    #[must_use]
    pub fn limit(self, records: usize) -> Self {
        Self { limit: Some(records), ..self }
    }

    /// Only the records that lie wholly in this many last bytes, from 1 to 16 MiB.
    #[must_use]
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// The most records, and the most bytes.
    pub(crate) fn resolve(self) -> Result<(usize, u64)> {
        match self.bytes {
            None => Ok((self.limit.unwrap_or(DEFAULT_LIMIT), u64::MAX)),
            Some(bytes @ 1..=limits::TAIL_BYTES) => Ok((self.limit.unwrap_or(usize::MAX), bytes)),
            Some(bytes) => Err(Error::invalid_argument(format!(
                "a tail takes 1 to {} bytes, not {bytes}",
                limits::TAIL_BYTES
            ))),
        }
    }
}

/// The [`Search`] for the last lines of any JSON Lines file.
#[derive(Clone, Debug)]
pub struct Tail {
    len: u64,
    limit: usize,
    most_bytes: u64,
    /// How many last bytes this attempt decodes.
    span: u64,
    window: Vec<u8>,
}

impl Tail {
    /// The search in a file of `len` bytes.
    pub fn new(len: u64, bounds: TailBounds) -> Result<Self> {
        let (limit, bytes) = bounds.resolve()?;
        let most_bytes = bytes.min(len);
        let span = if limit == usize::MAX { most_bytes } else { most_bytes.min(FIRST_WINDOW) };
        Ok(Self { len, limit, most_bytes, span, window: Vec::new() })
    }

    /// The window starts a little before the span, for the checksum that seeds its first record.
    fn lead(&self) -> usize {
        let before = usize::try_from(self.len - self.span).unwrap_or(usize::MAX);
        before.min(log::SEAL_BYTES + 2)
    }

    fn window_start(&self) -> u64 {
        self.len - self.span - self.lead() as u64
    }

    fn decode(&self) -> Option<Decoded> {
        let first_whole = self.lead().checked_sub(1).map_or(0, |last_outside| {
            last_outside + log::first_line_len(&self.window[last_outside..])
        });
        let (before, bytes) = self.window.split_at(first_whole);
        let mut decoded =
            decode_last_lines(before, bytes, self.window_start() + first_whole as u64);

        let mut entries = decoded.lines.iter().enumerate().rev().filter(|(_, line)| line.is_ok());
        let newest_left_out = entries.nth(self.limit).map(|(index, _)| index);
        if newest_left_out.is_none() && self.span < self.most_bytes {
            return None;
        }
        decoded.lines.drain(..newest_left_out.map_or(0, |index| index + 1));
        decoded.truncated |= newest_left_out.is_some() || self.span < self.len;
        Some(decoded)
    }
}

impl Search for Tail {
    type Output = Decoded;

    fn step(&mut self, bytes: &[u8]) -> Step<Decoded> {
        self.window.extend_from_slice(bytes);
        if self.window_start() + self.window.len() as u64 >= self.len {
            if let Some(decoded) = self.decode() {
                return Step::Done(decoded);
            }
            self.span = self.span.saturating_mul(4).min(self.most_bytes);
            self.window.clear();
        }
        Step::Read(self.window_start() + self.window.len() as u64..self.len)
    }
}
