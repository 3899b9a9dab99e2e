//! Several processes, killed processes, and closed pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use serde_json::{Value, json};

use crate::rig::{Rig, objects};

/// Appends `event`, and waits for its acknowledgement.
fn append(writer: &mut Child, event: &Value) -> usize {
    writeln!(writer.stdin.as_mut().unwrap(), "{event}").unwrap();
    let mut line = String::new();
    BufReader::new(writer.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line.trim().parse().unwrap()
}

fn stored(rig: &Rig) -> Vec<Value> {
    let records = objects(&rig.run("read chat").says(0, ""));
    assert!(records.iter().zip(1..).all(|(record, seq)| record["seq"] == seq));
    records.into_iter().map(|mut record| record["event"].take()).collect()
}

#[test]
fn eight_processes_append_to_one_session() {
    let (rig, each) =
        (&Rig::new(), if std::env::var_os("LOGKEEL_SOAK").is_some() { 400 } else { 50 });
    let event = |writer: usize, n: usize| json!({ "writer": writer, "n": n, "pad": "x".repeat(65_536 * (n % 2)) });
    let acknowledged = std::thread::scope(|scope| {
        let writers = [0, 1, 2, 3, 4, 5, 6, 7].map(|writer| {
            scope.spawn(move || {
                let mut child = rig.spawn("append chat");
                let seqs: Vec<_> =
                    (0..each).map(|n| append(&mut child, &event(writer, n))).collect();
                assert!(child.wait().unwrap().success());
                seqs
            })
        });
        writers.map(|writer| writer.join().unwrap())
    });

    let events = stored(rig);
    assert_eq!(events.len(), 8 * each);
    for (writer, seqs) in acknowledged.iter().enumerate() {
        assert!(seqs.is_sorted());
        assert!(seqs.iter().enumerate().all(|(n, seq)| events[seq - 1] == event(writer, n)));
    }
}

#[test]
fn a_killed_writer_loses_nothing_acknowledged_and_holds_no_lock() {
    let (rig, mut acknowledged) = (Rig::new(), Vec::new());
    for round in 0..20 {
        let mut writer = rig.spawn(["append chat", "append chat --durability relaxed"][round % 2]);
        for n in 0..3 {
            let event = json!([round, n]);
            acknowledged.push((append(&mut writer, &event), event));
        }
        // It is in the middle of these when it dies.
        let flood = format!("\"{}\"\n", "x".repeat(3000)).repeat(20 + 10 * round);
        writer.stdin.as_mut().unwrap().write_all(flood.as_bytes()).unwrap();
        writer.kill().unwrap();
        writer.wait().unwrap();
    }
    let events = stored(&rig);
    assert!(acknowledged.iter().all(|(seq, event)| events[seq - 1] == *event));
}

#[test]
fn a_closed_pipe_ends_a_read_quietly_but_fails_an_append() {
    let rig = Rig::new();
    rig.feed("append chat", &"1\n".repeat(50_000)).ok();
    let without_stdout = |args, input: &[u8]| {
        let mut child = rig.spawn(args);
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(without_stdout("read chat", b""), (Some(0), String::new()));
    let (code, stderr) = without_stdout("append chat", b"2\n");
    assert!(code == Some(1) && stderr.contains("after seq 50001"), "{stderr}");
}

#[cfg(unix)]
#[test]
fn a_suspended_writer_makes_others_say_that_they_wait_and_then_give_up() {
    let rig = Rig::new();
    rig.feed("append chat", "0\n").ok();
    let mut writer = rig.spawn("append chat");
    let (mut input, mut output) = (writer.stdin.take().unwrap(), writer.stdout.take().unwrap());
    std::thread::spawn(move || while input.write_all(&b"1\n".repeat(1000)).is_ok() {});
    std::thread::spawn(move || std::io::copy(&mut output, &mut std::io::sink()));
    let signal = |name: &str| {
        let script = format!("kill -{name} {}", writer.id());
        assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
    };

    // It holds its lock only some of the time.
    let held_up = (0..200).find_map(|_| {
        signal("CONT");
        std::thread::sleep(std::time::Duration::from_millis(10));
        signal("STOP");
        Some(rig.feed("--timeout 1.5 append chat", "2\n")).filter(|ran| ran.code != 0)
    });
    let read = rig.run("tail chat -n 1");
    writer.kill().unwrap();
    writer.wait().unwrap();

    let held_up = held_up.expect("the writer was never stopped under its lock");
    assert!(held_up.stderr.contains("waiting up to 1.5 s for another writer"), "{held_up:?}");
    held_up.says(1, "[Timeout]");
    assert_eq!(objects(&read.says(0, "")).len(), 1);
    rig.feed("append chat", "3\n").says(0, "");
}
