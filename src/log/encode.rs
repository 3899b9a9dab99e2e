//! Numbering and encoding.

use alloc::vec::Vec;

use super::line::{NESTED_OPENING, SEQ_OPENING, TS_OPENING};
use super::seal::{Content, Place, Role, Unsigned};
use super::{Cursor, RetryKey};
use crate::{Error, Json, Result, Timestamp, limits};

/// The size above which a batch's last line vouches for the rest. It bounds how far back from the
/// end of a log anyone must look.
const LARGE_BATCH_BYTES: usize = 64 << 10;
/// Room for the envelope of a usual line.
const ENVELOPE_BYTES: usize = 80;

/// Turns events into the next lines of a log.
///
/// For an existing log, get one from [`End::encoder`](super::End::encoder).
#[derive(Clone, Debug)]
pub struct Encoder {
    seq: u64,
    checksum: u32,
    /// The time of the last record encoded.
    pub(super) ts: Timestamp,
    out: Vec<u8>,
    barrier: Option<usize>,
    /// The marks that the next record gets.
    next: Content,
    /// The checksum of the trimmed history that the next record follows, if that starts its log.
    origin: Option<u32>,
}

impl Encoder {
    /// An encoder for what follows `cursor`, which can't be a bare `seq`.
    pub fn after(cursor: Cursor) -> Result<Self> {
        let checksum = cursor.checksum.ok_or_else(|| {
            Error::invalid_argument("encoding goes on from a whole cursor, not from a bare seq")
        })?;
        Ok(Self::resume(cursor.seq, checksum))
    }

    /// An encoder for an empty log, whose last trimmed record is `cursor`.
    pub(crate) fn after_trimmed(cursor: Cursor) -> Result<Self> {
        Ok(Self { origin: cursor.checksum, ..Self::after(cursor)? })
    }

    pub(crate) fn resume(seq: u64, checksum: u32) -> Self {
        Self {
            seq,
            checksum,
            ts: Timestamp::default(),
            out: Vec::new(),
            barrier: None,
            next: Content::default(),
            origin: None,
        }
    }

    /// An encoder for a new history, which continues the old one's numbering but not its checksums.
    pub(crate) fn anew(seq: u64) -> Self {
        Self { next: Content { restarts: seq > 0, ..Content::default() }, ..Self::resume(seq, 0) }
    }

    /// Whether it has yet to write the first record of a history that [`anew`](Self::anew) began.
    pub(super) fn is_restarting(&self) -> bool {
        self.next.restarts
    }

    pub(super) fn end_open_line(&mut self) {
        self.out.push(b'\n');
    }

    /// Leaves the numbers up to `seq` unused, and has the next record account for them.
    pub(crate) fn skip_through(&mut self, seq: u64) {
        self.next.gap += seq.saturating_sub(self.seq);
        self.seq = self.seq.max(seq);
    }

    /// Marks the next record as the start of a turn.
    pub fn start_turn(&mut self) {
        self.next.starts_turn = true;
    }

    /// Encodes `events` as one batch, which readers see whole or not at all, and returns the cursor
    /// of its last record.
    pub fn push(&mut self, events: &[Json], ts: Timestamp) -> Result<Cursor> {
        self.push_with_key(
            events.iter().map(|event| (event.text.as_bytes(), event.can_flatten)),
            ts,
            None,
        )
    }

    /// Each event is its text, and whether that can be flattened.
    pub(crate) fn push_with_key<'a>(
        &mut self,
        events: impl ExactSizeIterator<Item = (&'a [u8], bool)> + Clone,
        ts: Timestamp,
        key: Option<RetryKey>,
    ) -> Result<Cursor> {
        let count = events.len() as u64;
        if self.seq.saturating_add(count) > limits::SEQ {
            return Err(Error::over_limit(limits::SEQ, "records in a session"));
        }
        self.out.reserve(events.clone().map(|(text, _)| text.len() + ENVELOPE_BYTES).sum());
        let (batch_start, mut opening) = (self.out.len(), Opening::new(self.seq + 1, ts));
        let mut unsigned = None;
        for (index, event) in (0..).zip(events) {
            let role = if index + 1 < count {
                Role::More
            } else if self.out.len() - batch_start > LARGE_BATCH_BYTES {
                self.barrier = Some(self.out.len());
                Role::Vouching
            } else {
                Role::Last
            };
            self.next.key = key.filter(|_| role != Role::More);
            self.ts = ts;
            if index > 0 {
                opening.advance();
            }
            let line = self.write_line(&opening, event, Place { index, role });
            // Checksum the previous line rather than this one, since reading bytes that were only just
            // written stalls the processor.
            self.sign(unsigned.replace(line));
        }
        self.sign(unsigned);
        Ok(self.cursor())
    }

    fn write_line(
        &mut self,
        opening: &Opening,
        (text, can_flatten): (&[u8], bool),
        place: Place,
    ) -> Unsigned {
        let out = &mut self.out;
        let start = out.len();
        self.seq += 1;
        // Copy the whole array and then truncate, since a copy of a fixed size is inlined.
        out.extend_from_slice(&opening.text);
        out.truncate(start + opening.len);
        if !can_flatten {
            out.extend_from_slice(NESTED_OPENING.as_bytes());
            out.extend_from_slice(text);
        } else if let [b'{', members @ .., b'}'] = text
            && !members.is_empty()
        {
            out.push(b',');
            out.extend_from_slice(members);
        }
        let content = Content { is_nested: !can_flatten, ..core::mem::take(&mut self.next) };
        Unsigned::write(out, start, content, self.origin.take(), place)
    }

    fn sign(&mut self, line: Option<Unsigned>) {
        if let Some(line) = line {
            self.checksum = line.sign(&mut self.out, self.checksum);
        }
    }

    /// The cursor that the next record will follow.
    pub fn cursor(&self) -> Cursor {
        Cursor::checked(self.seq, self.checksum)
    }

    /// How many of the waiting bytes must be durable before the rest is written, if it matters.
    ///
    /// Honouring this keeps a large batch whole or absent when the power fails. Storage that writes
    /// atomically can ignore it.
    pub fn barrier(&self) -> Option<usize> {
        self.barrier
    }

    /// Takes the bytes encoded since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        self.barrier = None;
        core::mem::take(&mut self.out)
    }
}

/// The start of a line, up to the end of its time. It is reused through a batch, where usually only one digit
/// changes from line to line.
struct Opening {
    seq: u64,
    ts: Timestamp,
    text: [u8; 56],
    len: usize,
    /// Where the last digit of `seq` is.
    units: usize,
}

impl Opening {
    fn new(seq: u64, ts: Timestamp) -> Self {
        let (mut digits, (time, time_len)) = (itoa::Buffer::new(), ts.digits());
        let digits = digits.format(seq).as_bytes();
        let (mut text, mut len) = ([0; _], 0);
        for part in [SEQ_OPENING.as_bytes(), digits, TS_OPENING.as_bytes(), &time[..time_len]] {
            text[len..len + part.len()].copy_from_slice(part);
            len += part.len();
        }
        Self { seq, ts, text, len, units: SEQ_OPENING.len() + digits.len() - 1 }
    }

    fn advance(&mut self) {
        self.seq += 1;
        for digit in self.text[SEQ_OPENING.len()..=self.units].iter_mut().rev() {
            if *digit < b'9' {
                *digit += 1;
                return;
            }
            *digit = b'0';
        }
        *self = Self::new(self.seq, self.ts);
    }
}
