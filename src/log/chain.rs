//! Judging each line against the history before it.

use alloc::string::String;
use core::cmp::Ordering;

use super::line::{self, Body, Foreign, SEQ_OPENING, Sealed};
use super::lines::Line;
use super::seal::{Content, Place, Role, Seal};
use super::{Cursor, DamageKind, RetryKey};
use crate::{Timestamp, json, limits};

const SHORTEST_LINE: usize = r#"{"seq":1,"ts":0,"_":"00000000"}"#.len();

/// A good record, still inside its line.
#[derive(Clone, Debug)]
pub(crate) struct Good<'a> {
    pub(crate) cursor: Cursor,
    pub(super) ts: Timestamp,
    pub(super) place: Place,
    pub(super) starts_turn: bool,
    pub(super) gap: u64,
    pub(super) key: Option<RetryKey>,
    pub(super) body: Body<'a>,
}

impl Good<'_> {
    pub(crate) fn write_event(&self, out: &mut String) {
        match &self.body {
            Body::Members(members) => {
                out.push('{');
                out.push_str(members);
                out.push('}');
            }
            Body::Whole(event) => out.push_str(event),
        }
    }
}

/// A good record and any damage just before it, or why the line is bad.
type Judged<'a> = Result<(Good<'a>, Option<DamageKind>), DamageKind>;

/// What must be known of the lines so far to judge the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chain {
    /// The last good record. It lacks a checksum only if decoding began in the middle.
    last: Cursor,
    ts: Timestamp,
    in_batch: bool,
    /// Decoding began in the middle and has seen no record yet, so any `seq` may come.
    adrift: bool,
    /// The highest `seq` that a line so far, good or damaged, may have had.
    highest: u64,
    /// The latest line since `last` that was damaged but kept its envelope.
    suspect: Option<Suspect>,
    /// The cursor before the latest gap in the numbers. If the line after the gap proves to be a stray, the
    /// history continues from this cursor.
    before_gap: Option<Cursor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Suspect {
    seq: u64,
    /// The line's checksum as stated and as computed. Which is right depends on where the line was altered.
    checksums: [u32; 2],
}

impl Chain {
    pub(super) const fn after(last: Cursor) -> Self {
        let ts = Timestamp::from_millis(0);
        Self {
            last,
            ts,
            in_batch: false,
            adrift: false,
            highest: last.seq,
            suspect: None,
            before_gap: None,
        }
    }

    pub(super) const fn at_time(self, ts: Timestamp) -> Self {
        Self { ts, ..self }
    }

    /// A chain for lines cut from the middle of a log, after one with checksum `seed` if known.
    pub(super) const fn adrift(seed: Option<u32>) -> Self {
        Self { adrift: true, ..Self::after(Cursor { seq: 0, checksum: seed }) }
    }

    pub(super) fn last(&self) -> Cursor {
        self.last
    }

    pub(super) fn ts(&self) -> Timestamp {
        self.ts
    }

    pub(super) fn highest(&self) -> u64 {
        self.highest
    }

    /// Notes that every `seq` up to this one has been used.
    pub(super) fn reserve_through(&mut self, seq: u64) {
        self.highest = self.highest.max(seq);
    }

    /// The checksum that a record numbered `seq` is seeded with.
    pub(super) fn seed_for(&self, seq: u64) -> Option<u32> {
        self.suspect_before(seq).map(|suspect| suspect.checksums[0]).or(self.last.checksum)
    }

    fn suspect_before(&self, seq: u64) -> Option<Suspect> {
        self.suspect.filter(|suspect| suspect.seq + 1 == seq)
    }

    pub(super) fn judge<'a>(&mut self, line: Line<'a>) -> Judged<'a> {
        let judged = match Sealed::parse(line.bytes) {
            Some(sealed) if !line.too_long => self.judge_sealed(&sealed, line),
            _ => self.judge_foreign(line),
        };
        if let Ok((record, _)) = &judged {
            let in_batch = record.place.role == Role::More;
            let before_gap = match record.cursor.seq.cmp(&(self.last.seq + 1)) {
                Ordering::Less => None,
                Ordering::Equal => self.before_gap,
                Ordering::Greater => Some(self.last),
            };
            *self = Self { ts: record.ts, in_batch, before_gap, ..Self::after(record.cursor) };
        } else {
            self.highest = highest_claim(line.bytes, self.highest + 1);
            self.in_batch = false;
        }
        judged
    }

    fn judge_sealed<'a>(&mut self, sealed: &Sealed<'a>, line: Line<'a>) -> Judged<'a> {
        let (seq, follows) = (sealed.seq, sealed.previous + 1);
        let expected = self.last.seq + 1 + (seq - follows);
        let is_next = seq == expected || self.adrift;
        let mut damage = None;
        let restarts = sealed.seal.marks.is_some_and(|(content, _)| content.restarts);
        let own_seed = sealed.seal.origin.or(restarts.then_some(0));
        if let Some(seed) = own_seed.filter(|_| self.last == Cursor::START) {
            self.verify(sealed, &[seed])?;
        } else if seq < expected {
            let seed = self
                .before_gap
                .filter(|last| last.seq + 1 == follows)
                .and_then(|last| last.checksum);
            if !seed.is_some_and(|seed| sealed.follows(seed)) {
                return Err(DamageKind::Sequence { expected, found: seq });
            }
        } else if let Some(suspect) = self.suspect_before(follows) {
            self.verify(sealed, &suspect.checksums)?;
        } else if let Some(seed) = self.last.checksum.filter(|_| is_next) {
            self.verify(sealed, &[seed])?;
        } else if self.last.checksum.is_some_and(|seed| sealed.follows_as(seed, expected)) {
            self.suspect = Some(Suspect { seq: expected, checksums: [sealed.seal.checksum; 2] });
            return Err(DamageKind::Checksum);
        } else {
            // The seed of this line's checksum was lost with the line before, so it can only be checked for
            // being well-formed.
            let validity = line.text().and_then(json::validate);
            validity.map_err(|error| DamageKind::of_refusal(line, &error))?;
            sealed.seal.marks.ok_or(DamageKind::Checksum)?;
            if !is_next && self.highest == self.last.seq {
                damage = Some(DamageKind::Sequence { expected, found: seq });
            }
        }

        let Some((content, place)) = sealed.seal.marks else {
            self.suspect = Some(Suspect { seq, checksums: [sealed.seal.checksum; 2] });
            return Err(DamageKind::NewerFormat);
        };
        let body = sealed.body(line, content.is_nested).ok_or(DamageKind::NotJson)?;
        let cursor = Cursor::checked(seq, sealed.seal.checksum);
        let damage = damage.or_else(|| self.interruption(place));
        let Content { starts_turn, gap, key, .. } = content;
        Ok((Good { cursor, ts: sealed.ts, place, starts_turn, gap, key, body }, damage))
    }

    /// Checks that `sealed` follows one of `seeds`, and makes it the suspect if not.
    fn verify(&mut self, sealed: &Sealed<'_>, seeds: &[u32]) -> Result<(), DamageKind> {
        if seeds.iter().any(|&seed| sealed.follows(seed)) {
            return Ok(());
        }
        let checksums = [sealed.seal.checksum, sealed.checksum_after(seeds[0])];
        // A garbled mark makes both checksums useless, since it moves the end of what the checksum covers.
        self.suspect = sealed.seal.marks.map(|_| Suspect { seq: sealed.seq, checksums });
        Err(DamageKind::Checksum)
    }

    fn judge_foreign<'a>(&mut self, line: Line<'a>) -> Judged<'a> {
        if let (Some(suspect), Some(seal)) = (&mut self.suspect, Seal::parse(line.bytes)) {
            // The suspect line may have been split in two, in which case this line ends with its real
            // checksum.
            suspect.checksums[1] = seal.checksum;
        }
        let foreign = Foreign::parse(line).map_err(|error| DamageKind::of_refusal(line, &error))?;
        let seq = foreign.seq.ok_or(DamageKind::NoSeq)?;
        let seed = self.seed_for(seq);
        if foreign.has_seal_member
            || seed.is_some_and(|seed| line::is_sealed_under_another_name(line.bytes, seed))
        {
            return Err(DamageKind::Checksum);
        }
        let expected = self.last.seq + 1;
        if !(seq == expected || seq == self.highest + 1 || self.adrift) {
            return Err(DamageKind::Sequence { expected, found: seq });
        }
        let record = Good {
            cursor: Cursor { seq, checksum: seed.map(|seed| super::crc(seed, line.bytes)) },
            ts: foreign.ts.unwrap_or(self.ts),
            place: Place::ALONE,
            starts_turn: false,
            gap: 0,
            key: None,
            body: Body::Whole(foreign.event),
        };
        Ok((record, self.interruption(Place::ALONE)))
    }

    fn interruption(&self, place: Place) -> Option<DamageKind> {
        (self.in_batch && place.index == 0).then_some(DamageKind::UnfinishedBatch)
    }
}

/// The highest `seq` that a bad line may have held, which is at least `lowest`. It may be several
/// records run together.
fn highest_claim(bytes: &[u8], lowest: u64) -> u64 {
    memchr::memchr_iter(b'{', bytes).fold(lowest, |highest, at| {
        let value = bytes[at..].strip_prefix(SEQ_OPENING.as_bytes());
        let claim = value.and_then(|value| json::integer_prefix(value.trim_ascii_start()));
        // A `seq` in the middle of the line may be an event's own member. It counts only if enough records
        // could fit before it to reach that number.
        let plausible =
            if at == 0 { limits::SEQ / 2 } else { highest + (at / SHORTEST_LINE) as u64 };
        claim
            .map(|(seq, _)| seq)
            .filter(|&seq| seq <= plausible)
            .map_or(highest, |seq| seq.max(highest))
    })
}
