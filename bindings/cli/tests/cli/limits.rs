//! Input past the limits, with 512 MiB of address space.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use crate::rig::{Ran, Rig};

/// Runs a shell's pipeline, in which `logkeel` is the command, with its memory capped.
fn capped(rig: &Rig, pipeline: &str) -> Ran {
    let script = format!(
        "logkeel() {{ (ulimit -v 524288 && exec \"$0\" --store store \"$@\"); }}; {pipeline}"
    );
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_logkeel")])
        .current_dir(rig.path(""))
        .output()
        .unwrap()
        .into()
}

#[test]
fn endless_or_deep_input_is_refused_and_the_store_goes_on() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n").ok();
    rig.write("deep.jsonl", "[".repeat(1_000_000) + &"]".repeat(1_000_000) + "\n");
    let archive = rig.run("export").ok();
    rig.write("start", archive.split_inclusive('\n').take(2).collect::<String>());
    let endless = |start: &str| format!("{{ {start}; tr '\\0' x </dev/zero; }} 2>/dev/null");
    for (pipeline, code) in [
        ("logkeel append chat <deep.jsonl".into(), "[LimitExceeded]"),
        ("logkeel import deep.jsonl".into(), "[LimitExceeded]"),
        (endless("printf '\"'") + " | logkeel append chat", "[LimitExceeded]"),
        (endless("printf '\"'") + " | logkeel import - --id new", "[LimitExceeded]"),
        (endless("printf '[{\"a\":\"'") + " | logkeel import - --id new", "[LimitExceeded]"),
        (endless("cat start") + " | logkeel import -", "[InvalidArchive]"),
    ] {
        capped(&rig, &pipeline).says(1, code);
    }
    assert_eq!(rig.run("export").ok(), archive);
    assert_eq!(rig.feed("append chat", "2\n").ok(), "2\n");
}

#[test]
fn a_huge_stretch_of_junk_takes_little_memory() {
    let rig = Rig::new();
    rig.feed("append chat", "1\n").ok();
    let log = std::fs::read_to_string(rig.log("chat")).unwrap();
    rig.write("junk.jsonl", log + &"x\n".repeat(8 << 20));
    capped(&rig, "logkeel tail --file junk.jsonl >/dev/null").says(1, "[Damaged]");
    capped(&rig, "logkeel import - --id new <junk.jsonl").says(1, "[Damaged]");

    // A sparse file, which takes no room.
    File::create(rig.path("zeros")).unwrap().set_len(600 << 20).unwrap();
    capped(&rig, "logkeel tail --file zeros").says(1, "over the limit");
}

#[test]
fn the_largest_event_fits() {
    let rig = Rig::new();
    rig.write("event", format!("\"{}\"\n", "x".repeat(logkeel::limits::EVENT_BYTES - 2)));
    capped(&rig, "logkeel append chat <event && logkeel read chat --events | cmp - event").ok();
}

#[test]
fn a_large_array_is_shown_in_little_memory() {
    let rig = Rig::new();
    rig.write("event", format!("[{}0]\n", "0,".repeat(30 << 20)));
    capped(&rig, "logkeel append chat <event && logkeel read chat --pretty >/dev/null").says(0, "");
}

#[test]
fn a_log_that_has_grown_by_more_than_memory_imports_again() {
    let rig = Rig::new();
    let line = |n: usize| format!("{{\"n\":{n},\"pad\":\"{}\"}}\n", "x".repeat(100_000));
    rig.write("run.jsonl", line(0));
    rig.run("import run.jsonl").says(0, "");
    let mut log = File::options().append(true).open(rig.path("run.jsonl")).unwrap();
    (1..3000).for_each(|n| log.write_all(line(n).as_bytes()).unwrap());
    capped(&rig, "logkeel import run.jsonl").says(0, "");
    assert_eq!(crate::rig::objects(&rig.run("ls").ok())[0]["records"], 3000);
}
