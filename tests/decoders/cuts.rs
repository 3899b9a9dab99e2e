//! Sound logs, cut anywhere and chunked anyhow.

use logkeel_core::log::{Encoder, Recovery, Search, decode_tail};
use logkeel_core::{Cursor, Json, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::oracle::owned;
use crate::samples::{WHOLE, decode, large_log, small_log};

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn the_encoder_writes_what_the_oracle_does(log in prop_oneof![small_log(), large_log()]) {
        let mut encoder = Encoder::after(Cursor::START).unwrap();
        for batch in &log.batches {
            let events: Vec<_> = batch.iter().map(|(raw, _)| Json::from_raw(raw).unwrap()).collect();
            encoder.push(&events, Timestamp::from_millis(1500)).unwrap();
        }
        prop_assert!(encoder.take() == log.bytes);
    }

    #[test]
    fn chunking_makes_no_difference(log in large_log(), sizes in vec(1..9000_usize, 1..6)) {
        prop_assert!(decode(&log.bytes, &sizes) == (log.records(|_| true), vec![], 0));
    }

    #[test]
    fn every_cut_of_the_end_leaves_whole_batches(log in small_log()) {
        for len in 0..=log.bytes.len() {
            let (cursor, committed) = log.end_when_cut(len);
            let records = log.records(|line| line.record.cursor.seq() <= cursor.seq());
            let expected = (records, vec![], (len - committed) as u64);
            prop_assert_eq!(&decode(&log.bytes[..len], WHOLE), &expected, "cut to {}", len);
            prop_assert_eq!(&decode(&log.bytes[..len], &[1]), &expected, "cut to {}", len);

            let end = Recovery::new(len as u64).run(&log.bytes);
            prop_assert_eq!((end.cursor(), end.torn()), (cursor, committed as u64..len as u64));
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn every_window_gives_the_records_wholly_inside(log in small_log()) {
        for start in 0..=log.bytes.len() {
            for end in start..=log.bytes.len() {
                let bytes = &log.bytes[start..end];
                let window = decode_tail(bytes, start as u64);
                let expected = log.records(|line| {
                    (start == 0 || line.bytes.start > start) && line.batch.end <= end
                });
                prop_assert_eq!(owned(&window.records), expected, "{}..{}", start, end);
                prop_assert_eq!(window.damage, []);

                let ends_a_batch = end == 0 || log.lines.iter().any(|line| line.batch.end == end);
                prop_assert_eq!(window.truncated, start > 0 || !ends_a_batch);
                let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
                let is_partial = start > 0 && lines.len() == 1;
                prop_assert_eq!(window.unterminated, if is_partial { &[] } else { lines[lines.len() - 1] });
            }
        }
    }
}
