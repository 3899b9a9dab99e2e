//! The writes that a program in another language makes through the command.

use serde_json::{Value, json};

use crate::rig::{Rig, objects};

fn one(stdout: &str) -> Value {
    serde_json::from_str(stdout).unwrap()
}

#[test]
fn an_append_with_expect_or_a_key_is_whole_or_absent_and_stored_once() {
    let rig = Rig::new();
    let first = one(&rig.feed("append chat --batch --expect 0 --turn", "1\n2\n").ok());
    let cursor = first["cursor"].as_str().unwrap();
    assert_eq!(rig.feed("append chat --expect 0", "3\n").says(1, "[Conflict]"), "");
    assert_eq!(
        rig.feed(&format!("append chat --expect {cursor}"), "3\noops\n").says(1, "line 2"),
        ""
    );
    for _ in 0..2 {
        assert_eq!(
            rig.feed(&format!("append chat --expect {cursor} --key k"), "3\n4").ok(),
            "3\n4\n"
        );
    }
    rig.feed("append chat --key k", "5\n").says(1, "[KeyReused]");
    assert_eq!(rig.run("append chat --expect 4").ok(), "");
    rig.run("append chat --expect soon").says(1, "[InvalidCursor]");
    assert_eq!(rig.run("read chat --events").ok(), "1\n2\n3\n4\n");
    assert_eq!(objects(&rig.run("read chat").ok())[0]["turn"], true);
}

#[test]
fn info_is_set_and_cleared_and_filtered_by() {
    let rig = Rig::new();
    rig.run(r#"set a {"title":"Rye","custom":{"plan":"pro","n":1}}"#).ok();
    let info = one(&rig.feed("set a -", "\u{feff}{\r\n \"custom\": {\"n\": null}\r\n}\r\n").ok());
    assert_eq!((&info["title"], &info["custom"]), (&json!("Rye"), &json!({ "plan": "pro" })));
    rig.run(r#"set a {"colour":1}"#).says(1, "[InvalidArgument]");
    rig.run("set a Rye").says(1, "[InvalidEvent]");

    rig.feed("append b --ts 5", "1\n").ok();
    rig.run("fork b c").ok();
    let ids = |filter: &str| -> Vec<_> {
        objects(&rig.run(&format!("ls {filter}")).ok())
            .iter()
            .map(|item| item["id"].clone())
            .collect()
    };
    assert_eq!(ids(r#"--custom {"plan":"pro"}"#), ["a"]);
    assert_eq!(ids("--parent b"), ["c"]);
    assert_eq!(ids("--active-after 5 --active-before 6"), ["b"]);
    rig.run("ls --custom plan=pro").says(2, "not valid JSON");
}

#[test]
fn a_document_is_put_got_and_removed() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n").ok();
    let put = one(&rig.feed("doc put chat snapshot --if-version 0 --at end", "[\n 1,\n 2\n]").ok());
    let got = one(&rig.run("doc get chat snapshot").ok());
    assert_eq!(
        [&got["value"], &got["version"], &got["cursor"]],
        [&json!([1, 2]), &put["version"], &put["cursor"]]
    );
    rig.feed("doc put chat snapshot --if-version 0", "3").says(1, "[VersionConflict]");
    rig.feed("doc put chat snapshot", "").says(1, "[InvalidEvent]");
    rig.run("doc rm chat snapshot --if-version 9").says(1, "[VersionConflict]");
    rig.run("doc rm chat snapshot").ok();
    rig.run("doc get chat snapshot").says(1, "no document");

    rig.feed("doc put chat spawn", r#"{"env":{"KEY":"hunter2"}}"#).ok();
    assert!(!rig.run("doc get chat spawn").ok().contains("hunter2"));
    assert!(rig.run("doc get chat spawn --secrets").ok().contains("hunter2"));
}

#[test]
fn history_is_rewound_forked_and_trimmed() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n2\n3\n4\n").ok();
    assert_eq!(one(&rig.run("fork chat copy --at 3").ok())["records"], 3);
    rig.run("fork chat copy").says(1, "[AlreadyExists]");
    rig.run("rewind chat 2 --expect 3").says(1, "[Conflict]");
    rig.feed("rewind chat 2 --append", "oops\n").says(1, "[InvalidEvent]");
    for _try in 0..2 {
        rig.feed("rewind chat 2 --expect 4 --append --key again", "\"new\"\n").ok();
    }
    assert_eq!(one(&rig.run("trim chat --records 2").ok()), json!({ "removed": 1 }));
    assert_eq!(rig.run("read chat --events").ok(), "2\n\"new\"\n");
    assert_eq!(rig.run("read copy --events").ok(), "1\n2\n3\n");

    rig.feed("rewind copy 1 --append --turn", "\"new\"\n").ok();
    assert_eq!(one(&rig.run("read copy --after 1").ok())["turn"], true);

    rig.run("trim chat").says(2, "required");
    for args in ["rewind typo 0", "trim typo --bytes 1"] {
        rig.run(args).says(1, "not found");
    }
}

#[test]
fn an_actor_is_erased_under_every_agent() {
    let rig = Rig::new();
    for (id, agent, actor) in [("a", "x", "ana"), ("b", "y", "ana"), ("c", "x", "bo")] {
        rig.run(&format!(r#"set {id} {{"agent":"{agent}","actor":"{actor}"}}"#)).ok();
    }
    rig.run("erase --actor ana --yes").says(2, "--agent");
    assert_eq!(
        one(&rig.run("erase --all-agents --actor ana --yes").ok())["sessions"],
        json!(["a", "b"])
    );
    rig.run(r#"--namespace hers set d {"actor":"ana"}"#).ok();
    rig.run("erase --all-agents --actor ana --yes").says(0, "--namespace");
}
