//! Trimming, and the cap.

use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

use super::rig::{LOG, Rig, at, cursors, every, fails, join_all, numbered, seqs};
use crate::{Cursor, InfoChange};

pub(super) async fn a_trim_keeps_cursors_and_leaves_a_trace(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    assert_eq!(chat.trim().records(1).await, Ok(0));
    other.append_all_raw(numbered(1..=3000, 1000)).await.unwrap();
    let cursors = cursors(&chat.read().await.unwrap());
    assert_eq!((chat.trim().await, chat.trim().records(3000).await), (Ok(0), Ok(0)));

    // The first is staged, the second is not, and both cut inside a batch.
    for (keep, dropped) in [(2000, 1000), (10, 1990)] {
        assert_eq!(chat.trim().records(keep as u64).await, Ok(dropped));
        let (gone, kept) = cursors.split_at(3000 - keep);
        for after in [0.into(), gone[gone.len() - 1], gone[gone.len() - 1].seq().into()] {
            let page = other.read().after(after).await.unwrap();
            assert!(page.records.iter().map(|record| record.cursor).eq(kept.iter().copied()));
        }
        assert_eq!(other.read().after(kept[0]).await.unwrap().records.len(), keep - 1);
        for lost in [gone[gone.len() - 2], gone[0], 5.into(), Cursor::START] {
            fails(other.read().after(lost).await, "Trimmed");
        }
        assert!(!other.tail().limit(5000).await.unwrap().truncated);
        assert_eq!(other.info().await.unwrap().unwrap().records, keep as u64);
    }
    assert_eq!(rig.names("sessions/chat").await, ["events.jsonl", "info.json"]);
    assert_eq!(other.append(&0).expect(cursors[2999]).await.unwrap().seq, 3001);

    // Without its trace, a missing start is damage.
    let log = rig.text(LOG).await;
    rig.rewrite_log(log.split_once('\n').unwrap().1).await;
    fails(chat.read().await, "Damaged");
}

pub(super) async fn a_trim_goes_by_bytes_or_age_and_keeps_the_last_record(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all([1, 2]).ts(at(1)).await.unwrap();
    chat.append_all([3, 4, 5]).await.unwrap();
    assert_eq!(chat.trim().age(Duration::from_hours(1)).await, Ok(2));
    let last_two: usize =
        rig.text(LOG).await.lines().rev().take(2).map(|line| line.len() + 1).sum();
    assert_eq!(chat.trim().bytes(last_two as u64).await, Ok(1));

    rig.add_to_log("{\"torn").await;
    assert_eq!(chat.trim().records(0).await, Ok(1));
    assert_eq!(chat.append(&6).await.unwrap().set_aside.unwrap().bytes, 6);
    assert_eq!(seqs(&chat.read().await.unwrap()), [5, 6]);
}

pub(super) async fn a_trim_of_any_size_removes_whole_turns(rig: &Rig) {
    let chat = rig.chat().await;
    // A record before any turn, then turns at 2, 9 and 11.
    for (keep, first) in [(13, 1), (12, 2), (11, 9), (5, 9), (4, 11), (3, 11), (0, 11)] {
        chat.delete().await.unwrap();
        chat.append("system").await.unwrap();
        for calls_and_results in [6, 1, 2] {
            chat.append("user").turn().await.unwrap();
            chat.append_all(0..calls_and_results).await.unwrap();
        }
        assert_eq!(chat.trim().records(keep).await, Ok(first - 1), "keeping {keep}");
        assert_eq!(seqs(&chat.read().await.unwrap()), every(first..=13));
    }
}

pub(super) async fn a_trim_loses_no_append_that_comes_meanwhile(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append_all_raw(numbered(1..=3000, 1000)).await.unwrap();
    let append = chat.append("meanwhile");
    let store = rig.open_with_interloper(Box::pin(async { drop(append.await.unwrap()) })).await;
    assert_eq!(store.session("chat").unwrap().trim().records(2000).await, Ok(1001));
    assert_eq!(seqs(&chat.read().await.unwrap()), every(1002..=3001));
    assert_eq!(rig.names("sessions/chat").await, ["events.jsonl", "info.json"]);
}

pub(super) async fn a_cap_trims_as_it_goes_at_a_flat_cost(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append(&0).turn().await.unwrap();
    chat.update().info(InfoChange::new().cap(40)).await.unwrap();
    let mut costs = Vec::new();
    for round in 0..3 {
        rig.take_traffic();
        for n in 0..100 {
            let append = chat.append(&n);
            if n % 4 == 0 { append.turn() } else { append }.await.unwrap();
            assert!(rig.text(LOG).await.lines().count() <= 51, "round {round}");
        }
        costs.push(rig.take_traffic());
    }
    assert!(costs[2] < costs[1] * 3 / 2 && costs[2] < 100 * 2000, "{costs:?}");

    let writers = [rig.chat().await, rig.chat().await];
    join_all(writers.iter().map(|chat| async move {
        for n in 0..30 {
            chat.append(&n).turn().await.unwrap();
        }
    }))
    .await;
    let page = chat.read().await.unwrap();
    assert!((40..=51).contains(&page.records.len()) && page.records.first().unwrap().turn);
    assert_eq!(page.cursor.seq(), 361);
}
