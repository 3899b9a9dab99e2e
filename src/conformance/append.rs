//! Appending.

use alloc::{format, string::ToString, vec, vec::Vec};
use core::cell::Cell;

use serde_json::{Value, json};

use super::rig::{LOG, Rig, at, every, fails, join_all, numbered, raws, seqs};
use crate::{Batch, Cursor, Error, Timestamp, ToJson, limits};

pub(super) async fn numbering_goes_on_after_reopening(rig: &Rig) {
    let chat = rig.chat().await;
    let before = rig.backend.now();
    let first = chat.append(&json!({ "text": "hi" })).await.unwrap();
    assert_eq!((first.seq, first.cursor.seq()), (1, 1));
    assert!(before <= first.ts && first.ts <= rig.backend.now());
    assert_eq!(chat.append_all(2..=100).await.unwrap().seq, 100);
    chat.append_raw(r#"{"seq":0,"ts":"x"}"#).await.unwrap();

    let chat = rig.chat().await;
    let last = chat.append("end").ts(at(7)).await.unwrap();
    assert_eq!((last.seq, last.ts), (102, at(7)));
    let page = chat.read().after(100).await.unwrap();
    assert_eq!(raws(&page), [r#"{"seq":0,"ts":"x"}"#, r#""end""#]);
    assert_eq!((page.cursor, page.records.last().unwrap().ts), (last.cursor, at(7)));
}

pub(super) async fn event_text_comes_back_unchanged(rig: &Rig) {
    let deepest = format!("{}{}", "[".repeat(120), "]".repeat(120));
    let texts = [
        r#"{"z":1.0,"a":123456789012345678901234567890,"z":-0,"e":1E+400}"#,
        r#"{"key \uD83D":"\udc00 \u00e9 é 🧁 \/ \n"}"#,
        "{\"separators\":\"\u{2028}\u{2029}\u{7f}\"}",
        "{}",
        r#"{"event":1}"#,
        r#"{"\u0073eq":5}"#,
        r#"{"a":1,"_":"00000000"}"#,
        r#"{"a":{"seq":1,"_":"+1:00000000"}}"#,
        "[]",
        "null",
        r#""text""#,
        "-1.50",
        &deepest,
    ];
    let chat = rig.chat().await;
    for text in texts {
        chat.append_raw(text).await.unwrap();
    }
    chat.append_all_raw(texts).await.unwrap();
    chat.append_raw("{\r\n\t\"a b\" : [ 1 , \" \" ]\n}\n").await.unwrap();

    let page = rig.chat().await.read().await.unwrap();
    assert_eq!(raws(&page), [&texts[..], &texts[..], &[r#"{"a b":[1," "]}"#]].concat());
}

/// Passing on every backend shows that they all store the same bytes. The checksums were worked out
/// with zlib, from `docs/format.md`.
pub(super) async fn the_stored_bytes_are_the_documented_ones(rig: &Rig) {
    let (chat, ts) = (rig.chat().await, Timestamp::from_millis(1_766_630_000_123));
    chat.append_raw(r#"{"type":"user_message","text":"hi"}"#).ts(ts).await.unwrap();
    let batch = [r#"{"type":"tool_start","id":"t1"}"#, "[1,2]", r#"{"type":"tool_end","id":"t1"}"#];
    let receipt = chat.append_all_raw(batch).ts(at(1_766_630_001)).await.unwrap();

    assert_eq!(rig.text(LOG).await, include_str!("example.jsonl"));
    assert_eq!(receipt.cursor.to_string(), "4-9be7881c");
    assert_eq!(rig.text("format.json").await, "{\"logkeel\":1}\n");
}

pub(super) async fn bad_events_change_nothing(rig: &Rig) {
    let chat = rig.chat().await;
    fails(chat.append_raw("{").await, "InvalidEvent");
    assert!(!chat.read().await.unwrap().exists);

    chat.append(&1).await.unwrap();
    let before = rig.bytes(LOG).await;
    for text in ["", " ", "hello", "{'a':1}", r#"{"a":1,}"#, "1 2", "NaN", "\"a\nb\"", r#""\x""#] {
        let error = fails(chat.append_all_raw(["2", text]).await, "InvalidEvent");
        assert!(error.to_string().starts_with("session chat: "), "{error}");
    }
    let keyed_by_pairs = alloc::collections::BTreeMap::from([((1, 2), 3)]);
    fails(chat.append(&keyed_by_pairs).await, "InvalidEvent");
    let too_deep = format!("{}{}", "[".repeat(121), "]".repeat(121));
    fails(chat.append_raw(&too_deep).await, "LimitExceeded");
    fails(chat.append(&"x".repeat(limits::EVENT_BYTES - 1)).await, "LimitExceeded");

    assert_eq!(rig.bytes(LOG).await, before);
    assert_eq!(chat.append(&2).await.unwrap().seq, 2);
}

pub(super) async fn expect_guards_an_append(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.chat().await);
    fails(chat.append(&0).expect(1).await, "Conflict");
    assert!(!chat.read().await.unwrap().exists);
    let first = chat.append(&1).expect(Cursor::START).await.unwrap().cursor;
    let second = other.append(&2).expect(first).await.unwrap().cursor;

    // What `chat` remembers is out of date both ways: it would pass `first`, and refuse `second`.
    let error = fails(chat.append(&0).expect(first).await, "Conflict");
    assert_eq!(error.details().cursor(), Some(second));
    let third = other.append(&3).await.unwrap().cursor;
    chat.append(&4).expect(third).await.unwrap();

    fails(chat.append(&0).expect("4-00000000".parse::<Cursor>().unwrap()).await, "Conflict");
    fails(chat.append_all([0; 0]).expect(third).await, "Conflict");
    let fifth = chat.append(&5).expect(4).await.unwrap().cursor;
    assert_eq!(other.append_all([0; 0]).expect(fifth).await.unwrap().cursor, fifth);
    assert_eq!(chat.read().await.unwrap().records.events::<u8>().unwrap(), [1, 2, 3, 4, 5]);
}

pub(super) async fn appends_that_share_a_commit_stay_separate(rig: &Rig) {
    let batch = |numbers: &[u8]| {
        let events: Vec<_> = numbers.iter().map(|n| n.to_json().unwrap()).collect();
        Batch::new(events).ts(at(1))
    };
    let batches = vec![batch(&[1]), batch(&[9]).expect(0), batch(&[2, 3]).expect(1), batch(&[4])];
    let results = rig.chat().await.append_each(batches).await.unwrap();
    let outcomes: Vec<_> = results
        .iter()
        .map(|result| result.as_ref().map(|receipt| receipt.seq).map_err(Error::code))
        .collect();
    assert_eq!(outcomes, [Ok(1), Err("Conflict"), Ok(3), Ok(4)]);

    let apart = rig.session("apart").await;
    for numbers in [&[1][..], &[2, 3], &[4]] {
        apart.append_all(numbers).ts(at(1)).await.unwrap();
    }
    assert_eq!(rig.text(LOG).await, rig.text("sessions/apart/events.jsonl").await);
}

pub(super) async fn racing_writers_lose_nothing(rig: &Rig) {
    const EACH: u64 = 25;
    let shared = rig.chat().await;
    let writers = [rig.chat().await, rig.chat().await, shared.clone(), shared];
    let receipts = join_all(writers.iter().enumerate().map(|(writer, chat)| async move {
        let mut acknowledged = Vec::new();
        for n in 0..EACH {
            let event = json!({ "writer": writer, "n": n, "pad": "x".repeat(if n % 5 == 0 { 65_536 } else { 0 }) });
            acknowledged.push((chat.append(&event).await.unwrap().cursor, event));
        }
        acknowledged
    }))
    .await;

    let page = rig.chat().await.read().await.unwrap();
    assert_eq!(seqs(&page), every(1..=4 * EACH));
    for acknowledged in receipts {
        assert!(acknowledged.is_sorted_by_key(|(cursor, _)| cursor.seq()));
        for (cursor, event) in acknowledged {
            let record = page.records.iter().find(|record| record.cursor == cursor).unwrap();
            assert!(record.event::<Value>().unwrap() == event);
        }
    }
}

pub(super) async fn one_of_several_racing_expects_wins(rig: &Rig) {
    let writers = [rig.chat().await, rig.chat().await, rig.chat().await];
    for last in 0..5 {
        let results =
            join_all(writers.iter().map(|chat| chat.append(&last).expect(last).into_future()))
                .await;
        let codes: Vec<_> =
            results.iter().filter_map(|result| result.as_ref().err()).map(Error::code).collect();
        assert_eq!(codes, ["Conflict"; 2]);
    }
    assert_eq!(seqs(&writers[0].read().await.unwrap()), [1, 2, 3, 4, 5]);
}

/// The busy writer never has to read, so without turns it would win every race.
pub(super) async fn a_busy_writer_starves_no_other(rig: &Rig) {
    // Below 1,000, where a handle may pause to look at its cap.
    const PATIENCE: u64 = 800;
    let writers = [rig.chat().await, rig.chat().await];
    writers[0].append_all_raw(numbered(1..=100, 100)).await.unwrap();
    let (busy_appends, other_appends) = (&Cell::new(0), &Cell::new(0));
    join_all(writers.iter().zip([busy_appends, other_appends]).map(|(chat, count)| async move {
        while other_appends.get() < 5 && busy_appends.get() < PATIENCE {
            chat.append(&0).await.unwrap();
            count.set(count.get() + 1);
        }
    }))
    .await;
    assert!(busy_appends.get() < PATIENCE, "the other writer got in {} times", other_appends.get());
}

/// A backend may apply these in one transaction. Two handles of each session race, so half of them conflict.
pub(super) async fn appends_to_many_sessions_at_once_each_get_their_own_result(rig: &Rig) {
    let store = rig.open().await;
    let mut handles = Vec::new();
    for n in 0..24 {
        let chat = store.session(format!("s{}", n / 2)).unwrap();
        if n % 2 == 0 { chat.append("first").await.map(drop) } else { chat.info().await.map(drop) }
            .unwrap();
        handles.push(chat);
    }
    let appends = (0..).zip(&handles).map(|(n, chat)| chat.append(&n).into_future());
    for ((n, chat), receipt) in (0..).zip(&handles).zip(join_all(appends).await) {
        let (cursor, page) = (receipt.unwrap().cursor, chat.read().await.unwrap());
        let own = page.records.iter().find(|record| record.cursor == cursor).unwrap();
        assert_eq!((own.event::<u8>().unwrap(), page.records.len()), (n, 3));
    }
}
