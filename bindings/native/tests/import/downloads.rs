//! Downloads, which hold many chats.

use std::fs;
use std::io::{Cursor, Write};

use logkeel::ImportOutcome::{self, Created, Unchanged, Updated};
use logkeel::InfoChange;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::rig::{LOGS, Rig};

const FIRST: &str = "00000000-0000-4000-8000-000000001701";

fn chats_of(program: &str) -> Value {
    let bytes = fs::read(format!("{LOGS}/{program}/conversations.json")).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn zipped(files: &[(&str, String)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The outcome and number of new records of each chat in the file.
fn import(rig: &Rig, name: &str) -> Vec<(ImportOutcome, u64)> {
    let first = rig.import_path(&rig.path(name)).remove(0).unwrap();
    [&first].into_iter().chain(&first.others).map(|chat| (chat.outcome, chat.added)).collect()
}

#[test]
fn a_zip_gives_what_its_files_of_chats_would() {
    for program in ["chatgpt", "claude-ai"] {
        let (rig, chats) = (Rig::new(), chats_of(program));
        let part = |index: usize| json!([chats[index]]).to_string();
        rig.write(
            "download.zip",
            zipped(&[
                ("data/users.json", "[{}]".into()),
                ("data/conversations-000.json", part(0)),
                ("__MACOSX/data/._conversations.json", "\0".into()),
                ("data/conversations-001.json", part(1)),
            ]),
        );
        let outcomes = |name| import(&rig, name).into_iter().map(|(outcome, _)| outcome);
        assert!(outcomes("download.zip").eq([Created; 2]), "{program}");
        rig.write("conversations.json", serde_json::to_string_pretty(&chats).unwrap());
        assert!(outcomes("conversations.json").eq([Unchanged; 2]), "{program}");
    }
}

#[test]
fn a_later_download_adds_what_is_new_and_an_earlier_one_nothing() {
    let (rig, mut chats) = (Rig::new(), chats_of("claude-ai"));
    rig.write("old.json", chats.to_string());
    import(&rig, "old.json");
    let mine = rig.session(FIRST).update().append("mine").info(InfoChange::new().title("Mine"));
    mine.wait().unwrap();
    let before = rig.lines(FIRST);

    chats[0]["updated_at"] = "2027-01-01T00:00:00Z".into();
    let message = json!({ "uuid": "new", "sender": "human", "text": "And milk?" });
    chats[0]["chat_messages"].as_array_mut().unwrap().push(message);
    rig.write("new.json", chats.to_string());
    // The chat's own members, which have changed, are a record too.
    assert_eq!(import(&rig, "new.json"), [(Updated, 2), (Unchanged, 0)]);
    assert_eq!(import(&rig, "old.json"), [(Unchanged, 0); 2]);
    let after = rig.lines(FIRST);
    assert!(after.starts_with(&before) && after.last().unwrap().contains("And milk?"));
    assert_eq!(rig.info(FIRST).title.as_deref(), Some("Mine"));
}

#[test]
fn a_download_that_is_cut_short_fails_and_keeps_its_whole_chats() {
    let (rig, text) = (Rig::new(), chats_of("claude-ai").to_string());
    let zip = zipped(&[("conversations.json", text.clone())]);
    rig.write("cut.zip", &zip[..zip.len() - 30]);
    rig.write("cut.json", &text[..text.len() - 30]);
    for (name, cause, sessions) in [("cut.zip", "Zip", 0), ("cut.json", "middle of a chat", 1)] {
        let error = rig.import_path(&rig.path(name)).remove(0).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(rig.store.list().wait().unwrap().items.len(), sessions);
    }
}
