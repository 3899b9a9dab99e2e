//! Lines as entries to read.

use alloc::{string::String, vec::Vec};

use super::{Format, Sniffer};
use crate::limits::LISTED_DAMAGE;
use crate::log::{self, Foreign, Line, Lines, RetryKey, Seal};
use crate::{Cursor, Damage, DamageKind, Error, Result, Timestamp, json};

/// One line of JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The line's own `seq`, or else its position from 1. A tail doesn't know positions. Only a
    /// logkeel log gives checked cursors.
    pub cursor: Option<Cursor>,
    /// The line's own `ts`, if it has a `seq` too.
    pub ts: Option<Timestamp>,
    /// Whether a logkeel log marks it as the start of a turn.
    pub turn: bool,
    /// The JSON text, without the members above or white space between tokens.
    pub raw: String,
    pub(crate) key: Option<RetryKey>,
}

/// What some bytes of a file held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Its good and bad lines, in order.
    pub lines: Vec<Result<Entry, Damage>>,
    /// How many bytes of torn tail were left out.
    pub torn: u64,
    /// Whether a bound or a torn tail left something out.
    pub truncated: bool,
    /// Whether a tail that is bounded by turns stopped at a turn that doesn't fit.
    pub oversized_turn: bool,
}

impl Decoded {
    fn of_log(decoded: log::Decoded) -> Self {
        let mut damage = decoded.damage.into_iter().peekable();
        let mut lines = Vec::with_capacity(decoded.records.len());
        for record in &decoded.records {
            while let Some(before) = damage.next_if(|damage| damage.after < record.seq) {
                lines.push(Err(before));
            }
            let (cursor, ts) = (Some(record.cursor), Some(record.ts));
            lines.push(Ok(Entry {
                cursor,
                ts,
                turn: record.turn,
                raw: record.raw().into(),
                key: record.key,
            }));
        }
        lines.extend(damage.map(Err));
        Self { lines, torn: decoded.torn, truncated: decoded.torn > 0, oversized_turn: false }
    }
}

/// Decodes JSON Lines from chunks of any size.
#[derive(Clone, Debug)]
pub struct Decoder {
    state: State,
    after: Option<Cursor>,
    /// Whether the record of a checked `after` is still to come.
    awaits_cursor: bool,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for a whole stream")]
enum State {
    Sniffing(Sniffer),
    Log(log::Decoder),
    Plain(Plain),
}

impl Decoder {
    /// A decoder for a file from its first byte, which leaves out the entries up to `after`.
    pub fn new(after: Option<Cursor>) -> Self {
        let awaits_cursor = after.is_some_and(|after| after.is_checked() && after != Cursor::START);
        Self { state: State::Sniffing(Sniffer::new()), after, awaits_cursor }
    }

    /// A decoder for the lines that a file gains from `offset` on. It doesn't hold lines back to detect the
    /// format. `before` is the last few hundred bytes before that offset.
    #[doc(hidden)]
    pub fn following(before: &[u8], offset: u64) -> Self {
        let state = if offset == 0 {
            State::Sniffing(Sniffer::hasty())
        } else if Seal::parse(before.trim_ascii_end()).is_some() {
            State::Log(log::Decoder::following(before, offset))
        } else {
            State::Plain(Plain::new(offset, None))
        };
        Self { state, after: None, awaits_cursor: false }
    }

    /// Takes the next bytes, and returns what they complete. It fails only with `StaleCursor`.
    pub fn push(&mut self, chunk: &[u8]) -> Result<Decoded> {
        let decoded = self.state.push(chunk, false);
        self.skip(decoded)
    }

    /// Ends the file. At this point an unterminated last line counts if it is a complete JSON object.
    pub fn finish(mut self) -> Result<Decoded> {
        let state = core::mem::replace(&mut self.state, State::Sniffing(Sniffer::new()));
        let decoded = self.skip(state.finish(&[]))?;
        self.after
            .filter(|_| self.awaits_cursor)
            .map_or(Ok(decoded), |after| Err(Error::stale(after)))
    }

    fn skip(&mut self, mut decoded: Decoded) -> Result<Decoded> {
        let Some(after) = self.after else { return Ok(decoded) };
        for cursor in decoded.lines.iter().flatten().filter_map(|entry| entry.cursor) {
            self.awaits_cursor &= cursor != after;
            if self.awaits_cursor && cursor.seq >= after.seq {
                return Err(Error::stale(after));
            }
        }
        decoded.lines.retain(|line| match line {
            Ok(entry) => entry.cursor.is_none_or(|cursor| cursor.seq > after.seq),
            Err(damage) => damage.after >= after.seq,
        });
        Ok(decoded)
    }
}

impl State {
    fn push(&mut self, chunk: &[u8], is_over: bool) -> Decoded {
        match self {
            Self::Log(decoder) => Decoded::of_log(decoder.push(chunk)),
            Self::Plain(plain) => plain.push(chunk),
            Self::Sniffing(sniffer) => {
                let Some((format, start)) = sniffer.push(chunk, is_over) else {
                    return Decoded::default();
                };
                *self = match format {
                    Format::Log => Self::Log(log::Decoder::new()),
                    Format::Plain => Self::Plain(Plain::new(0, Some(0))),
                };
                self.push(&start, is_over)
            }
        }
    }

    fn finish(mut self, chunk: &[u8]) -> Decoded {
        let mut lines = self.push(chunk, true).lines;
        let last = match self {
            Self::Log(decoder) => Decoded::of_log(decoder.finish()),
            Self::Plain(plain) => plain.finish(),
            Self::Sniffing(_) => unreachable!("the end of a stream decides its format"),
        };
        lines.extend(last.lines);
        Decoded { lines, ..last }
    }
}

/// Decodes `bytes`, the last lines of a file, which start at `offset` just after the bytes `before`.
pub(super) fn decode_last_lines(before: &[u8], bytes: &[u8], offset: u64) -> Decoded {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let is_log = lines.map(<[u8]>::trim_ascii).any(|line| log::Sealed::parse(line).is_some());
    let state = if is_log {
        State::Log(log::Decoder::following(before, offset))
    } else {
        State::Plain(Plain::new(offset, None))
    };
    state.finish(bytes)
}

#[derive(Clone, Debug)]
struct Plain {
    lines: Lines,
    count: Count,
}

#[derive(Clone, Copy, Debug)]
struct Count {
    /// Lines so far, blank ones too, if they were all seen.
    lines: Option<u64>,
    /// Lines so far that aren't blank, if entries are numbered by position.
    position: Option<u64>,
    last_seq: u64,
}

impl Plain {
    fn new(offset: u64, position: Option<u64>) -> Self {
        let count = Count { lines: (offset == 0).then_some(0), position, last_seq: 0 };
        Self { lines: Lines::at(offset), count }
    }

    fn push(&mut self, chunk: &[u8]) -> Decoded {
        let mut decoded = Decoded::default();
        let mut bad = 0;
        self.lines.feed_all(chunk, |line| {
            for read in self.count.read(line) {
                bad += usize::from(read.is_err());
                decoded.lines.extend((read.is_ok() || bad <= LISTED_DAMAGE).then_some(read));
            }
        });
        decoded
    }

    fn finish(mut self) -> Decoded {
        let line = self.lines.unterminated();
        // An unterminated value other than an object may be the start of a longer one, so it is a torn tail.
        // A line that no further bytes could make valid is damage.
        let may_grow =
            json::is_cut_short(line.bytes) || line.text().and_then(json::validate).is_ok();
        if line.is_blank() || json::is_object(line.bytes) || !may_grow {
            return Decoded { lines: self.count.read(line), ..Decoded::default() };
        }
        Decoded { torn: line.end - line.start, truncated: true, ..Decoded::default() }
    }
}

impl Count {
    /// A line gives one entry, unless it is blank or several objects share it.
    fn read(&mut self, line: Line<'_>) -> Vec<Result<Entry, Damage>> {
        self.lines = self.lines.map(|count| count + 1);
        if line.is_blank() {
            return Vec::new();
        }
        let parsed = Foreign::parse(line);
        match parsed.is_err().then(|| line.objects()) {
            Some((objects, true)) => objects
                .into_iter()
                .map(|object| self.entry(object, Foreign::parse(object)))
                .collect(),
            _ => [self.entry(line, parsed)].into(),
        }
    }

    fn entry(&mut self, line: Line<'_>, parsed: Result<Foreign<'_>>) -> Result<Entry, Damage> {
        self.position = self.position.map(|count| count + 1);
        match parsed {
            Ok(Foreign { seq, ts, event, .. }) => {
                let seq = seq.or(self.position);
                self.last_seq = seq.unwrap_or(self.last_seq);
                Ok(Entry {
                    cursor: seq.map(Cursor::from),
                    ts,
                    turn: false,
                    raw: event.into_owned(),
                    key: None,
                })
            }
            Err(error) => {
                let kind = DamageKind::of_refusal(line, &error);
                Err(Damage { offset: line.start, line: self.lines, after: self.last_seq, kind })
            }
        }
    }
}
