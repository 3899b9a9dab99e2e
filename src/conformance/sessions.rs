//! Listing and deleting.

use alloc::{format, string::String, vec::Vec};

use super::rig::{LOG, Rig, at, blob, fails, ids, seqs};
use crate::{Error, SessionId, Store};

pub(super) async fn ids_that_differ_only_in_case_stay_apart(rig: &Rig) {
    let (store, longest) = (rig.open().await, "x".repeat(200));
    let all = ["-", "CHAT", "CON", "Chat", "chat", "con", &longest];
    for id in all {
        store.session(id).unwrap().append(id).ts(at(1)).await.unwrap();
    }
    for id in all {
        let page = rig.session(id).await.read().await.unwrap();
        assert_eq!(page.records.events::<String>().unwrap(), [id]);
    }
    assert_eq!(ids(&store.list().await.unwrap()), all);
    for id in ["", "../outside", "..\\outside", "/etc", "a\0", "a b", "a.b", "é", &"x".repeat(201)]
    {
        fails(store.session(id), "InvalidId");
    }
}

pub(super) async fn the_list_is_newest_first_and_paged(rig: &Rig) {
    let store = rig.open().await;
    assert!(store.list().await.unwrap().items.is_empty());
    for (id, time) in [("a", 5), ("b_2", 3), ("b_1", 3), ("c", 1), ("d", 2), ("c", 9)] {
        store.session(id).unwrap().append(&0).ts(at(time)).await.unwrap();
    }
    let all = store.list().await.unwrap();
    assert_eq!((ids(&all), &all.next), (["c", "a", "b_1", "b_2", "d"].into(), &None));
    let newest = &all.items[0];
    assert_eq!((newest.last_active, newest.created.is_some(), &newest.error), (at(9), true, &None));
    assert_eq!(newest.cursor, rig.session("c").await.read().await.unwrap().cursor);
    assert_eq!(newest.bytes, rig.version("sessions/c/events.jsonl").await.unwrap().len);

    let first = store.list().limit(3).await.unwrap();
    let second = store.list().limit(2).after(first.next.unwrap()).await.unwrap();
    assert_eq!(([first.items, second.items].concat(), second.next), (all.items, None));
    fails(store.list().after("nonsense").await, "InvalidArgument");
}

pub(super) async fn one_damaged_session_hides_no_other(rig: &Rig) {
    let store = rig.open().await;
    for id in ["chat", "Hashed", "sound"] {
        store.session(id).unwrap().append(&0).ts(at(1)).await.unwrap();
    }
    let hashed = SessionId::new("Hashed").unwrap().folder_name();
    for name in ["events.jsonl", "info.json"] {
        let bytes = rig.bytes(&format!("sessions/chat/{name}")).await.unwrap();
        rig.apply(blob(&format!("sessions/copy/{name}"), bytes)).await;
    }
    rig.apply(blob("sessions/chat/info.json", "{")).await;
    rig.apply(blob(&format!("sessions/{hashed}/info.json"), "")).await;
    rig.apply(blob("sessions/stranger/notes.txt", "not a session")).await;

    let listing = store.list().await.unwrap();
    let marks: Vec<_> = listing
        .items
        .iter()
        .map(|item| (item.id.as_str(), item.error.as_ref().map(Error::code)))
        .collect();
    let damaged = Some("Unreadable");
    assert_eq!(marks, [("chat", damaged), ("copy", None), (&hashed, damaged), ("sound", None)]);
    assert_eq!(rig.session("Hashed").await.append(&0).await.unwrap().seq, 2);
}

pub(super) async fn delete_removes_everything(rig: &Rig) {
    let (chat, other) = (rig.chat().await, rig.session("chat-2").await);
    assert!(!chat.delete().await.unwrap());
    other.append(&1).await.unwrap();
    chat.append(&1).await.unwrap();
    rig.add_to_log("{\"torn").await;
    assert!(chat.append(&2).await.unwrap().set_aside.is_some());

    assert!(chat.delete().await.unwrap());
    assert!(!chat.delete().await.unwrap());
    assert!(rig.names("sessions/chat").await.is_empty());
    assert_eq!(ids(&rig.open().await.list().await.unwrap()), ["chat-2"]);
    assert!(!chat.read().await.unwrap().exists);
    assert_eq!(chat.append(&1).await.unwrap().seq, 1, "the handle that deleted may start anew");

    rig.apply(blob("sessions/stranger/notes.txt", "not ours")).await;
    assert!(!rig.session("stranger").await.delete().await.unwrap());
    assert_eq!(rig.text("sessions/stranger/notes.txt").await, "not ours");
}

pub(super) async fn a_late_append_cannot_revive_a_session(rig: &Rig) {
    let (writer, reader, slow) = (rig.chat().await, rig.chat().await, rig.chat().await);
    writer.append(&1).ts(at(1)).await.unwrap();
    reader.read().await.unwrap();
    slow.tail().await.unwrap();
    rig.chat().await.delete().await.unwrap();

    fails(writer.append(&2).await, "Deleted");
    fails(reader.read().await, "Deleted");
    assert_eq!(rig.bytes(LOG).await, None);

    // Not even an identical log makes it the same session.
    let successor = rig.chat().await;
    successor.append(&1).ts(at(1)).await.unwrap();
    fails(slow.append(&2).await, "Deleted");
    fails(writer.tail().await, "Deleted");
    assert_eq!(seqs(&successor.read().await.unwrap()), [1]);
}

pub(super) async fn a_read_only_store_refuses_writes(rig: &Rig) {
    rig.chat().await.append(&1).await.unwrap();
    let store = Store::open_shared(rig.connect()).read_only().await.unwrap();
    let chat = store.session("chat").unwrap();
    fails(chat.append(&2).await, "ReadOnly");
    fails(chat.delete().await, "ReadOnly");
    fails(store.session("new").unwrap().import().finish().await, "ReadOnly");
    assert_eq!(seqs(&chat.read().await.unwrap()), [1]);
    assert_eq!(ids(&store.list().await.unwrap()), ["chat"]);
}

pub(super) async fn a_stale_handle_cannot_delete_its_sessions_successor(rig: &Rig) {
    let stale = rig.chat().await;
    stale.append("first life").await.unwrap();
    assert_eq!(rig.chat().await.delete().await, Ok(true));
    rig.chat().await.append("second life").await.unwrap();

    assert_eq!((stale.delete().await, stale.delete().await), (Ok(false), Ok(false)));
    assert_eq!(rig.chat().await.read().await.unwrap().records.len(), 1);
}
