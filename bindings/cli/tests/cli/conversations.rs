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
