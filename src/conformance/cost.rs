//! What an operation reads and writes.

use super::rig::{Rig, numbered, seqs};

/// Bytes that an operation on the end or the middle of a log may move, however long the log is.
const BUDGET: usize = 96 << 10;

pub(super) async fn cost_does_not_grow_with_the_log(rig: &Rig) {
    let chat = rig.chat().await;
    let middle = chat.append_all_raw(numbered(1..=40_000, 20)).await.unwrap().cursor;
    chat.append_all_raw(numbered(40_001..=100_000, 20)).await.unwrap();
    assert!(rig.take_traffic() > 80 * BUDGET);
    let within_budget = |operation: &str| {
        let traffic = rig.take_traffic();
        assert!(traffic <= BUDGET, "{operation} moved {traffic} bytes");
    };

    assert_eq!(seqs(&rig.chat().await.tail().limit(2).await.unwrap()), [99_999, 100_000]);
    within_budget("a tail after a huge batch");
    assert_eq!(seqs(&rig.chat().await.read().after(middle).limit(1).await.unwrap()), [40_001]);
    within_budget("a read after a cursor");
    assert_eq!(seqs(&rig.chat().await.tail().before(middle).limit(1).await.unwrap()), [39_999]);
    within_budget("paging backward");
    assert_eq!(rig.open().await.list().await.unwrap().items[0].cursor.seq(), 100_000);
    within_budget("listing");

    let chat = rig.chat().await;
    chat.append(&0).await.unwrap();
    within_budget("the first append");
    chat.append(&0).await.unwrap();
    assert!(rig.take_traffic() < 100, "a later append reads nothing");
}
