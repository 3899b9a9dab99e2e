//! Logs that were altered, and bytes that never were a log.

use logkeel_core::jsonl::{self, TailBounds};
use logkeel_core::log::{Recovery, Search, Seek, decode_tail};
use logkeel_core::{Cursor, DamageKind, Json, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::oracle::Record;
use crate::samples::{WHOLE, decode, large_log, small_log};

#[derive(Clone, Debug)]
enum Fault {
    Cut,
    Zero(usize),
    Drop(usize),
    Write(Vec<u8>),
    Insert(Vec<u8>),
}

fn fault() -> impl Strategy<Value = (Index, bool, Fault)> {
    let pieces =
        ["\n", "{", "}", "\"", "\0", "{\"seq\":3}\n", "{\"seq\":", ",\"_\":\"00000000\"}\n", "9"];
    let bytes = prop_oneof![
        vec(any::<u8>(), 1..40),
        vec(prop::sample::select(pieces.to_vec()), 1..5)
            .prop_map(|pieces| pieces.concat().into_bytes()),
    ];
    let kind = prop_oneof![
        Just(Fault::Cut),
        (1..600_usize).prop_map(Fault::Zero),
        (1..600_usize).prop_map(Fault::Drop),
        bytes.clone().prop_map(Fault::Write),
        bytes.prop_map(Fault::Insert),
    ];
    (any::<Index>(), any::<bool>(), kind)
}

fn spoil(mut bytes: Vec<u8>, faults: Vec<(Index, bool, Fault)>) -> Vec<u8> {
    for (place, is_near_end, fault) in faults {
        let len = bytes.len();
        let at = len - place.index(if is_near_end { len.min(1500) } else { len } + 1);
        let span = |size: usize| at..len.min(at + size);
        match fault {
            Fault::Cut => bytes.truncate(at),
            Fault::Zero(size) => bytes[span(size)].fill(0),
            Fault::Drop(size) => drop(bytes.drain(span(size))),
            Fault::Write(new) => drop(bytes.splice(span(new.len()), new)),
            Fault::Insert(new) => drop(bytes.splice(at..at, new)),
        }
    }
    bytes
}

/// What must hold of any bytes at all.
fn check_any(bytes: &[u8], sizes: &[usize], seq: u64) -> Result<(), TestCaseError> {
    let (records, damage, torn) = decode(bytes, WHOLE);
    prop_assert!(decode(bytes, sizes) == (records.clone(), damage.clone(), torn));
    let last = records.last().map_or(Cursor::START, |record| record.cursor);
    let is_contiguous = records.iter().zip(1..).all(|(record, seq)| record.cursor.seq() == seq);
    prop_assert!(is_contiguous || !damage.is_empty(), "a silent gap or repeat");

    let len = bytes.len() as u64;
    let end = Recovery::new(len).run(bytes);
    prop_assert_eq!((end.cursor(), end.torn()), (last, len - torn..len));
    let position = Seek::new(seq.into(), &end).run(bytes).unwrap();
    prop_assert!(position.cursor().seq() <= seq && position.offset() <= len - torn);

    // Appending adds one record and changes nothing that was there.
    let mut encoder = end.encoder().unwrap();
    let cursor = encoder.push(&[Json::from_raw("1").unwrap()], Timestamp::default()).unwrap();
    let appended = [&bytes[..usize::try_from(len - torn).unwrap()], &encoder.take()].concat();
    let expected = [records, vec![Record { cursor, raw: "1".into() }]].concat();
    let (now, mut damage_now, torn_now) = decode(&appended, WHOLE);
    // Lost records that only the torn tail showed stay reported, now before the new one.
    damage_now.pop_if(|last| {
        let is_loss =
            matches!(last.kind, DamageKind::Sequence { .. } | DamageKind::UnfinishedBatch);
        is_loss && torn > 0 && last.offset == len - torn
    });
    prop_assert!((now, damage_now, torn_now) == (expected, damage, 0), "{}", bytes.escape_ascii());

    decode_tail(&bytes[bytes.len() / 2..], seq);
    jsonl::Tail::new(len, TailBounds::default()).unwrap().run(bytes);
    let mut decoder = jsonl::Decoder::new(None);
    prop_assert!(decoder.push(bytes).is_ok() && decoder.finish().is_ok());
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn any_bytes_decode_alike_in_any_chunks(bytes in vec(any::<u8>(), 0..300), seq: u64) {
        check_any(&bytes, &[1], seq)?;
    }

    #[test]
    fn a_spoilt_small_log_stays_usable(log in small_log(), faults in vec(fault(), 1..4), seq in 0..15_u64) {
        check_any(&spoil(log.bytes, faults), &[1], seq)?;
    }
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_spoilt_large_log_stays_usable(log in large_log(), faults in vec(fault(), 1..4), seq in 0..3000_u64) {
        check_any(&spoil(log.bytes, faults), &[4099], seq)?;
    }

    #[test]
    fn no_changed_byte_goes_unnoticed(log in small_log(), flip in 1..=255_u8) {
        let all = log.records(|_| true);
        for at in 0..log.bytes.len() {
            let mut bytes = log.bytes.clone();
            bytes[at] ^= flip;
            let (records, damage, torn) = decode(&bytes, WHOLE);
            prop_assert!(records.iter().all(|record| all.contains(record)), "byte {}", at);
            prop_assert!(records == all || !damage.is_empty() || torn > 0, "byte {}", at);
            // A changed newline joins two lines, and a torn tail is at most the last two writes.
            let untouched = log.records(|line| {
                !(line.bytes.start.saturating_sub(1)..line.bytes.end).contains(&at)
                    && line.bytes.end as u64 + torn <= bytes.len() as u64
            });
            prop_assert!(untouched.iter().all(|record| records.contains(record)), "byte {}", at);
        }
    }

    #[test]
    fn a_hole_in_the_last_batch_tears_all_of_it(log in large_log(), place: Index, size in 1..600_usize) {
        let batch = log.lines[log.lines.len() - 1].batch.clone();
        let last_line = log.lines[log.lines.len() - 1].bytes.clone();
        // The lines before a large batch's last are on disk before that one is written.
        let exposed = if last_line.start - batch.start > 65_536 { last_line } else { batch.clone() };
        let start = exposed.start + place.index(exposed.len() - 1);
        let mut bytes = log.bytes.clone();
        bytes[start..exposed.end.min(start + size)].fill(0);

        let expected = (log.records(|line| line.batch != batch), vec![], batch.len() as u64);
        prop_assert!(decode(&bytes, WHOLE) == expected);
        let end = Recovery::new(bytes.len() as u64).run(&bytes);
        prop_assert_eq!(end.torn(), batch.start as u64..batch.end as u64);
    }
}
