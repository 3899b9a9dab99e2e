//! Exporting and importing archives.

use alloc::{format, string::String, vec::Vec};

use super::rig::{LOG, Rig, at, blob, fails, ids, next, noise, numbered, raws};
use crate::ImportOutcome::{self, Created, Replaced, Unchanged, Updated};
use crate::backend::Memory;
use crate::op::Export;
use crate::{
    ArchiveImport, Attachment, Cursor, DocumentChange, ImportedArchive, InfoChange, Json, Result,
    Session, SessionId, Store,
};

pub(super) async fn text(export: Export) -> String {
    let (mut chunks, mut bytes) = (export.stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.unwrap() {
        bytes.extend(chunk);
    }
    String::from_utf8(bytes).unwrap()
}

pub(super) async fn take(mut import: ArchiveImport, archive: &str) -> Result<ImportedArchive> {
    for chunk in archive.as_bytes().chunks(300_001) {
        import = import.push(chunk).await?;
    }
    import.finish().await
}

async fn outcome(import: ArchiveImport, archive: &str) -> (ImportOutcome, u64) {
    let session = take(import, archive).await.unwrap().sessions.remove(0);
    (session.outcome, session.added)
}

/// A store on another backend.
pub(super) async fn elsewhere() -> (Store, Session) {
    let store = Store::open(Memory::with_clock(|| at(1_700_000_000))).await.unwrap();
    (store.clone(), store.session("chat").unwrap())
}

fn json(text: &str) -> Json {
    Json::from_raw(text).unwrap()
}

pub(super) async fn an_archive_moves_a_whole_store_unchanged(rig: &Rig) {
    let (store, chat, image) = (rig.open().await, rig.chat().await, noise(1_500_000));
    let spawn = DocumentChange::put("spawn", &json(r#"{"env":{"KEY":"hunter2"},"n":1.0}"#));
    // Characters straddle the pieces that a log is cut into.
    let update =
        chat.update().append_all(["🧁".repeat(300_000), "é".repeat(600_001)]).turn().key("k");
    update
        .document(spawn)
        .attach(Attachment::new(image.clone()).media_type("image/png"))
        .await
        .unwrap();
    rig.add_to_log(b"not \xff JSON\r\n").await;
    let last = chat.append_raw(r#"{"half \uD83D":1.0}"#).await.unwrap().cursor;
    let log = rig.bytes(LOG).await;
    let title = InfoChange::from_json(&json(r#"{"title":"\uD83D","actor":"Ana","agent":"Baker"}"#));
    rig.session("Upper").await.update().info(title).await.unwrap();
    let ana = store.agent("Baker").actor("Ana");
    ana.merge_facts([json(r#"{"id":"a"}"#)]).await.unwrap();
    ana.set_relationship("friend").await.unwrap();
    rig.add_to_log("{\"torn").await;
    let _draft = chat.start_draft().await.unwrap();

    assert!(!text(store.export()).await.contains("hunter2"));
    assert!(!text(store.export().sessions(["Upper"])).await.contains("friend"));
    let (archive, (other, _)) = (text(store.export().secrets()).await, elsewhere().await);
    assert!(ArchiveImport::is_archive(&archive.as_bytes()[..32]) && archive.contains("hunter2"));
    let imported = take(other.import(), &archive.replace('\n', "\r\n")).await.unwrap();
    assert_eq!(
        (imported.sessions[0].cursor, imported.sessions.len(), imported.actors),
        (last, 2, 1)
    );
    assert!(
        text(other.export().secrets()).await == archive,
        "every backend gives the same archive"
    );

    chat.delete().await.unwrap();
    assert_eq!(ana.erase().await.unwrap().sessions, ["Upper"]);
    for expected in [Created, Unchanged] {
        let imported = take(store.import(), &archive).await.unwrap();
        assert!(imported.sessions.iter().all(|session| session.outcome == expected));
        assert!(rig.bytes(LOG).await == log && text(store.export().secrets()).await == archive);
    }
    assert!(chat.attachments().await.unwrap()[0].bytes().await.unwrap() == image);
    assert_eq!(ana.relationship().await, Ok(Some(json("\"friend\""))));
    assert_eq!(
        rig.names("sessions/chat").await,
        ["attachments", "documents", "events.jsonl", "info.json"]
    );

    fails(store.export().sessions(["nobody"]).stream().try_next().await, "NotFound");
    let id = || SessionId::new("renamed").unwrap();
    fails(take(store.import().id(id()), &archive).await, "InvalidArgument");
    take(store.import().id(id()), &text(store.export().sessions(["chat"])).await).await.unwrap();
    assert_eq!(rig.session("renamed").await.info().await.unwrap().unwrap().cursor, last);
}

pub(super) async fn a_cut_or_altered_archive_leaves_no_half_session(rig: &Rig) {
    let (store, (other, chat)) = (rig.open().await, elsewhere().await);
    let note = DocumentChange::put("note", &1);
    chat.update().append_all([1, 2]).document(note).attach(Attachment::new([9; 30])).await.unwrap();
    other.session("last").unwrap().append(&3).await.unwrap();
    let archive = text(other.export()).await;
    let lines: Vec<_> = archive.split_inclusive('\n').collect();

    let mut spoilt = Vec::new();
    for at in 0..lines.len() {
        let (before, line, after) = (lines[..at].concat(), lines[at], lines[at + 1..].concat());
        let (start, end) = line.split_at(line.len() - 5);
        spoilt.extend([before.clone(), format!("{before}{start}"), format!("{before}{after}")]);
        spoilt.extend([
            format!("{before}{line}{line}{after}"),
            format!("{before}{start}1{end}{after}"),
        ]);
    }
    for archive in spoilt {
        fails(take(store.import(), &archive).await, "InvalidArchive");
        for id in ids(&store.list().await.unwrap()) {
            assert_eq!(
                text(store.export().sessions([id])).await,
                text(other.export().sessions([id])).await
            );
            store.session(id).unwrap().delete().await.unwrap();
        }
        assert!(rig.names("sessions/chat").await.is_empty(), "nothing stays staged");
    }
    for (ours, later) in
        [("\"format\":1", "\"format\":3"), ("\"info\":{", "\"info\":{\"format\":3,")]
    {
        fails(take(store.import(), &archive.replace(ours, later)).await, "NewerFormat");
        assert!(store.list().await.unwrap().items.is_empty());
    }
}

pub(super) async fn an_export_after_a_cursor_extends_a_copy(rig: &Rig) {
    let (store, copy, (other, chat)) = (rig.open().await, rig.chat().await, elsewhere().await);
    let since = async |cursor: Cursor| text(other.export().session_after("chat", cursor)).await;
    let old = DocumentChange::put("old", "stale");
    let first = chat
        .update()
        .append("stale")
        .document(old)
        .attach(Attachment::new([1]))
        .await
        .unwrap()
        .cursor;
    fails(take(store.import(), &since(first).await).await, "Diverged");
    assert_eq!(outcome(store.import(), &since(Cursor::START).await).await, (Created, 1));

    let update = chat
        .update()
        .append(&2)
        .document(DocumentChange::put("new", &1))
        .attach(Attachment::new([2]));
    let second = update.info(InfoChange::new().title("renamed")).await.unwrap().cursor;
    let delta = since(first).await;
    assert!(!delta.contains("stale") && delta.matches("\"attachment\"").count() == 1);
    assert_eq!(outcome(store.import(), &delta).await, (Updated, 1));
    assert_eq!(outcome(store.import(), &delta).await, (Unchanged, 0));

    // Small or staged, from the copy's end, from before it, or whole.
    for (records, after) in [(3, second), (2000, first), (1, Cursor::START)] {
        chat.append_all_raw(numbered(1..=records, 1000)).await.unwrap();
        rig.add_to_log("{\"torn").await;
        assert_eq!(outcome(store.import(), &since(after).await).await, (Updated, records));
        assert!(text(store.export()).await == text(other.export()).await);
    }
    assert!(!rig.names("sessions/chat").await.iter().any(|name| name.starts_with("staged")));

    let before_trim = chat.tail().await.unwrap().cursor;
    let last = chat.append("kept").await.unwrap().cursor;
    chat.trim().records(1).await.unwrap();
    assert_eq!(outcome(store.import(), &since(Cursor::START).await).await, (Updated, 1));
    assert_eq!(raws(&copy.read().after(before_trim).await.unwrap()), ["\"kept\""]);

    // The copy's own later changes stay.
    let mine = copy.update().append("mine").document(DocumentChange::put("new", &2));
    mine.info(InfoChange::new().title("mine")).await.unwrap();
    assert_eq!(outcome(store.import(), &since(Cursor::START).await).await, (Unchanged, 0));

    chat.append("theirs").await.unwrap();
    other.session("unrelated").unwrap().append(&1).await.unwrap();
    let log = rig.bytes(LOG).await;
    fails(take(store.import(), &since(last).await).await, "Diverged");
    fails(take(store.import(), &text(other.export()).await).await, "Diverged");
    assert!(rig.bytes(LOG).await == log && store.list().await.unwrap().items.len() == 2);

    copy.update().document(DocumentChange::put("extra", &1)).await.unwrap();
    assert_eq!(outcome(store.import().replace(), &since(Cursor::START).await).await, (Replaced, 2));
    assert_eq!(raws(&copy.read().await.unwrap()), ["\"kept\"", "\"theirs\""]);
    assert_eq!(
        (copy.documents().await.unwrap().len(), copy.attachments().await.unwrap().len()),
        (2, 2)
    );
    assert_eq!(copy.info().await.unwrap().unwrap().title.unwrap(), "renamed");
}

pub(super) async fn an_export_outlasts_changes_and_damage(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    for change in ["touch", "trim", "delete", "damage"] {
        chat.delete().await.unwrap();
        let image = Attachment::new(noise(1_500_000));
        let path = format!("sessions/chat/attachments/{}", image.hash());
        chat.append_all_raw(numbered(1..=3000, 1000)).attach(image).await.unwrap();
        let (mut chunks, (other, copy)) = (store.export().stream(), elsewhere().await);
        let mut import = other.import().push(next(&mut chunks).await).await.unwrap();
        match change {
            "touch" => rig.rewrite_log(rig.text(LOG).await).await,
            "trim" => drop(chat.trim().records(5).await.unwrap()),
            "delete" => drop(chat.delete().await.unwrap()),
            _ => drop(rig.apply(blob(&path, [0].repeat(1_500_000))).await),
        }
        let end = loop {
            match chunks.try_next().await {
                Ok(Some(chunk)) => {
                    assert!(
                        change != "touch" || !String::from_utf8_lossy(&chunk).contains("\"drop\"")
                    );
                    import = import.push(chunk).await.unwrap();
                }
                end => break end.err().map(|error| error.code()),
            }
        };
        import.finish().await.unwrap();
        assert_eq!(end, (change == "damage").then_some("Unreadable"));
        assert!(copy.read().await.unwrap() == chat.read().await.unwrap(), "{change}");
        assert_eq!(
            copy.attachments().await.unwrap().len(),
            usize::from(matches!(change, "touch" | "trim"))
        );
    }
}

pub(super) async fn an_imported_actor_gains_facts_and_loses_none(rig: &Rig) {
    let (store, (other, _)) = (rig.open().await, elsewhere().await);
    let (here, there) = (store.agent("").actor("ana"), other.agent("").actor("ana"));
    there.merge_facts([json(r#"{"id":"a","v":"old"}"#), json(r#"{"id":"b"}"#)]).await.unwrap();
    here.merge_facts([json(r#"{"id":"a","v":"new"}"#)]).await.unwrap();
    here.set_relationship(&1).await.unwrap();
    let archive = text(other.export()).await;
    take(store.import(), &archive).await.unwrap();
    let facts = here.facts().await.unwrap();
    assert!(facts.len() == 2 && facts[0].raw().contains("new"));
    take(store.import().replace(), &archive).await.unwrap();
    assert_eq!((here.facts().await, here.relationship().await), (there.facts().await, Ok(None)));
}

pub(super) async fn syncing_both_ways_keeps_secrets_and_the_later_document(rig: &Rig) {
    let (store, chat, (other, copy)) = (rig.open().await, rig.chat().await, elsewhere().await);
    let spawn = |text| DocumentChange::put("spawn", &json(text));
    let sync = async || {
        take(other.import(), &text(store.export()).await).await.unwrap();
        take(store.import(), &text(other.export()).await).await.unwrap();
        [chat.document("spawn").await, copy.document("spawn").await]
            .map(|found| found.unwrap().unwrap().value.text)
    };
    chat.update().append(&1).document(spawn(r#"{"v":1}"#)).await.unwrap();
    let backup = text(store.export()).await;
    sync().await;
    for _ in 0..3 {
        copy.update().document(DocumentChange::put("scroll", &1)).await.unwrap();
    }
    // Neither the caller's time, nor a version, nor a slow clock makes it the earlier.
    chat.update()
        .append_all([2, 3])
        .document(spawn(r#"{"v":2,"env":{}}"#))
        .ts(at(1))
        .await
        .unwrap();
    assert_eq!(sync().await, [r#"{"v":2,"env":{}}"#, r#"{"v":2}"#]);
    copy.update().document(spawn(r#"{"v":3}"#)).await.unwrap();
    assert_eq!(sync().await, [r#"{"v":3,"env":{}}"#, r#"{"v":3}"#]);

    chat.trim().records(1).await.unwrap();
    assert_eq!(outcome(store.import(), &backup).await, (Unchanged, 0));
}

pub(super) async fn what_a_dead_import_staged_is_cleaned_up(rig: &Rig) {
    let (store, lines) = (rig.open().await, numbered(1..=2000, 1000).join("\n"));
    let live = rig.chat().await.import().push(lines.clone()).await.unwrap();
    for _ in 0..2 {
        drop(rig.chat().await.import().push(lines.clone()).await.unwrap());
        assert_eq!(rig.names("sessions/chat").await.len(), 2);
    }
    store.remove_expired().await.unwrap();
    assert_eq!(rig.names("sessions/chat").await.len(), 1);
    assert_eq!(live.finish().await.unwrap().records, 2000);
}

pub(super) async fn an_archive_is_known_in_any_encoding_and_only_by_its_form(rig: &Rig) {
    let (store, chat) = (rig.open().await, rig.chat().await);
    chat.append("🧁").await.unwrap();
    let archive = store.export().stream().try_next().await.unwrap().unwrap();
    let as_powershell_saves =
        ["\u{feff}", &String::from_utf8(archive).unwrap().replace('\n', "\r\n")].concat();
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let file: Vec<_> = as_powershell_saves.encode_utf16().flat_map(unit).collect();
        assert!(ArchiveImport::is_archive(&file[..512]));
        rig.chat().await.delete().await.unwrap();
        store.import().push(file).await.unwrap().finish().await.unwrap();
        assert_eq!(
            rig.chat().await.read().await.unwrap().records.events::<String>().unwrap(),
            ["🧁"]
        );
    }
    for plain in [r#"{"archive":"logbook","format":1}"#, r#"{"session":"a","after":"lunch"}"#, "{}"]
    {
        assert!(!ArchiveImport::is_archive(plain.as_bytes()), "{plain}");
    }
}

pub(super) async fn copies_that_changed_different_things_both_get_both(rig: &Rig) {
    let (store, chat, (other, copy)) = (rig.open().await, rig.chat().await, elsewhere().await);
    let shared = chat.append(&1).await.unwrap().cursor;
    take(other.import(), &text(store.export()).await).await.unwrap();
    copy.update().info(InfoChange::new().actor("ana")).await.unwrap();
    copy.append(&2).await.unwrap();
    let update = chat.update().info(InfoChange::new().title("bread"));
    update.document(DocumentChange::put("plan", &1)).attach(Attachment::new([7; 9])).await.unwrap();

    for (from, to) in [(&store, &other), (&other, &store)] {
        take(to.import(), &text(from.export().session_after("chat", shared)).await).await.unwrap();
    }
    for (store, session) in [(store, chat), (other, copy)] {
        assert_eq!(raws(&session.read().await.unwrap()), ["1", "2"]);
        assert_eq!(session.info().await.unwrap().unwrap().title.as_deref(), Some("bread"));
        assert_eq!(session.documents().await.unwrap().len(), 1);
        assert_eq!(session.attachments().await.unwrap().len(), 1);
        assert_eq!(store.erase_actor("ana").await.unwrap().sessions, ["chat"]);
    }
}
