//! The last lines of a file.

use alloc::vec::Vec;

use super::decode::{Decoded, decode_last_lines};
use super::{Bounds, TailBounds};
use crate::limits::{LINE_BYTES, LISTED_DAMAGE};
use crate::log::{self, Search, Step};
use crate::{Damage, DamageKind, Result};

const FIRST_WINDOW: u64 = 16 << 10;
const MOST_GROWTH: u64 = LINE_BYTES as u64;

/// The [`Search`] for the last lines of any JSON Lines file.
#[derive(Clone, Debug)]
pub struct Tail {
    len: u64,
    bounds: Bounds,
    most_bytes: u64,
    /// How many last bytes this attempt decodes.
    span: u64,
    window: Vec<u8>,
}

impl Tail {
    /// The search in a file of `len` bytes.
    pub fn new(len: u64, bounds: TailBounds) -> Result<Self> {
        let bounds = bounds.resolve()?;
        let most_bytes = bounds.bytes.min(len);
        let goes_by_bytes = bounds.limit == usize::MAX && bounds.turns.is_none();
        let span = if goes_by_bytes { most_bytes } else { most_bytes.min(FIRST_WINDOW) };
        Ok(Self { len, bounds, most_bytes, span, window: Vec::new() })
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

        let mut too_long = None;
        let is_good = |&index: &usize| decoded.lines[index].is_ok();
        let good: Vec<_> = (0..decoded.lines.len()).filter(is_good).collect();
        let (left_out, good) = good.split_at(good.len().saturating_sub(self.bounds.limit));
        // Stop widening the window if the file is not JSON Lines, since reading more would only fill the
        // memory.
        let is_hopeless =
            decoded.lines.len() - good.len() >= LISTED_DAMAGE || before.len() > LINE_BYTES;
        if before.len() > LINE_BYTES {
            let (offset, kind) = (self.window_start(), DamageKind::OverLimit);
            too_long = Some(Err(Damage { offset, line: None, after: 0, kind }));
        }
        let is_widest = !left_out.is_empty() || self.span >= self.most_bytes || is_hopeless;
        let is_whole = left_out.is_empty() && self.span == self.len;
        let marks =
            good.iter().map(|&index| decoded.lines[index].as_ref().is_ok_and(|entry| entry.turn));
        let first = match self.bounds.cut_at_turn(marks, is_whole) {
            None if is_widest => left_out.last().map_or(0, |index| index + 1),
            Some(cut) if is_whole && cut.dropped == 0 => 0,
            Some(cut) if is_widest || !cut.is_short => {
                decoded.oversized_turn = cut.is_short;
                good.get(cut.dropped).copied().unwrap_or(decoded.lines.len())
            }
            _ => return None,
        };
        decoded.lines.splice(..first, too_long.filter(|_| first == 0));
        decoded.truncated |= first > 0 || self.span < self.len;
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
            self.span =
                (self.span + self.span.saturating_mul(3).min(MOST_GROWTH)).min(self.most_bytes);
            self.window = Vec::new();
        }
        Step::Read(self.window_start() + self.window.len() as u64..self.len)
    }
}
