//! Decoding a log as a stream, or only its last bytes.

use alloc::vec::Vec;

use super::chain::Chain;
use super::frontier::Frontier;
use super::lines::{Line, Lines};
use super::position::Verdict;
use super::seal::Seal;
use super::{Damage, Position, Records};
use crate::limits::LISTED_DAMAGE;

/// What some bytes of a log held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// The good records.
    pub records: Records,
    /// The damage among them.
    pub damage: Vec<Damage>,
    /// How many bytes of torn tail were left out. Only [`Decoder::finish`] can tell.
    pub torn: u64,
}

/// What has been decoded but is not settled yet.
#[derive(Clone, Debug, Default)]
struct Held {
    records: Records,
    /// Where each record's line starts.
    starts: Vec<u64>,
    damage: Vec<Damage>,
}

impl Held {
    fn add(&mut self, line: Line<'_>, verdict: &Verdict<'_>) {
        // Cap the list: bad lines are held until a good line settles them, and that may never come.
        self.damage.extend(verdict.damage.filter(|_| self.damage.len() < LISTED_DAMAGE));
        if let Some(record) = &verdict.record {
            self.records.push(record);
            self.starts.push(line.start);
        }
    }

    fn release_before(&mut self, offset: u64) -> Decoded {
        let good = self.starts.partition_point(|&start| start < offset);
        let bad = self.damage.partition_point(|damage| damage.offset < offset);
        self.starts.drain(..good);
        Decoded {
            records: self.records.take_first(good),
            damage: self.damage.drain(..bad).collect(),
            torn: 0,
        }
    }
}

/// Decodes a log from chunks of any size. How the bytes are cut makes no difference.
///
/// A batch is held back until its last line has come, so memory is bounded by the largest batch.
#[derive(Clone, Debug)]
pub struct Decoder {
    lines: Lines,
    frontier: Frontier,
    held: Held,
}

impl Decoder {
    /// A decoder for a log from its first byte.
    pub fn new() -> Self {
        Self::at(Position::START)
    }

    /// A decoder for the bytes from `position` on.
    pub fn at(position: Position) -> Self {
        let lines = Lines::at(position.offset);
        Self { lines, frontier: Frontier::at(position), held: Held::default() }
    }

    /// A decoder for the lines from `offset` on, when only the bytes `before` are known of what precedes
    /// them.
    pub(crate) fn following(before: &[u8], offset: u64) -> Self {
        if offset == 0 {
            return Self::new();
        }
        let seed = Seal::parse(before.trim_ascii_end()).map(|seal| seal.checksum);
        Self::at(Position { offset, line: None, is_mid_line: false, chain: Chain::adrift(seed) })
    }

    /// Takes the next bytes, and returns what they complete. A line counts once its newline has come.
    pub fn push(&mut self, chunk: &[u8]) -> Decoded {
        self.lines.feed_all(chunk, |line| {
            self.frontier.pass(line, |part, verdict| self.held.add(part, verdict));
        });
        self.held.release_before(self.frontier.settled.offset)
    }

    /// The bytes after the last newline so far.
    pub fn unterminated(&self) -> &[u8] {
        self.lines.unterminated_bytes()
    }

    /// Ends the log. At this point an unterminated last line counts if it is a complete JSON object.
    pub fn finish(mut self) -> Decoded {
        self.frontier.finish(&self.lines, |part, verdict| self.held.add(part, verdict));
        Decoded {
            torn: self.unsettled_bytes(),
            ..self.held.release_before(self.frontier.settled.offset)
        }
    }

    fn unsettled_bytes(&self) -> u64 {
        self.lines.offset() - self.frontier.settled.offset
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

/// The length of the first line of `bytes`, with its newline if it has one.
pub(crate) fn first_line_len(bytes: &[u8]) -> usize {
    memchr::memchr(b'\n', bytes).map_or(bytes.len(), |newline| newline + 1)
}

/// What the last bytes of a log held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodedTail<'a> {
    /// The whole, committed records.
    pub records: Records,
    /// The damage among them.
    pub damage: Vec<Damage>,
    /// Whether anything was left out, before the records or after them.
    pub truncated: bool,
    /// The last line, if it has no newline yet. It is never among the records.
    pub unterminated: &'a [u8],
}

/// Decodes the last `bytes` of a log, which start at `offset` in it and may be cut at either edge.
///
/// Unless `offset` is 0, everything up to the first newline is dropped as a partial record: start
/// one byte early to keep a record that begins exactly at the bound. The first record is verified if
/// the dropped bytes include their line's checksum, and otherwise only checked to be JSON.
pub fn decode_tail(bytes: &[u8], offset: u64) -> DecodedTail<'_> {
    let (partial, whole) = bytes.split_at(if offset == 0 { 0 } else { first_line_len(bytes) });
    // Offsets only label damage here, so an absurd one is capped, not refused.
    let mut decoder = Decoder::following(partial, offset.min(u64::MAX / 2) + partial.len() as u64);
    let Decoded { records, damage, .. } = decoder.push(whole);
    let unterminated = &whole[memchr::memrchr(b'\n', whole).map_or(0, |newline| newline + 1)..];
    DecodedTail {
        records,
        damage,
        truncated: offset > 0 || decoder.unsettled_bytes() > 0,
        unterminated,
    }
}
