//! `check` and `repair`, and importing files that are not clean.

use std::fs;

use serde_json::json;

use crate::rig::{Rig, objects};

#[test]
fn damage_is_found_and_repaired_and_an_edit_is_accepted() {
    let rig = Rig::new();
    rig.feed("append chat", "\"a\"\n\"hunter2\"\n\"c\"\n\"d\"\n\"e\"\n").ok();
    rig.feed("append other", "1\n").ok();
    assert_eq!(objects(&rig.run("check").ok()).len(), 2);
    let edited = fs::read_to_string(rig.log("chat"))
        .unwrap()
        .replace("hunter2", "***")
        .replace("\"d\"", "d");
    fs::write(rig.log("chat"), &edited).unwrap();

    assert_eq!(
        objects(&rig.run("check").says(1, "session chat: damage at line 2"))[0]["sound"],
        false
    );
    let planned = objects(&rig.run("repair --dry-run").ok());
    assert_eq!(planned[0]["lost"], json!([{ "first": 2, "last": 2 }, { "first": 4, "last": 4 }]));
    rig.run("repair --accept 2").says(2, "one session");
    rig.run("repair chat --accept 4").says(1, "no damaged line");
    assert_eq!(fs::read_to_string(rig.log("chat")).unwrap(), edited);

    let repaired = objects(&rig.run("repair chat --accept 2").ok());
    let original = rig.path("store").join(repaired[0]["originals"][0].as_str().unwrap());
    assert_eq!(fs::read_to_string(original).unwrap(), edited);
    rig.run("check").ok();
    let events = rig.run("read chat --events").says(0, "1 record before seq 5");
    assert_eq!(events, "\"a\"\n\"***\"\n\"c\"\n\"e\"\n");
    rig.run("--store typo check").says(1, "typo");
}

#[test]
fn a_file_in_any_usual_form_imports_and_reads_like_the_clean_one() {
    let rig = Rig::new();
    let header = json!({ "type": "session", "version": 3, "id": "pi-1", "cwd": "/", "timestamp": "2026-01-01T00:00:00Z" });
    let events = [
        header,
        json!({ "type": "message", "message": { "role": "user", "content": "🧁\u{1b}[2J" } }),
    ];
    let clean = format!("{}\n{}\n", events[0], events[1]);
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let files: [Vec<u8>; 4] = [
        utf16(clean.replace('\n', "\r\n")),
        json!(events).to_string().into(),
        utf16(format!("{:#}", json!(events))),
        format!("{:#}\n{:#}", events[0], events[1]).into(),
    ];
    for file in files {
        rig.write("saved.json", file);
        assert_eq!(objects(&rig.run("import saved.json").ok())[0]["format"], "pi");
        assert_eq!(rig.run("read pi-1 --events").ok(), clean);
        assert_eq!(rig.run("read --file saved.json --events").ok(), clean);
        rig.run("rm pi-1").ok();
    }
}

#[test]
fn a_bad_line_is_named_with_the_option_that_skips_it() {
    let rig = Rig::new();
    rig.write("notes.jsonl", b"{}\n\"\xff\"\nplain text\n{}\n");
    let ran = rig.run("import notes.jsonl");
    assert!(ran.stderr.contains("notes.jsonl: line 2: not valid JSON: it is not UTF-8"), "{ran:?}");
    ran.says(1, "(--skip-bad-lines)");
    rig.run("import notes.jsonl --skip-bad-lines").says(0, "notes.jsonl: skipped line 3");
    assert_eq!(rig.run("read notes --events").ok(), "{}\n{}\n");
}
