//! What an operation reads and writes.

use super::rig::{Rig, at, numbered, seqs};
use crate::{Batch, DocumentChange, Json};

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

/// Each call is a transaction in a browser, and a round trip to a server. Raise a figure only knowingly.
pub(super) async fn each_operation_keeps_to_its_calls_and_bytes(rig: &Rig) {
    const KIB: usize = 1 << 10;
    let token = r#"{"type":"assistant_text","delta":"word "}"#;
    // Late, since an old time has an append look first.
    let now = at(4_000_000_000);
    let store = rig.open().await;
    rig.assert_cost("opening", 1, 0);
    let chat = store.session("chat").unwrap();
    chat.append_raw(token).ts(now).await.unwrap();
    rig.assert_cost("the first append", 3, 200);
    chat.append_raw(token).ts(now).await.unwrap();
    rig.assert_cost("a later one", 1, 81);
    let batch = || Batch::new([Json::from_raw(token).unwrap()]).ts(now);
    chat.append_each((0..500).map(|_| batch()).collect()).await.unwrap();
    rig.assert_cost("500 that share a commit", 1, 500 * 83);
    chat.append_all_raw(core::iter::repeat_n(token, 50_000)).ts(now).await.unwrap();
    rig.assert_cost("a batch of 50,000", 1, 50_000 * 92);

    let chat = store.session("chat").unwrap();
    let last = chat.tail().limit(50).await.unwrap().records.first().unwrap().cursor;
    rig.assert_cost("a tail of 50", 1, 60 * KIB);
    chat.read().after(last).await.unwrap();
    rig.assert_cost("catching up on 49", 1, 33 * KIB);
    chat.read().after(25_000).limit(10).await.unwrap();
    rig.assert_cost("10 from the middle", 3, 49 * KIB);
    chat.read().await.unwrap();
    rig.assert_cost("reading all", 19, 50_502 * 93);
    chat.info().await.unwrap();
    rig.assert_cost("its info", 1, 33 * KIB);
    store.list().limit(50).await.unwrap();
    rig.assert_cost("a page of the list", 2, 9 * KIB);

    chat.update().document(DocumentChange::put("snapshot", &0)).await.unwrap();
    rig.assert_cost("a document", 2, 33 * KIB);
    let draft = chat.start_draft().await.unwrap();
    rig.assert_cost("starting a draft", 4, 66 * KIB);
    draft.write("word ").unwrap();
    draft.flush().await.unwrap();
    rig.assert_cost("a chunk", 1, 80);
    draft.commit(["word "]).await.unwrap();
    rig.assert_cost("its commit", 3, 33 * KIB);
}
