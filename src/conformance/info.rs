//! Session info, the list's filters, and expiry.

use alloc::{boxed::Box, format, string::String, string::ToString, vec::Vec};
use core::time::Duration;

use serde_json::{Value, json};

use super::rig::{LOG, Rig, at, blob, fails, ids, join_all, seqs};
use crate::{Attachment, Batch, DocumentChange, InfoChange, Json, Session, Timestamp};

const HOUR: Duration = Duration::from_hours(1);

async fn change(session: &Session, change: InfoChange) {
    session.update().info(change).await.unwrap();
}

fn from_json(text: &str) -> InfoChange {
    InfoChange::from_json(&Json::from_raw(text).unwrap())
}

pub(super) async fn info_is_set_and_cleared_field_by_field(rig: &Rig) {
    let chat = rig.chat().await;
    assert_eq!(chat.info().await.unwrap(), None);
    let owner = InfoChange::new().agent("baker").actor("ana \"/\"").actors(["bo"]).team("night");
    change(
        &chat,
        owner.title("Bread 🍞").tags(["a", "b", "a"]).ttl(HOUR).created(at(5)).custom("n", &1),
    )
    .await;
    let receipt = chat.append_all([1, 2]).await.unwrap();

    let info = chat.info().await.unwrap().unwrap();
    let texts = [&info.title, &info.agent, &info.actor, &info.team].map(Option::as_deref);
    assert_eq!(texts, ["Bread 🍞", "baker", "ana \"/\"", "night"].map(Some));
    assert_eq!(
        (&info.tags[..], &info.actors[..]),
        (&["a".into(), "b".into()][..], &["bo".into()][..])
    );
    assert_eq!((info.ttl, info.created, info.last_active), (Some(HOUR), Some(at(5)), receipt.ts));
    assert_eq!((info.records, info.cursor), (2, receipt.cursor));
    assert_eq!(rig.open().await.list().await.unwrap().items, [info]);

    change(&chat, InfoChange::new().team(None).ttl(None).custom("n", &Value::Null)).await;
    change(&chat, from_json(r#"{"title":"key \uD83D","custom":{"big":12345678901234567890123}}"#))
        .await;
    let info = rig.chat().await.info().await.unwrap().unwrap();
    assert_eq!((info.title.as_deref(), info.team, info.ttl), (Some("key \u{fffd}"), None, None));
    assert_eq!(info.custom.raw(), r#"{"big":12345678901234567890123}"#);
    assert_eq!((info.agent.as_deref(), info.last_active), (Some("baker"), receipt.ts));
}

pub(super) async fn a_bad_change_of_info_changes_nothing(rig: &Rig) {
    let chat = rig.chat().await;
    let not_a_number = InfoChange::new().custom("cost", &f64::NAN);
    assert!(chat.update().info(not_a_number).await.unwrap_err().to_string().contains("cost"));
    for text in [
        "[]",
        r#"{"title":1}"#,
        r#"{"tags":["a",1]}"#,
        r#"{"ttl":-1}"#,
        r#"{"custom":[]}"#,
        r#"{"id":"x"}"#,
        r#"{"actor":"\ud83d"}"#,
        r#"{"custom":{"\ud83d":1}}"#,
    ] {
        fails(chat.update().append(&1).info(from_json(text)).await, "InvalidArgument");
    }
    let deep = format!("{}{}", "[".repeat(119), "]".repeat(119));
    fails(
        chat.update().info(InfoChange::new().custom("deep", &Json::from_raw(&deep).unwrap())).await,
        "LimitExceeded",
    );
    assert!(!chat.read().await.unwrap().exists);

    chat.append(&1).await.unwrap();
    rig.apply(blob("sessions/chat/info.json", "{")).await;
    fails(chat.info().await, "Unreadable");
    fails(chat.update().info(InfoChange::new().title("x")).await, "Unreadable");
    assert_eq!(rig.text("sessions/chat/info.json").await, "{");
}

pub(super) async fn writers_of_different_fields_undo_nothing(rig: &Rig) {
    let writers = [rig.chat().await, rig.chat().await, rig.chat().await, rig.chat().await];
    let new = InfoChange::new;
    let changes =
        [new().title("t"), new().tags(["x"]), new().custom("a", &1), new().custom("b", &2)];
    join_all(writers.iter().zip(changes).map(|(chat, each)| change(chat, each))).await;
    let info = writers[0].info().await.unwrap().unwrap();
    assert_eq!((info.title.as_deref(), info.tags.len()), (Some("t"), 1));
    assert_eq!(info.custom.parse::<Value>().unwrap(), json!({ "a": 1, "b": 2 }));
}

pub(super) async fn the_list_filters_and_brings_a_document(rig: &Rig) {
    let (store, new) = (rig.open().await, InfoChange::new);
    for (id, time, info) in [
        ("a", 1, new().agent("x").actor("ana").team("red").tags(["p", "q"])),
        ("b", 2, new().agent("x").actors(["ana"]).team("red").tags(["p"])),
        ("c", 3, new().agent("y").actor("ana").team("blue")),
        ("d", 4, new().team("red")),
    ] {
        let update = store.session(id).unwrap().update().info(info).ts(at(time));
        let name = if id == "b" { "other" } else { "spawn" };
        update.document(DocumentChange::put(name, id)).await.unwrap();
    }
    rig.apply(blob("sessions/damaged/info.json", "")).await;

    for (list, expected) in [
        (store.list(), &["d", "c", "b", "a", "damaged"][..]),
        (store.list().agent("x"), &["b", "a"]),
        (store.list().agent(""), &["d"]),
        (store.list().actor("ana"), &["c", "a"]),
        (store.list().actor("ana").agent("y"), &["c"]),
        (store.list().tags(["q", "p"]), &["a"]),
        (store.list().created_after(at(2)).created_before(at(3)), &["c", "b"]),
        (store.list().team("green"), &[]),
    ] {
        assert_eq!(ids(&list.await.unwrap()), expected);
    }

    let team = || store.list().team("red").with_document("spawn").limit(1);
    let first = team().await.unwrap();
    let second = team().after(first.next.unwrap()).await.unwrap();
    let values = [first.items, second.items]
        .concat()
        .into_iter()
        .map(|item| item.document.unwrap().value.parse().unwrap());
    assert_eq!(
        (values.collect::<Vec<String>>(), second.next),
        (["d".into(), "a".into()].into(), None)
    );
}

/// Stores a session with a TTL of one hour that was last active `idle` ago.
async fn idle_session(rig: &Rig, id: &str, idle: Duration) -> Session {
    let then = rig.backend.now().since_epoch().checked_sub(idle).expect("the backend has a clock");
    let session = rig.session(id).await;
    let update = session.update().append(&1).ts(Timestamp::from_duration(then));
    update.info(InfoChange::new().ttl(HOUR)).await.unwrap();
    session
}

pub(super) async fn only_clean_up_removes_what_has_expired(rig: &Rig) {
    let expired = idle_session(rig, "Expired", HOUR + Duration::from_secs(1)).await;
    idle_session(rig, "due-later-today", Duration::from_mins(59)).await;
    idle_session(rig, "appended", 2 * HOUR).await.append(&2).await.unwrap();
    idle_session(rig, "backdated", 2 * HOUR).await.append(&2).ts(at(1)).await.unwrap();
    idle_session(rig, "updated", 2 * HOUR).await.update().append(&2).ts(at(1)).await.unwrap();
    let saved = idle_session(rig, "saved", 2 * HOUR).await;
    saved.update().document(DocumentChange::put("snapshot", &1)).await.unwrap();
    change(&idle_session(rig, "for-ever", 2 * HOUR).await, InfoChange::new().ttl(None)).await;
    rig.apply(blob("sessions/damaged/info.json", "")).await;
    assert_eq!(seqs(&expired.read().await.unwrap()), [1]);

    let store = rig.open().await;
    assert_eq!((store.remove_expired().await, store.remove_expired().await), (Ok(1), Ok(0)));
    fails(expired.read().await, "Deleted");
    assert_eq!(store.list().await.unwrap().items.len(), 7);
}

pub(super) async fn clean_up_spares_a_session_written_meanwhile(rig: &Rig) {
    let chat = idle_session(rig, "chat", 2 * HOUR).await;
    let store = rig
        .open_with_interloper(Box::pin(async move { drop(chat.append(&2).await.unwrap()) }))
        .await;
    assert_eq!(store.remove_expired().await, Ok(0));
    assert_eq!(rig.text(LOG).await.lines().count(), 2);
}

pub(super) async fn every_write_puts_off_expiry_whatever_its_records_time(rig: &Rig) {
    let store = rig.open().await;
    let idle = async |id| {
        let (chat, ttl) =
            (store.session(id).unwrap(), InfoChange::new().ttl(Duration::from_mins(1)));
        chat.update().info(ttl.last_active(at(1))).await.unwrap();
        chat
    };
    let late = || Batch::new([Json::from_raw("1").unwrap()]).ts(at(2));
    idle("alone").await.append(&1).ts(at(2)).await.unwrap();
    let shared =
        idle("shared").await.append_each([late(), late().expect(99)].into()).await.unwrap();
    assert!(shared[0].is_ok() && shared[1].is_err());
    idle("attached").await.update().attach(Attachment::new([1])).await.unwrap();
    idle("untouched").await;

    assert_eq!(store.remove_expired().await, Ok(1));
    assert_eq!(store.session("untouched").unwrap().info().await, Ok(None));
}
