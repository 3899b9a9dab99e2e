//! Searching.

use alloc::{format, string::String, vec::Vec};

use super::rig::{LOG, Rig, at, fails, next, numbered};
use crate::{Cursor, Feed, Hit, InfoChange};

async fn describe(hits: &mut Feed<Hit>) -> String {
    let hit = next(hits).await;
    format!("{} {:?} {}", hit.session, hit.cursor.map(Cursor::seq), hit.snippet)
}

pub(super) async fn search_finds_titles_and_values_across_sessions(rig: &Rig) {
    let (store, chat, old) = (rig.open().await, rig.chat().await, rig.session("Old").await);
    old.update()
        .append("crème")
        .ts(at(1))
        .info(InfoChange::new().title("Crème brûlée").team("a"))
        .await
        .unwrap();
    let events = [r#"{"crème":1}"#, r#"{"a":[{"b":"La CR\u00c8ME"}],"c":"crème"}"#, r#""cr" "#];
    chat.append_all_raw(events).await.unwrap();

    let (mut hits, mut found) = (store.search("crÈme"), Vec::new());
    for _ in 0..3 {
        found.push(describe(&mut hits).await);
    }
    assert_eq!(found, ["chat Some(2) La CRÈME", "Old None Crème brûlée", "Old Some(1) crème"]);
    assert_eq!(hits.try_next().await, Ok(None));
    assert_eq!(describe(&mut store.list().team("a").search("crème")).await, found[1]);
    assert_eq!(describe(&mut old.search("crème")).await, found[1]);
    let cursor = next(&mut chat.search("la ")).await.cursor.unwrap();
    assert_eq!(chat.read().after(cursor).await.unwrap().records.len(), 1);
    fails(store.search("").try_next().await, "InvalidArgument");

    rig.rewrite_log(rig.text(LOG).await.replace("\":1,\"_", "\":2,\"_")).await;
    let mut hits = store.search("crème");
    for expected in found {
        assert_eq!(describe(&mut hits).await, expected);
    }
    fails(hits.try_next().await, "Damaged");
}

pub(super) async fn search_reads_no_further_than_it_is_asked(rig: &Rig) {
    rig.chat().await.append_all_raw(numbered(1..=3000, 1000)).await.unwrap();
    let mut hits = rig.open().await.search("XX");
    rig.take_traffic();
    assert_eq!(next(&mut hits).await.snippet, format!("{}…", "x".repeat(42)));
    assert!(rig.take_traffic() < 700_000);
}
