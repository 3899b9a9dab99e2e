//! `show`, `gc`, `erase` and the filters of `ls`.

use std::path::Path;
use std::time::Duration;

use logkeel::{DocumentChange, InfoChange, Timestamp};
use serde_json::json;

use crate::rig::{Rig, objects};

fn ids(rig: &Rig, args: &str) -> Vec<String> {
    objects(&rig.run(args).ok()).iter().map(|item| item["id"].as_str().unwrap().into()).collect()
}

fn store(rig: &Rig, id: &str, day: u64, info: InfoChange) {
    let session = logkeel::open(rig.path("store")).wait().unwrap().session(id).unwrap();
    let spawn = DocumentChange::put("spawn", &json!({ "env": { "KEY": "hunter2" }, "name": id }));
    let noon = Timestamp::from_millis((day * 24 + 12) * 3_600_000);
    session.update().append(id).info(info).document(spawn).ts(noon).wait().unwrap();
}

#[test]
fn show_masks_secrets_unless_asked() {
    let rig = Rig::new();
    store(&rig, "a", 1, InfoChange::new().title("T"));
    let shown = &objects(&rig.run("show a").ok())[0];
    assert_eq!(
        (&shown["id"], &shown["title"], &shown["records"]),
        (&json!("a"), &json!("T"), &json!(1))
    );
    assert_eq!(shown["documents"][0]["value"], json!({ "env": { "KEY": "***" }, "name": "a" }));
    assert!(rig.run("show a --secrets").ok().contains("hunter2"));
    rig.run("show b").says(1, "session b: not found");
}

#[test]
fn ls_filters_and_gc_removes_the_expired() {
    let (rig, new) = (Rig::new(), InfoChange::new);
    store(&rig, "a", 2, new().agent("x").actor("ana").tags(["p", "q"]).ttl(Duration::from_secs(1)));
    store(&rig, "b", 5, new().agent("x").team("red").tags(["p"]));
    for (filter, expected) in [
        ("--agent x", &["b", "a"][..]),
        ("--actor ana", &["a"]),
        ("--team red", &["b"]),
        ("--tag p --tag q", &["a"]),
        ("--created-after 1970-01-05", &["b"]),
        ("--created-before 1970-01-03T12:00:00Z", &["a"]),
        ("--created-after 1766630000", &[]),
        ("--created-before 0", &[]),
    ] {
        assert_eq!(ids(&rig, &format!("ls {filter}")), expected, "{filter}");
    }
    assert_eq!(rig.run("ls --created-after 0").ok(), rig.run("ls").ok());
    rig.run("ls --created-after yesterday").says(2, "invalid value");
    rig.run("ls --created-before 2030").says(2, "a date like");
    assert_eq!(rig.run("gc").ok(), "{\"removed\":1}\n");
    assert_eq!(ids(&rig, "ls"), ["b"]);
}

/// Whether any name or content at or under `path` holds `text`.
fn holds(path: &Path, text: &str) -> bool {
    let content = || String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text);
    let inside = || path.read_dir().unwrap().any(|entry| holds(&entry.unwrap().path(), text));
    path.ends_with(text) || if path.is_dir() { inside() } else { content() }
}

#[test]
fn erase_leaves_no_byte_of_the_actor() {
    let rig = Rig::new();
    store(&rig, "anastasia", 1, InfoChange::new().agent("x").actor("anastasia"));
    store(&rig, "b", 1, InfoChange::new().agent("x").actor("bo"));
    let opened = logkeel::open(rig.path("store")).wait().unwrap();
    let actor = opened.agent("x").actor("anastasia");
    actor.merge_facts([json!({ "id": "a" })]).wait().unwrap();
    actor.set_relationship("anastasia").wait().unwrap();
    rig.write("store/sessions/anastasia/events.jsonl", "{\"torn\":\"anastasia");
    rig.feed("append anastasia", "1").says(0, "set aside");
    let abandoned = opened.session("anastasia").unwrap().import().replace();
    drop(abandoned.push("\"anastasia\"\n".repeat(100_000)).wait().unwrap());

    rig.run("erase --agent x --actor anastasia").says(1, "pass --yes");
    assert!(holds(&rig.path("store"), "anastasia"));
    assert_eq!(
        objects(&rig.run("erase --agent x --actor anastasia --yes").ok())[0]["sessions"],
        json!(["anastasia"])
    );
    assert!(!holds(&rig.path("store"), "anastasia"));
    assert_eq!(ids(&rig, "ls"), ["b"]);
}
