//! Retry keys.

use alloc::vec::Vec;

use super::rig::{LOG, Rig, at, fails, join_all, numbered, raws, seqs};
use crate::{Batch, DocumentChange, Error, Json};

pub(super) async fn a_repeated_append_is_stored_once(rig: &Rig) {
    let chat = rig.chat().await;
    let first = chat.append_all([1, 2]).key("req \"1\" 🧁").expect(0).ts(at(7)).await.unwrap();
    chat.append(&3).await.unwrap();
    let log = rig.text(LOG).await;
    for handle in [chat.clone(), rig.chat().await] {
        assert_eq!(
            handle.append_all([1, 2]).key("req \"1\" 🧁").expect(0).await,
            Ok(first.clone())
        );
        fails(handle.append_all([12]).key("req \"1\" 🧁").await, "KeyReused");
    }
    assert_eq!(rig.text(LOG).await, log);

    let batch = |event, key| Batch::new([Json::from_raw(event).unwrap()]).key(key);
    let batches = [batch("4", "a"), batch("4", "a"), batch("5", "a"), batch("4", "b")];
    let results = chat.append_each(batches.into()).await.unwrap();
    let results: Vec<_> = results
        .iter()
        .map(|result| result.as_ref().map(|receipt| receipt.seq).map_err(Error::code))
        .collect();
    assert_eq!(results, [Ok(4), Ok(4), Err("KeyReused"), Ok(5)]);

    let racers = [rig.chat().await, rig.chat().await, rig.chat().await];
    let receipts =
        join_all(racers.iter().map(|chat| chat.append(&6).key("race").into_future())).await;
    assert!(receipts.iter().all(|receipt| receipt.as_ref().unwrap().seq == 6));

    rig.fail_next_commit(Error::outcome_unknown("injected"));
    fails(chat.append(&7).key("lost").await, "OutcomeUnknown");
    assert_eq!(chat.append(&7).key("lost").await.unwrap().seq, 7);
    assert_eq!(raws(&chat.read().await.unwrap()), ["1", "2", "3", "4", "4", "6", "7"]);
}

pub(super) async fn keys_last_a_thousand_records_and_cost_no_reading(rig: &Rig) {
    let chat = rig.chat().await;
    chat.append(&0).key("old").await.unwrap();
    chat.append_all_raw(numbered(2..=998, 100)).await.unwrap();
    chat.append(&0).key("warm").await.unwrap();
    rig.take_traffic();
    chat.append(&0).key("cheap").await.unwrap();
    assert!(rig.take_traffic() < 200);
    for handle in [chat.clone(), rig.chat().await] {
        assert_eq!(handle.append(&0).key("old").await.unwrap().seq, 1);
    }
    chat.append(&0).await.unwrap();
    assert_eq!(chat.append(&0).key("old").await.unwrap().seq, 1002);
}

pub(super) async fn a_key_goes_with_its_record(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    let asked = chat.append("asked").await.unwrap().cursor;
    chat.append("answer").key("a").await.unwrap();
    let regenerate = |version| {
        let note = DocumentChange::put("note", &version);
        other.rewind(asked).append("better").key("b").document(note)
    };
    let first = regenerate(1).await.unwrap();
    assert_eq!(chat.append("answer").key("a").await.unwrap().seq, 3, "the rewind took the key");
    let again = regenerate(2).await.unwrap();
    assert_eq!((again.cursor, again.ts), (first.cursor, first.ts));
    assert_eq!((first.version, again.version), (Some(1), None));
    assert_eq!(seqs(&chat.read().await.unwrap()), [1, 2, 3]);
    assert_eq!(chat.document("note").await.unwrap().unwrap().value.raw(), "1");
    fails(chat.rewind(2).append("answer").key("a").await, "KeyReused");
    fails(chat.update().key("no events").await, "InvalidArgument");

    let copy = rig.session("copy").await;
    let imported = copy.import().push(rig.text(LOG).await).await.unwrap().finish().await.unwrap();
    assert_eq!(imported.cursor, chat.tail().await.unwrap().cursor);
    assert_eq!(copy.append("answer").key("a").await.unwrap().seq, 3);
}
