//! What a million records cost, by the kernel's own counts of bytes and memory.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Command;

use crate::rig::{Rig, objects};

const RECORDS: usize = 1_000_000;

/// The number after `name` in a file of `/proc`.
fn field(text: &str, name: &str) -> u64 {
    let rest = text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

/// The bytes that the command reads and writes. A shell's counts include its finished children's.
fn traffic(rig: &Rig, args: &str) -> u64 {
    let script = format!("echo 1 | \"$0\" --store store {args} >/dev/null && cat /proc/$$/io");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_logkeel")])
        .current_dir(rig.path(""))
        .output()
        .unwrap();
    let counts = String::from_utf8(output.stdout).unwrap();
    field(&counts, "rchar:") + field(&counts, "wchar:")
}

#[test]
fn a_million_records_cost_about_what_a_hundred_do() {
    let rig = Rig::new();
    let mut costs = Vec::new();
    for (id, count) in [("small", 100), ("large", RECORDS)] {
        let line = |n: usize| {
            format!("{{\"type\":\"assistant_text\",\"delta\":\"{}\"}}\n", &"tokens vary"[..n % 11])
        };
        rig.write("events.jsonl", (0..count).map(line).collect::<String>());
        rig.run(&format!("import events.jsonl --id {id}")).ok();
        let middle = objects(&rig.run(&format!("read {id} --after {} --limit 1", count / 3)).ok());
        let read_after = format!("read {id} --after {} --limit 10", middle[0]["cursor"]);
        costs.push(
            [format!("append {id}"), format!("tail {id}"), read_after]
                .map(|args| traffic(&rig, &args)),
        );
    }
    assert!(fs::metadata(rig.log("large")).unwrap().len() > 64 << 20);
    for (small, large) in costs[0].iter().zip(&costs[1]) {
        assert!(*large < small + (64 << 10), "{costs:?}");
    }

    let mut reader = rig.spawn("read large");
    let mut lines = BufReader::new(reader.stdout.take().unwrap()).lines();
    // With more left than a pipe holds, the process is still there to be asked.
    assert_eq!(lines.by_ref().take(RECORDS - 5000).count(), RECORDS - 5000);
    let peak_kib =
        field(&fs::read_to_string(format!("/proc/{}/status", reader.id())).unwrap(), "VmHWM:");
    assert_eq!(lines.count(), 5001);
    assert!(reader.wait().unwrap().success());
    assert!(peak_kib < 64 << 10, "a full read took {peak_kib} KiB");
    println!("bytes moved by append, tail and read: {costs:?}; a full read's peak: {peak_kib} KiB");
}

#[test]
fn listing_costs_the_same_however_long_the_logs_are() {
    let costs = [100, 5000].map(|records| {
        let rig = Rig::new();
        rig.write("events.jsonl", format!("\"{}\"\n", "x".repeat(1000)).repeat(records));
        rig.run("import events.jsonl --id s0").ok();
        for id in (1..120).map(|n| format!("s{n}")) {
            fs::create_dir(rig.log(&id).parent().unwrap()).unwrap();
            fs::hard_link(rig.log("s0"), rig.log(&id)).unwrap();
        }
        assert_eq!(objects(&rig.run("ls").ok()).len(), 120);
        traffic(&rig, "ls --limit 20")
    });
    assert!(costs[1] < costs[0] + 10_000, "{costs:?}");
}
