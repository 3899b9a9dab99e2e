//! Documents, updates, and replacing a history.

use alloc::{format, string::String, vec::Vec};

use super::rig::{LOG, Rig, at, blob, fails, join_all, numbered, raws, seqs};
use crate::{Batch, Cursor, DocumentChange, Error, InfoChange, Json, Session, ToJson};

async fn put(session: &Session, name: &str, value: &(impl ToJson + ?Sized)) -> u64 {
    session.update().document(DocumentChange::put(name, value)).await.unwrap().version.unwrap()
}

pub(super) async fn documents_have_any_name_and_keep_their_text(rig: &Rig) {
    let chat = rig.chat().await;
    assert_eq!((chat.document("a").await, chat.documents().await), (Ok(None), Ok(Vec::new())));
    let deepest = format!("{}{}", "[".repeat(120), "]".repeat(120));
    let names = ["", "../up", "A", "a", "con", "é\n\""];
    let values = [
        r#"{"seq":1.0,"_":"\ud83d"}"#,
        "null",
        "12345678901234567890123",
        &deepest,
        "{}",
        r#""x""#,
    ];
    for (name, value) in names.iter().zip(values).rev() {
        put(&chat, name, &Json::from_raw(value).unwrap()).await;
    }
    let documents = rig.chat().await.documents().await.unwrap();
    assert!(
        documents
            .iter()
            .map(|document| (&*document.name, document.value.raw()))
            .eq(names.into_iter().zip(values))
    );
    assert_eq!(chat.document("a").await.unwrap().as_ref(), Some(&documents[3]));
    fails(documents[3].value.parse::<String>(), "TypeMismatch");

    let path = "sessions/chat/documents/a.json";
    rig.apply(blob(path, rig.text(path).await.replacen("[]", "17", 1))).await;
    fails(chat.document("a").await, "Unreadable");
    put(&chat, "a", &1).await;
    chat.update().document(DocumentChange::remove("A")).await.unwrap();
    assert_eq!(chat.documents().await.unwrap().len(), 5);

    rig.chat().await.delete().await.unwrap();
    fails(chat.document("a").await, "Deleted");
    assert!(rig.chat().await.documents().await.unwrap().is_empty());
}

pub(super) async fn a_version_check_guards_a_document(rig: &Rig) {
    let writers = [rig.chat().await, rig.chat().await, rig.chat().await];
    let guarded = |chat: &Session, version| {
        chat.update().document(DocumentChange::put("doc", &version).if_version(version))
    };
    let mut version = 0;
    for _ in 0..3 {
        let results =
            join_all(writers.iter().map(|chat| guarded(chat, version).into_future())).await;
        let codes: Vec<_> =
            results.iter().filter_map(|result| result.as_ref().err()).map(Error::code).collect();
        assert_eq!(codes, ["VersionConflict"; 2]);
        version = results.into_iter().flatten().next().unwrap().version.unwrap();
        assert_eq!(writers[0].document("doc").await.unwrap().unwrap().version, version);
    }

    let chat = &writers[0];
    put(chat, "another", &0).await;
    let removal = DocumentChange::remove("doc").if_version(version);
    assert_eq!(chat.update().document(removal).await.unwrap().version, None);
    assert!(guarded(chat, 0).await.unwrap().version > Some(version), "a version never comes back");
}

pub(super) async fn an_update_is_whole_or_absent(rig: &Rig) {
    let chat = rig.chat().await;
    let update = |document: DocumentChange| {
        let update = chat.update().append(&1).append_all([2, 3]).info(InfoChange::new().title("t"));
        update.document(DocumentChange::put("metrics", &1)).document(document)
    };
    let snapshot = || DocumentChange::put("snapshot", "after three").at_end();
    fails(update(snapshot().if_version(7)).await, "VersionConflict");
    fails(update(snapshot()).expect(7).await, "Conflict");
    fails(update(snapshot()).append_batch(Batch::new([]).expect(0)).await, "Conflict");
    chat.update().document(DocumentChange::remove("snapshot")).await.unwrap();
    assert!(rig.names("sessions").await.is_empty());

    let updated = update(snapshot()).expect(0).await.unwrap();
    rig.add_to_log("{\"torn").await;
    assert!(chat.update().info(InfoChange::new().team("x")).await.unwrap().set_aside.is_none());
    assert!(chat.update().append(&4).await.unwrap().set_aside.is_some());

    // Resuming: load the snapshot, and read on.
    let chat = rig.chat().await;
    let snapshot = chat.document("snapshot").await.unwrap().unwrap();
    assert_eq!(
        (snapshot.cursor, snapshot.version, updated.cursor.seq()),
        (Some(updated.cursor), updated.version.unwrap(), 3)
    );
    assert_eq!(raws(&chat.read().after(updated.cursor).await.unwrap()), ["4"]);
    assert_eq!(chat.info().await.unwrap().unwrap().title.as_deref(), Some("t"));
}

pub(super) async fn replacing_goes_on_numbering_and_makes_cursors_stale(rig: &Rig) {
    let (chat, other, events) = (rig.chat().await, rig.chat().await, numbered(1..=2000, 100));
    let old = other.append_all_raw(&events).ts(at(1)).await.unwrap().cursor;
    let first = chat.read().limit(1).await.unwrap().cursor;
    put(&chat, "kept", &1).await;
    let same = || events.iter().map(|text| Json::from_raw(text).unwrap());
    fails(chat.replace(same()).expect(first).await, "Conflict");

    let replaced = chat.replace(same()).expect(old).ts(at(1)).await.unwrap();
    assert_eq!(replaced.cursor.seq(), 4000);
    for cursor in [first, old] {
        fails(other.read().after(cursor).await, "StaleCursor");
    }
    assert_eq!(other.append(&0).await.unwrap().seq, 4001);
    assert_eq!(seqs(&other.read().limit(2).await.unwrap()), [2001, 2002]);
    assert_eq!(seqs(&other.read().after(3000).limit(1).await.unwrap()), [3001]);
    let everything = other.tail().limit(3000).await.unwrap();
    assert_eq!((everything.records.len(), everything.truncated), (2001, false));
    assert_eq!(other.info().await.unwrap().unwrap().records, 2001);
    assert!(other.document("kept").await.unwrap().is_some());
}

pub(super) async fn an_emptied_log_remembers_its_numbering(rig: &Rig) {
    let chat = rig.chat().await;
    let old = chat.append_all([1, 2]).await.unwrap().cursor;
    for _ in 0..2 {
        assert_eq!(chat.replace([0; 0]).await.unwrap().cursor, Cursor::START);
    }
    let page = chat.read().await.unwrap();
    assert!(page.exists && page.records.is_empty() && rig.text(LOG).await.is_empty());
    assert_eq!(chat.info().await.unwrap().unwrap().records, 0);
    fails(chat.read().after(old).await, "StaleCursor");

    chat.append_all([3, 4]).expect(page.cursor).await.unwrap();
    let log = rig.text(LOG).await;
    rig.rewrite_log(&log[..log.len() - 5]).await;
    assert_eq!(rig.chat().await.append(&3).turn().await.unwrap().seq, 3);
    chat.append(&4).await.unwrap();
    let page = chat.read().after(Cursor::START).await.unwrap();
    assert!(
        page.records.iter().map(|record| (record.seq, record.turn)).eq([(3, true), (4, false)])
    );
}
