//! The two kinds of line: those we sealed, and those another program added.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::lines::Line;
use super::seal::{self, Place, Role, Seal};
use super::{Cursor, DamageKind};
use crate::{Error, Result, Timestamp, json, limits};

pub(super) const SEQ_OPENING: &str = "{\"seq\":";
pub(super) const TS_OPENING: &str = ",\"ts\":";
pub(super) const NESTED_OPENING: &str = ",\"event\":";

/// An event as its line holds it.
#[derive(Clone, Debug)]
pub(super) enum Body<'a> {
    /// The members of a flattened object, without its braces.
    Members(&'a str),
    Whole(Cow<'a, str>),
}

/// A line with our envelope at both ends. Nothing between them has been looked at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sealed<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) seq: u64,
    /// The `seq` of the record that it follows.
    pub(super) previous: u64,
    pub(super) ts: Timestamp,
    pub(super) seal: Seal,
    /// Where `,"ts":` starts.
    after_seq: usize,
    after_ts: usize,
}

impl<'a> Sealed<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (seq, rest) = json::integer_prefix(bytes.strip_prefix(SEQ_OPENING.as_bytes())?)?;
        let after_seq = bytes.len() - rest.len();
        let (ts, rest) = Timestamp::parse_prefix(rest.strip_prefix(TS_OPENING.as_bytes())?)?;
        let after_ts = bytes.len() - rest.len();
        let seal = Seal::parse(bytes)?;
        let gap = seal.marks.map_or(0, |(content, _)| content.gap);
        (gap + 1..=limits::SEQ).contains(&seq).then_some(Self {
            previous: seq.saturating_sub(gap + 1),
            bytes,
            seq,
            ts,
            seal,
            after_seq,
            after_ts,
        })
    }

    /// The stated cursor and the time of the record that ends `lines`, if its line is whole and ends a batch.
    pub(crate) fn last_of(lines: &[u8]) -> Option<(Cursor, Timestamp)> {
        let lines = lines.strip_suffix(b"\n")?;
        let last = Sealed::parse(&lines[memchr::memrchr(b'\n', lines).map_or(0, |at| at + 1)..])?;
        (last.place()?.role != Role::More).then_some((last.stated_cursor(), last.ts))
    }

    /// The chain checksum that these bytes would have after `seed`.
    pub(super) fn checksum_after(&self, seed: u32) -> u32 {
        super::crc(seed, &self.bytes[..self.seal.covered])
    }

    pub(super) fn follows(&self, seed: u32) -> bool {
        self.checksum_after(seed) == self.seal.checksum
    }

    /// Whether the line would follow `seed` if it were numbered `seq`. If so, only its number was altered.
    pub(super) fn follows_as(&self, seed: u32, seq: u64) -> bool {
        let mut digits = itoa::Buffer::new();
        let rest = &self.bytes[self.after_seq..self.seal.covered];
        let parts = [SEQ_OPENING.as_bytes(), digits.format(seq).as_bytes(), rest];
        parts.into_iter().fold(seed, super::crc) == self.seal.checksum
    }

    /// The cursor that the line states, which is not verified.
    pub(crate) fn stated_cursor(&self) -> Cursor {
        Cursor::checked(self.seq, self.seal.checksum)
    }

    /// The cursor of the record before it, if it is the first line of a trimmed log.
    pub(crate) fn trimmed(&self) -> Option<Cursor> {
        let origin = self.seal.origin.filter(|&origin| self.follows(origin))?;
        Some(Cursor::checked(self.previous, origin))
    }

    pub(super) fn place(&self) -> Option<Place> {
        self.seal.marks.map(|(_, place)| place)
    }

    pub(super) fn body(&self, line: Line<'a>, nested: bool) -> Option<Body<'a>> {
        let range = self.after_ts..self.seal.start;
        let text = match line.checked {
            Some(text) => text.get(range)?,
            None => simdutf8::basic::from_utf8(&self.bytes[range]).ok()?,
        };
        if nested {
            text.strip_prefix(NESTED_OPENING).map(|event| Body::Whole(event.into()))
        } else if text.is_empty() {
            Some(Body::Members(text))
        } else {
            text.strip_prefix(',').map(Body::Members)
        }
    }
}

/// Whether the first of `lines` was written to follow the line that ends `before`.
pub(crate) fn continues(before: &[u8], lines: &[u8]) -> bool {
    let first = lines.split(|&byte| byte == b'\n').next().and_then(Sealed::parse);
    let seal = before.strip_suffix(b"\n").and_then(Seal::parse);
    first.zip(seal).is_some_and(|(first, seal)| first.follows(seal.checksum))
}

/// Whether `bytes` are a sealed line following `seed` but for the name of the `_` member. One changed
/// byte there would otherwise make it pass for another program's line.
pub(super) fn is_sealed_under_another_name(bytes: &[u8], seed: u32) -> bool {
    let is_quote = |(_, byte): &(usize, &u8)| **byte == b'"';
    let name_end = bytes.iter().enumerate().rev().take(seal::MAX_BYTES).filter(is_quote).nth(2);
    let Some((name_end @ 2.., _)) = name_end else { return false };
    if bytes[name_end - 2] != b'"' {
        return false;
    }
    let mut mended = bytes.to_vec();
    mended[name_end - 1] = b'_';
    Sealed::parse(&mended).is_some_and(|sealed| sealed.follows(seed))
}

/// A line of JSON without our checksum.
#[derive(Clone, Debug)]
pub(crate) struct Foreign<'a> {
    /// Its own `seq`, if it has a whole number there.
    pub(crate) seq: Option<u64>,
    /// Its own `ts`, if it has a `seq` and a time there.
    pub(crate) ts: Option<Timestamp>,
    /// The line without those two members.
    pub(crate) event: Cow<'a, str>,
    pub(super) has_seal_member: bool,
}

impl<'a> Foreign<'a> {
    pub(crate) fn parse(line: Line<'a>) -> Result<Self> {
        let object = json::compact(line.text()?)?;
        let (mut seq, mut ts, mut has_seal_member) = (None, None, false);
        let mut others = String::from("{");
        for member in json::members(&object.text).take_while(|_| !object.can_flatten) {
            has_seal_member |= member.is("_");
            if seq.is_none() && member.is("seq") {
                seq = json::integer(member.value.as_bytes()).filter(|&seq| seq <= limits::SEQ);
                if seq.is_some() {
                    continue;
                }
            } else if ts.is_none() && member.is("ts") {
                ts = Timestamp::parse(member.value);
                if ts.is_some() {
                    continue;
                }
            }
            let separator = if others.len() > 1 { "," } else { "" };
            others.extend([separator, member.name, ":", member.value]);
        }
        let (ts, event) =
            if seq.is_some() { (ts, (others + "}").into()) } else { (None, object.text) };
        Ok(Self { seq, ts, event, has_seal_member })
    }
}

impl<'a> Line<'a> {
    pub(crate) fn text(&self) -> Result<&'a str> {
        if self.too_long {
            return Err(json::too_large());
        }
        let text = self.checked.or_else(|| simdutf8::basic::from_utf8(self.bytes).ok());
        text.ok_or_else(|| Error::invalid_event("it is not UTF-8"))
    }

    /// The whole objects on a line that is not one value, and whether it holds several and nothing else.
    pub(crate) fn objects(&self) -> (Vec<Self>, bool) {
        if self.too_long || self.has_cr_line_ends() {
            return (Vec::new(), false);
        }
        let (objects, is_all) = json::whole_objects(self.bytes);
        let lines = objects.iter().map(|object| Self::new(self.start, self.end, object));
        (lines.collect(), is_all && objects.len() > 1)
    }

    /// Whether a line that is not JSON is most likely all of a file whose lines end with CR alone.
    pub(super) fn has_cr_line_ends(&self) -> bool {
        self.bytes.contains(&b'\r')
            && self.bytes.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
    }

    /// The error to report for this refused line: `error`, unless the real cause is that lines end with CR
    /// alone.
    pub(crate) fn explain(&self, error: Error) -> Error {
        if self.has_cr_line_ends() { Error::invalid_event(DamageKind::CrLineEnds) } else { error }
    }
}
