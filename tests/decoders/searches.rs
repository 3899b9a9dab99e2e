//! Searches in logs too large to be read whole.

use logkeel_core::log::{Decoder, Recovery, Search, Seek, Step};
use logkeel_core::{Cursor, Store, backend::Memory};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::oracle::{Log, owned};
use crate::samples::large_log;

/// Runs `search`, giving it at most `most` bytes at a time. Also returns how many it got.
fn run_with_short_reads<S: Search>(mut search: S, log: &[u8], most: usize) -> (S::Output, usize) {
    let (mut bytes, mut total): (&[u8], _) = (&[], 0);
    loop {
        match search.step(bytes) {
            Step::Done(output) => return (output, total),
            Step::Read(range) => {
                assert!(!range.is_empty());
                let (start, end) =
                    (usize::try_from(range.start).unwrap(), usize::try_from(range.end).unwrap());
                bytes = &log[start..end.min(start.saturating_add(most))];
                total += bytes.len();
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn recovery_finds_the_last_whole_batch(log in large_log(), cuts in vec(any::<Index>(), 12), most in 1..20_000_usize) {
        for len in cuts.iter().map(|cut| cut.index(log.bytes.len() + 1)) {
            let (end, _) = run_with_short_reads(Recovery::new(len as u64), &log.bytes, most);
            let (cursor, committed) = log.end_when_cut(len);
            prop_assert_eq!((end.cursor(), end.torn().start), (cursor, committed as u64));
        }
    }

    #[test]
    fn a_seek_lands_just_after_its_record(log in large_log(), picks in vec(any::<Index>(), 12), most in 1..20_000_usize) {
        let end = Recovery::new(log.bytes.len() as u64).run(&log.bytes);
        for line in picks.iter().map(|pick| pick.get(&log.lines)) {
            let cursor = line.record.cursor;
            for wanted in [cursor, cursor.seq().into()] {
                let position = run_with_short_reads(Seek::new(wanted, &end), &log.bytes, most).0.unwrap();
                prop_assert_eq!((position.offset(), position.cursor()), (line.bytes.end as u64, cursor));
            }
            let position = Seek::new(cursor, &end).run(&log.bytes).unwrap();
            let rest = Decoder::at(position).push(&log.bytes[line.bytes.end..]);
            prop_assert!(owned(&rest.records) == log.records(|later| later.bytes.start >= line.bytes.end));

            let other: Cursor = format!("{}-00000000", cursor.seq()).parse().unwrap();
            prop_assert_eq!(Seek::new(other, &end).run(&log.bytes).unwrap_err().code(), "StaleCursor");
        }
    }

    #[test]
    fn a_stored_tail_is_the_oracles(log in large_log(), bounds in vec((any::<Index>(), 0..300_usize, 1..200_000_usize), 12)) {
        let chat = Store::open(Memory::new()).wait().unwrap().session("chat").unwrap();
        for batch in &log.batches {
            let ts = logkeel_core::Timestamp::from_millis(1500);
            chat.append_all_raw(batch.iter().map(|(raw, _)| raw)).ts(ts).wait().unwrap();
        }
        for (pick, limit, bytes) in bounds {
            let before = pick.get(&log.lines);
            let page = chat.tail().before(before.record.cursor).limit(limit).bytes(bytes as u64).wait().unwrap();
            let fitting = log.records(|line| {
                line.bytes.end <= before.bytes.start && line.bytes.start + bytes >= before.bytes.start
            });
            prop_assert!(owned(&page.records) == fitting[fitting.len().saturating_sub(limit)..]);
        }
    }
}

#[test]
fn a_seek_among_very_uneven_lines_reads_a_small_part() {
    let event = |size| vec![(format!("\"{}\"", "x".repeat(size)), false)];
    let log = Log::new((0..101_500).map(|n| event(if n < 100_000 { 1 } else { 20_000 })).collect());
    let end = Recovery::new(log.bytes.len() as u64).run(&log.bytes);
    for line in log.lines.iter().step_by(1013).chain(&log.lines[99_990..100_010]) {
        let (position, read) =
            run_with_short_reads(Seek::new(line.record.cursor, &end), &log.bytes, usize::MAX);
        assert_eq!(position.unwrap().offset(), line.bytes.end as u64);
        assert!(read < log.bytes.len() / 20, "{read} bytes to find {}", line.record.cursor);
    }
}
