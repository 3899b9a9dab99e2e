//! Other programs' files.

use serde_json::{Value, json};

use crate::rig::{Rig, objects};

#[test]
fn an_import_keeps_each_line() {
    let rig = Rig::new();
    let lines = "{\"seq\":5,\"n\":1.0}\n\"\u{2028}\"\n".repeat(40_000);
    rig.write("chat.jsonl", &lines);
    let imported = &objects(&rig.run("import chat.jsonl").ok())[0];
    assert_eq!((&imported["id"], &imported["records"]), (&json!("chat"), &json!(80_000)));
    assert!(rig.run("read chat --events").ok() == lines);
    assert_eq!(objects(&rig.run("import chat.jsonl").ok())[0]["outcome"], "unchanged");
    rig.write("chat.jsonl", "1\n");
    rig.run("import chat.jsonl").says(1, "rewritten since it was imported");
    rig.run("import chat.jsonl --replace").ok();
    assert_eq!(rig.run("read chat --events").ok(), "1\n");
    if cfg!(unix) {
        rig.feed("import /dev/stdin --id piped", "2\n").ok();
        rig.feed("import /dev/stdin --id piped", "2\n").says(1, "[AlreadyExists]");
    }

    rig.write("a.b.jsonl", "1\n{\"half");
    let imported = rig.run("import a.b.jsonl").says(0, "torn tail of 6 bytes");
    assert!(objects(&imported)[0]["id"].as_str().unwrap().starts_with("a_b-"));
}

#[test]
fn a_failed_import_leaves_no_session() {
    let rig = Rig::new();
    rig.write("bad.jsonl", [&b"{}\n".repeat(100_000)[..], b"\xff\n"].concat());
    rig.run("import bad.jsonl --id x").says(1, "bad.jsonl: line 100001");
    rig.run("import absent.jsonl").says(1, "can't read absent.jsonl");
    assert!(!rig.path("store").exists());

    let pi = "{\"type\":\"session\",\"id\":\"good\",\"timestamp\":\"\"}\n";
    rig.write("a.jsonl", format!("{pi}oops\n"));
    rig.write("good.jsonl", pi);
    rig.run("import . --id x").says(1, "--id takes one source");
    assert_eq!(objects(&rig.run("import .").says(1, "a.jsonl: line 2"))[0]["id"], "good");
    rig.run("import store").says(1, "found nothing to import");
}

#[test]
fn any_file_is_read_in_place() {
    let rig = Rig::new();
    rig.write("x.jsonl", "{\"a\":1}\n\n{\"seq\":7,\"ts\":2.5,\"b\":2}\n{\"c\":3}");
    let record = |seq: Option<u64>, ts: Option<f64>, event: Value| json!({ "seq": seq, "ts": ts, "cursor": seq.map(|seq| seq.to_string()), "event": event });
    let own = record(Some(7), Some(2.5), json!({ "b": 2 }));
    let all = [
        record(Some(1), None, json!({ "a": 1 })),
        own.clone(),
        record(Some(3), None, json!({ "c": 3 })),
    ];
    assert_eq!(objects(&rig.run("read --file x.jsonl").ok()), all);
    assert_eq!(objects(&rig.run("read --file x.jsonl --after 1 --limit 1").ok()), all[1..2]);
    assert_eq!(
        objects(&rig.run("tail --file x.jsonl -n 2").ok()),
        [own, record(None, None, json!({ "c": 3 }))]
    );
    assert_eq!(rig.run("tail --file x.jsonl --bytes 10 --events").ok(), "{\"c\":3}\n");
    rig.run("tail --file absent").says(1, "can't read absent");
    assert!(!rig.path("store").exists());
}
