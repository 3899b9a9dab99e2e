//! Keeping up with logs that grow.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::rig::{Rig, objects};

fn prompt(session: &str, text: &str) -> String {
    let message = json!({ "role": "user", "content": text });
    json!({ "type": "user", "uuid": text, "sessionId": session, "message": message }).to_string()
        + "\n"
}

#[test]
fn a_watch_takes_in_new_lines_once_they_are_whole_and_new_sessions() {
    let rig = Rig::new();
    fs::create_dir_all(rig.path("logs/project")).unwrap();
    rig.write("logs/project/a.jsonl", prompt("a", "one"));
    let mut watch = rig.spawn("import logs --watch");
    let (stdout, (sender, reports)) = (watch.stdout.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    let next = || {
        let line = reports.recv_timeout(Duration::from_mins(1)).ok()?;
        let report: Value = serde_json::from_str(&line).unwrap();
        Some((report["id"].as_str()?.to_owned(), report["added"].as_u64()?))
    };

    let mut seen = vec![next()];
    let mut log = File::options().append(true).open(rig.path("logs/project/a.jsonl")).unwrap();
    let more = prompt("a", "two") + &prompt("a", "three");
    let (first, rest) = more.split_at(more.len() - 10);
    for part in [first, rest] {
        log.write_all(part.as_bytes()).unwrap();
        seen.push(next());
    }
    fs::create_dir(rig.path("logs/new")).unwrap();
    rig.write("logs/new/b.jsonl", prompt("b", "four"));
    seen.push(next());
    watch.kill().unwrap();
    watch.wait().unwrap();

    assert_eq!(seen, ["a", "a", "a", "b"].map(|id| Some((id.into(), 1))));
    assert_eq!(rig.run("read a --events").ok().lines().count(), 3);
}

#[test]
fn a_file_of_the_same_size_and_time_is_not_read_again_unless_its_session_is_gone() {
    let (rig, long_ago) = (Rig::new(), SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
    let write = |text: String| {
        rig.write("logs/a.jsonl", text);
        let file = File::options().append(true).open(rig.path("logs/a.jsonl")).unwrap();
        file.set_modified(long_ago).unwrap();
    };
    let outcome = || objects(&rig.run("import logs").ok())[0]["outcome"].clone();
    fs::create_dir(rig.path("logs")).unwrap();
    write(prompt("a", "one"));
    assert_eq!(outcome(), "created");

    // Reading this would fail.
    write("x".repeat(prompt("a", "one").len()));
    assert_eq!(outcome(), "unchanged");

    write(prompt("a", "one"));
    rig.run("rm a").ok();
    assert_eq!(outcome(), "created");
}
