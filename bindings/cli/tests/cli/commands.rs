//! Each command on a store.

use std::fs;

use crate::rig::{Rig, objects};

const EVENTS: &str =
    "{\"z\":1.0,\"a\":12345678901234567890}\n[\"\\ud83d\"]\n{\"seq\":0,\"ts\":\"x\"}\n";

#[test]
fn events_come_back_as_they_went_in() {
    let rig = Rig::new();
    assert_eq!(rig.feed("append chat --ts 1.5", EVENTS).ok(), "1\n2\n3\n");
    assert_eq!(rig.feed("append chat --durability relaxed", "\n 4 \r\n5").ok(), "4\n5\n");
    assert_eq!(rig.run("read chat --events").ok(), format!("{EVENTS}4\n5\n"));

    let first = rig.run("read chat --limit 1").ok();
    let cursor = objects(&first)[0]["cursor"].as_str().unwrap().to_owned();
    let event = EVENTS.lines().next().unwrap();
    assert_eq!(
        first,
        format!("{{\"seq\":1,\"ts\":1.5,\"cursor\":\"{cursor}\",\"event\":{event}}}\n")
    );
    assert_eq!(
        rig.run(&format!("read chat --after {cursor} --limit 1 --events")).ok(),
        "[\"\\ud83d\"]\n"
    );
    assert_eq!(rig.run("read chat --after 4 --events").ok(), "5\n");
    assert_eq!(rig.run("tail chat -n 2 --events").ok(), "4\n5\n");
    assert_eq!(rig.run("tail chat --bytes 70 --events").ok(), "5\n");
}

#[test]
fn sessions_are_listed_and_removed() {
    let rig = Rig::new();
    assert_eq!(rig.run("ls").ok(), "");
    rig.run("read chat").says(0, "session chat: not found");
    rig.run("rm chat").says(0, "session chat: not found");
    assert!(!rig.path("store").exists());

    rig.feed("append old --ts 1", "1\n2\n").ok();
    rig.feed("append New --ts 2", "1\n").ok();
    rig.feed("--store elsewhere append other", "1\n").ok();
    let listed = objects(&rig.run("ls").ok());
    let rows: Vec<_> =
        listed.iter().map(|item| format!("{} {}", item["id"], item["records"])).collect();
    assert_eq!(rows, ["\"New\" 1", "\"old\" 2"]);
    assert_eq!(objects(&rig.run("ls --limit 1").ok()), listed[..1]);

    rig.run("rm New").ok();
    assert_eq!(objects(&rig.run("ls").ok()), listed[1..]);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let rig = Rig::new();
    rig.feed("append ../outside", "1\n").says(1, "character 1 is '.'");
    rig.feed("append chat", "oops\n")
        .says(1, "session chat: line 1: not valid JSON: expected value at column 1");
    rig.feed("append chat --ts 1766630000123", "1\n").says(1, "not milliseconds");
    assert!(!rig.path("store").exists());

    assert_eq!(rig.feed("append chat", "1\n\n{\n2\n").says(1, "line 3"), "1\n");
    let log = fs::read(rig.log("chat")).unwrap();
    rig.feed(
        "append chat",
        &"[".repeat(121).chars().chain("]".repeat(121).chars()).collect::<String>(),
    )
    .says(1, "[LimitExceeded]");
    rig.feed("append chat", &"1".repeat(65 << 20)).says(1, "[LimitExceeded]");
    rig.run("read chat --after later").says(1, "[InvalidCursor]");
    rig.run("read chat --after 1-00000000").says(1, "[StaleCursor]");
    rig.run("tail chat --bytes 0").says(1, "[InvalidArgument]");
    rig.run("read chat --file x").says(2, "cannot be used with");

    rig.write("store/format.json", "{\"logkeel\":3}");
    for args in ["append chat", "read chat", "ls", "rm chat"] {
        rig.feed(args, "1\n").says(1, "format 3");
    }
    assert_eq!(fs::read(rig.log("chat")).unwrap(), log);
}

#[test]
fn damage_fails_after_the_good_records_and_a_torn_tail_is_a_note() {
    let rig = Rig::new();
    rig.feed("append chat", "\"a\"\n\"b\"\n\"c\"\n").ok();
    let log = fs::read_to_string(rig.log("chat")).unwrap();
    let sources = [
        "read chat",
        "tail chat",
        "read --file store/sessions/chat/events.jsonl",
        "tail --file store/sessions/chat/events.jsonl",
    ];

    fs::write(rig.log("chat"), log.replace("\"b\"", "\"B\"")).unwrap();
    for source in sources {
        assert_eq!(
            rig.run(&format!("{source} --events")).says(1, "damage at line 2"),
            "\"a\"\n\"c\"\n"
        );
    }
    fs::write(rig.log("chat"), log + "{\"type\":\"message\"").unwrap();
    for source in sources {
        assert_eq!(rig.run(source).says(0, "torn tail of 17 bytes").lines().count(), 3);
    }
    assert_eq!(rig.feed("append chat", "4\n").says(0, "set aside a torn tail of 17 bytes"), "4\n");
    assert_eq!(rig.run("read chat").ok().lines().count(), 4);
}
