//! Folders as people treat them: copied while in use, and with other programs' files in them.

use std::fs;

use logkeel::{Attachment, DocumentChange, InfoChange};
use serde_json::json;

use crate::rig::{Rig, objects};

/// A store whose session "chat" has an owner, a document and an attachment.
fn furnished() -> Rig {
    let rig = Rig::new();
    let store = logkeel::open(rig.path("store")).wait().unwrap();
    let update = store.session("chat").unwrap().update().append_all([1, 2]);
    let update = update.info(InfoChange::new().agent("baker").actor("ana"));
    update.document(DocumentChange::put("notes", &1)).attach(Attachment::new([1])).wait().unwrap();
    rig
}

fn names_in(rig: &Rig, folder: &str) -> Vec<String> {
    let entries = rig.path(folder).read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_stray_file_stops_nothing_and_is_named_if_it_may_hold_data() {
    let rig = furnished();
    let archive = rig.run("export").ok();
    for folder in
        ["", "agents", "agents/baker", "sessions", "sessions/chat", "sessions/chat/attachments"]
    {
        rig.write(&format!("store/{folder}/desktop.ini"), "[.ShellClassInfo]");
        rig.write(&format!("store/{folder}/.DS_Store"), [0; 8]);
    }
    rig.run("check").ok();

    let attachments = names_in(&rig, "store/sessions/chat/attachments");
    let note = attachments.iter().find_map(|name| name.strip_suffix(".json")).unwrap();
    let copies = [
        (
            "sessions/chat/events.jsonl".into(),
            "sessions/chat/events.sync-conflict-20260102-A.jsonl".into(),
        ),
        (
            format!("sessions/chat/attachments/{note}.json"),
            format!("sessions/chat/attachments/{note}-laptop.json"),
        ),
        ("format.json".into(), "sessions/notes.txt".to_owned()),
    ];
    for (original, copy) in &copies {
        fs::copy(rig.path("store").join::<&String>(original), rig.path("store").join(copy))
            .unwrap();
        rig.run("check").says(0, copy);
    }
    assert_eq!(rig.run("export").ok(), archive);

    // These have the name of a folder that logkeel could have made.
    rig.write("store/sessions/readme", "hello");
    rig.write("store/agents/readme", "hello");
    assert_eq!(rig.run("export").ok().lines().count(), archive.lines().count());
    assert_eq!(objects(&rig.run("ls").ok()).len(), 1);
    for command in ["check", "repair", "gc", "search 1"] {
        rig.run(command).says(0, "");
    }
    let chat = logkeel::open(rig.path("store")).wait().unwrap().session("chat").unwrap();
    assert_eq!(chat.fork("fork").wait().unwrap().attachments().wait().unwrap().len(), 1);
}

#[test]
fn erasing_removes_copies_inside_a_session_and_names_those_beside_it() {
    let rig = furnished();
    fs::create_dir(rig.path("store/sessions/chat (1)")).unwrap();
    for copy in ["chat (1)/events.jsonl", "chat/events (conflicted copy).jsonl"] {
        fs::copy(rig.log("chat"), rig.path("store/sessions").join(copy)).unwrap();
    }
    rig.run("erase --agent baker --actor ana --yes").says(1, "sessions/chat (1) may be a copy");
    assert_eq!(names_in(&rig, "store/sessions"), ["chat (1)"]);
}

#[test]
fn an_intent_whose_staged_file_was_not_copied_is_found_and_mended() {
    let rig = furnished();
    let keep = rig.log("chat").metadata().unwrap().len();
    let extend =
        json!({ "path": "sessions/chat/events.jsonl", "keep": keep, "from": ".pending/7-0" });
    rig.write(
        "store/.intent",
        format!("{}\n", json!({ "id": 7, "steps": [{ "extend": extend }] })),
    );

    rig.feed("append chat", "3\n").says(1, "repair the store");
    assert_eq!(rig.run("read chat --events").ok(), "1\n2\n");
    for check in ["check", "check chat"] {
        rig.run(check).says(1, "the change in .intent can't be finished");
    }
    rig.run("repair --dry-run").ok();
    rig.run("check").says(1, ".intent");
    rig.run("repair").ok();
    rig.run("check").ok();
    assert_eq!(rig.feed("append chat", "3\n").ok(), "3\n");
}
