//! The `_` member that ends a line: its marks and checksum.
//!
//! `"_":"N+3:1a2b3c4d"` holds content marks (`N`), a place (`+3`) and a checksum. The chain covers
//! the line up to the place. The place is instead folded into the stored checksum, so that a cursor
//! doesn't depend on how records were batched, and a batch can be cut without moving a cursor.

use alloc::{string::String, vec::Vec};

use super::{Cursor, RetryKey, crc};
use crate::{json, limits};

pub(super) const OPENING: &str = ",\"_\":\"";
pub(super) const CHECKSUM_DIGITS: usize = 8;
/// The most bytes that a seal takes, in this version or a later one.
pub(crate) const MAX_BYTES: usize = 256;

/// Turns a chain checksum into the stored one, or back.
fn fold(checksum: u32, place: &[u8]) -> u32 {
    if place.is_empty() { checksum } else { checksum ^ crc(0, place) }
}

/// The marks that the chain covers, each a letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Content {
    /// `N`: the event is under `event`, not flattened.
    pub(super) is_nested: bool,
    /// `R`: the history starts here, at any `seq`, seeded with 0.
    pub(super) restarts: bool,
    /// `T`: the record starts a turn.
    pub(super) starts_turn: bool,
    /// `G`, then this number: how many records a repair found lost just before this one.
    pub(super) gap: u64,
    /// `K`, then its digits: the retry key of the batch that this record ends.
    pub(super) key: Option<RetryKey>,
}

impl Content {
    fn parse(mut letters: &[u8]) -> Option<Self> {
        let mut take =
            |letter| letters.strip_prefix(&[letter]).map(|rest| letters = rest).is_some();
        let (is_nested, restarts, starts_turn) = (take(b'N'), take(b'R'), take(b'T'));
        let (gap, letters) = match letters {
            [b'G', digits @ ..] => {
                json::integer_prefix(digits).filter(|&(gap, _)| gap <= limits::SEQ)?
            }
            _ => (0, letters),
        };
        let key = match letters {
            [] => None,
            [b'K', digits @ ..] => Some(RetryKey::parse(digits)?),
            _ => return None,
        };
        Some(Self { is_nested, restarts, starts_turn, gap, key })
    }

    fn write(self, out: &mut Vec<u8>) {
        for (is_set, letter) in
            [(self.is_nested, b'N'), (self.restarts, b'R'), (self.starts_turn, b'T')]
        {
            if is_set {
                out.push(letter);
            }
        }
        if self.gap > 0 {
            out.push(b'G');
            out.extend_from_slice(itoa::Buffer::new().format(self.gap).as_bytes());
        }
        if let Some(key) = self.key {
            out.push(b'K');
            key.write(out);
        }
    }
}

/// Where a record stands in its batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// How many records of the batch come before it.
    pub(super) index: u64,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// More of the batch follows.
    More,
    /// It ends the batch, which counts only if its other lines are there too.
    Last,
    /// It ends the batch and was written after the rest was stored, so it speaks for all of it.
    Vouching,
}

impl Place {
    pub(super) const ALONE: Self = Self { index: 0, role: Role::Last };

    fn parse(mark: &[u8]) -> Option<Self> {
        let (role, digits) = match mark {
            [] => return Some(Self::ALONE),
            [b'+', digits @ ..] => (Role::More, digits),
            [b'=', digits @ ..] => (Role::Last, digits),
            [b'!', digits @ ..] => (Role::Vouching, digits),
            _ => return None,
        };
        Some(Self { index: json::integer(digits)?, role })
    }

    fn write(self, out: &mut Vec<u8>) {
        if self != Self::ALONE {
            out.push(match self.role {
                Role::More => b'+',
                Role::Last => b'=',
                Role::Vouching => b'!',
            });
            out.extend(itoa::Buffer::new().format(self.index).bytes());
        }
    }
}

/// What the end of a line claims. None of it is verified yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seal {
    /// Where `,"_":"` starts in the line.
    pub(super) start: usize,
    /// How many of the line's bytes the chain covers.
    pub(super) covered: usize,
    /// The chain checksum.
    pub(super) checksum: u32,
    /// `None` if a mark is unknown to this version.
    pub(super) marks: Option<(Content, Place)>,
    /// On the first line of a trimmed log, the chain checksum of the line that was before it.
    pub(super) origin: Option<u32>,
}

impl Seal {
    /// Reads the seal that ends `line`, which may have lost its start.
    pub(crate) fn parse(line: &[u8]) -> Option<Self> {
        let open = line.strip_suffix(b"\"}")?;
        let (before, digits) = open.split_last_chunk::<CHECKSUM_DIGITS>()?;
        let stored = parse_checksum(digits)?;
        let longest = MAX_BYTES - OPENING.len() - CHECKSUM_DIGITS - 2;
        let marks_len = before.iter().rev().take(longest + 1).position(|&byte| byte == b'"')?;
        let (lead, marks) = before.split_at(before.len() - marks_len);
        let start = lead.strip_suffix(OPENING.as_bytes())?.len();
        let marks = if marks.is_empty() { marks } else { marks.strip_suffix(b":")? };
        let content_len = marks.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let (content, place) = marks.split_at(content_len);
        let (origin, in_batch) = split_origin(place);
        Some(Self {
            origin,
            start,
            covered: lead.len() + content_len,
            checksum: fold(stored, place),
            marks: Content::parse(content).zip(Place::parse(in_batch)),
        })
    }
}

/// Takes `^` and its checksum off the start of a place.
fn split_origin(place: &[u8]) -> (Option<u32>, &[u8]) {
    let split = place.strip_prefix(b"^").and_then(|rest| rest.split_at_checked(CHECKSUM_DIGITS));
    split
        .and_then(|(digits, rest)| Some((Some(parse_checksum(digits)?), rest)))
        .unwrap_or((None, place))
}

/// Rewrites the sealed `line` to be the first of a trimmed log. `origin` is the checksum of the last line
/// removed.
pub(crate) fn with_origin(line: &[u8], origin: u32) -> Option<Vec<u8>> {
    let seal = Seal::parse(line)?;
    let (content, place) = seal.marks?;
    let end = line_end(seal.checksum, content, Some(origin), place);
    Some([&line[..seal.covered], &end].concat())
}

/// How to make a log end with the record `last`, given the last `bytes` up to the end of its line:
/// how many of those to keep, and what to add. That closes its batch, and moves no cursor.
pub(crate) fn end_after(bytes: &[u8], last: Cursor) -> (usize, Vec<u8>) {
    let seal =
        Seal::parse(bytes.trim_ascii_end()).filter(|seal| Some(seal.checksum) == last.checksum);
    if let Some(Seal { marks: Some((content, place)), checksum, origin, covered, .. }) = seal
        && place.role == Role::More
    {
        let role = if place.index == 0 { Role::Last } else { Role::Vouching };
        return (covered, line_end(checksum, content, origin, Place { role, ..place }));
    }
    (bytes.len(), Vec::from_iter((!bytes.ends_with(b"\n")).then_some(b'\n')))
}

/// A line that lacks only the digits of its checksum.
#[derive(Clone, Copy)]
pub(super) struct Unsigned {
    start: usize,
    /// Where the part that the chain covers ends, and its place starts.
    covered: usize,
    place_end: usize,
    digits: usize,
}

impl Unsigned {
    /// Ends the line that starts at `start` in `out`.
    #[inline]
    pub(super) fn write(
        out: &mut Vec<u8>,
        start: usize,
        content: Content,
        origin: Option<u32>,
        place: Place,
    ) -> Self {
        out.extend_from_slice(OPENING.as_bytes());
        content.write(out);
        Self::write_place(out, start, content, origin, place)
    }

    #[inline]
    fn write_place(
        out: &mut Vec<u8>,
        start: usize,
        content: Content,
        origin: Option<u32>,
        place: Place,
    ) -> Self {
        let covered = out.len();
        if let Some(origin) = origin {
            out.push(b'^');
            out.extend_from_slice(&checksum_digits(origin));
        }
        place.write(out);
        let place_end = out.len();
        if place_end > covered || content != Content::default() {
            out.push(b':');
        }
        let digits = out.len();
        out.extend_from_slice(b"00000000\"}\n");
        Self { start, covered, place_end, digits }
    }

    /// Fills in the checksum, and returns the chain's.
    #[inline]
    pub(super) fn sign(self, out: &mut [u8], seed: u32) -> u32 {
        let checksum = crc(seed, &out[self.start..self.covered]);
        self.fill(out, checksum);
        checksum
    }

    #[inline]
    fn fill(self, out: &mut [u8], checksum: u32) {
        let stored = fold(checksum, &out[self.covered..self.place_end]);
        out[self.digits..][..CHECKSUM_DIGITS].copy_from_slice(&checksum_digits(stored));
    }
}

/// The part of a line that the chain doesn't cover.
fn line_end(checksum: u32, content: Content, origin: Option<u32>, place: Place) -> Vec<u8> {
    let mut end = Vec::new();
    Unsigned::write_place(&mut end, 0, content, origin, place).fill(&mut end, checksum);
    end
}

pub(super) fn checksum_digits(checksum: u32) -> [u8; CHECKSUM_DIGITS] {
    const ONES: u64 = u64::MAX / 0xff;
    // Spreads the nibbles over eight bytes, and turns them all into digits at once.
    let spread = [(16, 0x0000_ffff_0000_ffff), (8, 0x00ff_00ff_00ff_00ff), (4, 0x0f * ONES)];
    let nibbles =
        spread.iter().fold(u64::from(checksum), |bits, (by, mask)| (bits | bits << by) & mask);
    let letters = (nibbles + 6 * ONES) >> 4 & ONES;
    (nibbles + u64::from(b'0') * ONES + letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}

pub(crate) fn write_checksum(checksum: u32, out: &mut String) {
    out.extend(checksum_digits(checksum).map(char::from));
}

pub(super) fn parse_checksum(digits: &[u8]) -> Option<u32> {
    // Use a lookup table, since branching on a checksum's random digits defeats the branch predictor.
    const VALUES: [u8; 256] = {
        let (mut values, mut value) = ([u8::MAX; 256], 0);
        while value < 16 {
            values[b"0123456789abcdef"[value as usize] as usize] = value;
            value += 1;
        }
        values
    };
    let (mut checksum, mut all_bits) = (0, 0);
    for &digit in <&[u8; CHECKSUM_DIGITS]>::try_from(digits).ok()? {
        let value = VALUES[usize::from(digit)];
        all_bits |= value;
        checksum = checksum << 4 | u32::from(value);
    }
    (all_bits < 16).then_some(checksum)
}
