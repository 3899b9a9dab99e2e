//! Logs as conversations.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::rig::Rig;

#[test]
fn each_log_reads_as_it_does_in_the_app() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conversations");
    let all: Map<_, _> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (file, expected) in all {
        let rig = Rig::new();
        rig.write("log.jsonl", std::fs::read(folder.join(&file)).unwrap());
        rig.run("import log.jsonl --id chat").ok();
        let texts =
            |name: &str| expected[name].as_array().unwrap().iter().filter_map(Value::as_str);
        for args in
            ["read --file log.jsonl --pretty", "read chat --pretty", "tail chat -n 100 --full"]
        {
            let shown = rig.run(args).ok();
            let places = texts("once").map(|text| {
                assert_eq!(shown.matches(text).count(), 1, "{text} in {file}:\n{shown}");
                shown.find(text)
            });
            assert!(places.is_sorted(), "{file}:\n{shown}");
            assert!(texts("results").all(|text| shown.contains(text)), "{file}:\n{shown}");
            assert!(!texts("never").any(|text| shown.contains(text)), "{file}:\n{shown}");
        }
    }
}

#[test]
fn pieces_join_and_results_fold_unless_all_is_asked_for() {
    let events = [
        json!({ "type": "user_message", "text": "Run it" }),
        json!({ "type": "assistant_text", "delta": "Let me " }),
        json!({ "type": "assistant_text", "delta": "see.\nNow." }),
        json!({ "type": "tool_start", "id": "1", "tool": "bash", "input": { "command": "seq 5" } }),
        json!({ "type": "tool_end", "id": "1", "output": "1\n2\n3\n4\n5\n" }),
    ];
    let rig = Rig::new();
    rig.write("log.jsonl", events.map(|event| format!("{event}\n")).concat());
    assert_eq!(
        rig.run("read --file log.jsonl --pretty").ok(),
        "You  #1\nRun it\n\nAssistant  #2\nLet me see.\nNow.\n  ▸ bash  seq 5\n  │ 1\n  │ 2\n  │ 3\n  │ … 2 more lines\n"
    );
    assert!(rig.run("read --file log.jsonl --full").ok().ends_with("  │ 4\n  │ 5\n"));
}

#[test]
fn damage_in_a_tree_hides_nothing_and_fails_the_command() {
    let entry = |id, parent: Option<&str>| json!({ "id": id, "parentId": parent, "timestamp": "", "message": { "role": "user", "content": id } });
    let rig = Rig::new();
    rig.write(
        "log.jsonl",
        format!("{}\nbroken\n{}\n", entry("before", None), entry("after", Some("lost"))),
    );
    let shown = rig.run("read --file log.jsonl --pretty").says(1, "line 2");
    assert!(shown.contains("before") && shown.contains("after"), "{shown}");
}

#[test]
fn all_of_a_call_is_text_and_an_edit_is_a_diff() {
    let call = |input| json!({ "type": "tool_start", "id": "1", "tool": "t", "input": input });
    let edit = call(json!({ "path": "a", "old_string": "x\ny", "new_string": "x\nz" }));
    let write = call(json!({ "path": "b", "content": "1\n2" }));
    let rig = Rig::new();
    rig.write("log.jsonl", format!("{edit}\n{write}\n"));
    assert_eq!(
        rig.run("read --file log.jsonl --full").ok(),
        "Assistant  #1\n  ▸ t  a  +1 -1\n  │   x\n  │ - y\n  │ + z\n  ▸ t  b\n  │ content:\n  │   1\n  │   2\n  │ path: b\n"
    );
}

#[test]
fn a_reader_who_would_see_nothing_is_told_where_to_look() {
    let rig = Rig::new();
    rig.write("log.jsonl", "[]");
    rig.run("read log.jsonl").says(1, "pass --file");
    rig.run("import log.jsonl --id chat").says(0, "no lines");
    rig.run("read chat --pretty").says(0, "logkeel show");
}

#[test]
fn a_command_to_the_agent_is_no_title() {
    let said = |text| json!({ "type": "message", "message": { "role": "user", "content": text } });
    let start = json!({ "type": "session", "id": "chat", "timestamp": "2026-01-01T00:00:00Z" });
    let rig = Rig::new();
    rig.write("log.jsonl", format!("{start}\n{}\n{}\n", said("/mode"), said("Fix it")));
    rig.run("import log.jsonl").ok();
    assert!(rig.run("ls").ok().contains(r#""title":"Fix it""#));
}
