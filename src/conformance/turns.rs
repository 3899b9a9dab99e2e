//! Tails by turns.

use alloc::vec::Vec;

use super::rig::{LOG, Rig, every, fails, numbered, seqs};
use crate::jsonl::{self, TailBounds};
use crate::log::Search;

pub(super) async fn a_tail_of_any_size_has_whole_turns(rig: &Rig) {
    let chat = rig.chat().await;
    assert!(!chat.tail().turns(1).await.unwrap().oversized_turn);
    chat.append("system").await.unwrap();
    for calls_and_results in [6, 1, 2] {
        chat.append("user").turn().await.unwrap();
        chat.append_all(0..calls_and_results).await.unwrap();
    }
    let (log, starts) = (rig.text(LOG).await, [14_u64, 11, 9, 2, 1]);
    let bytes_from = |seq: u64| {
        log.lines()
            .zip(1..)
            .filter(|&(_, n)| n >= seq)
            .map(|(line, _)| line.len() as u64 + 1)
            .sum::<u64>()
    };
    let edges = (1..=13).flat_map(|seq| [bytes_from(seq) - 1, bytes_from(seq)]);
    for (bytes, turns) in edges.flat_map(|bytes| [0, 1, 3, 9].map(|turns| (bytes, turns))) {
        let wanted = &starts[..=turns.min(4)];
        let first = *wanted.iter().rfind(|&&start| bytes_from(start) <= bytes).unwrap();
        let expected = (every(first..=13), first > 1, Some(&first) != wanted.last());
        let page = chat.tail().turns(turns).bytes(bytes).await.unwrap();
        assert_eq!(
            (seqs(&page), page.truncated, page.oversized_turn),
            expected,
            "{turns} in {bytes}"
        );
        assert_eq!(page.cursor.seq(), 13);

        let bounds = TailBounds::default().turns(turns).bytes(bytes);
        let tail = jsonl::Tail::new(log.len() as u64, bounds).unwrap().run(log.as_bytes());
        let in_file: Vec<_> =
            tail.lines.iter().flatten().map(|entry| entry.cursor.unwrap().seq()).collect();
        assert_eq!((in_file, tail.truncated, tail.oversized_turn), expected, "{turns} in {bytes}");
    }

    let page = chat.tail().turns(3).limit(11).await.unwrap();
    assert_eq!((seqs(&page), page.oversized_turn), (every(9..=13), true));
    assert_eq!(seqs(&chat.tail().turns(1).before(9).await.unwrap()), every(2..=8));

    // Damage counts only inside the turns.
    rig.rewrite_log(log.replacen("\"event\":3", "\"event\":9", 1)).await;
    assert_eq!(seqs(&chat.tail().turns(2).await.unwrap()), every(9..=13));
    fails(chat.tail().turns(3).await, "Damaged");
}

pub(super) async fn a_tail_by_turns_reads_about_what_it_gives(rig: &Rig) {
    let chat = rig.chat().await;
    for records in [3000, 100, 2] {
        chat.append_all_raw(numbered(1..=records, 1000)).turn().await.unwrap();
    }
    rig.take_traffic();
    assert_eq!(seqs(&chat.tail().turns(2).await.unwrap()), every(3001..=3102));
    assert!(rig.take_traffic() < 500_000);
    chat.trim().records(2).await.unwrap();
    let page = chat.tail().turns(5).await.unwrap();
    assert_eq!((seqs(&page), page.oversized_turn), (every(3101..=3102), false));
}
