//! Logs as conversations.

use serde_json::json;

use crate::rig::Rig;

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

#[test]
fn markdown_keeps_each_message_to_itself() {
    let events = [
        json!({ "type": "user_message", "text": "Is <b>this</b> `<i>` bold?\n```sh\nls" }),
        json!({ "type": "assistant_text", "delta": "Let me **s" }),
        json!({ "type": "assistant_text", "delta": "ee**." }),
        json!({ "type": "tool_start", "id": "1", "tool": "bash", "input": { "command": "cat *.md" } }),
        json!({ "type": "tool_end", "id": "1", "output": "```\n</details>\n" }),
    ];
    let rig = Rig::new();
    rig.write("log.jsonl", events.map(|event| format!("{event}\n")).concat());
    let expected = [
        "### You",
        "Is &lt;b>this&lt;/b> `<i>` bold?\n```sh\nls\n```",
        "### Assistant",
        "Let me **see**.",
        "▸ **bash** cat \\*.md",
        "<details><summary>Result of bash</summary>",
        "````\n```\n</details>\n````",
        "</details>",
    ];
    let shown = rig.run("read --file log.jsonl --markdown").ok();
    assert_eq!(shown, expected.map(|block| format!("{block}\n\n")).concat());
}
