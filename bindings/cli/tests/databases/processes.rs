//! Several processes on one database, and moving a store between backends.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use logkeel::{Attachment, DocumentChange, DraftStatus, InfoChange, Json};
use serde_json::{Value, json};

use crate::rig::{Rig, objects};
use crate::server::{Kind, Place, on_each};

/// They also start at once, on a database with no schema.
fn four_processes_append_while_a_fifth_follows(kind: Kind) {
    const EACH: usize = 100;
    let (rig, place) = (&Rig::new(), &Place::new(kind));
    let mut follower = rig.spawn(&format!("--store {} tail chat -f -n 1000", place.url));
    let event = |writer: usize, n: usize| json!([writer, n, "x".repeat(70_000 * (n % 10 / 9))]);
    let write = |writer| {
        let mut child = rig.spawn(&format!("--store {} append chat", place.url));
        let mut seqs = BufReader::new(child.stdout.take().unwrap()).lines();
        let append = |n| {
            writeln!(child.stdin.as_mut().unwrap(), "{}", event(writer, n)).unwrap();
            seqs.next()?.ok()?.parse::<usize>().ok()
        };
        let seqs: Vec<_> = (0..EACH).map_while(append).collect();
        crate::rig::Ran::from(child.wait_with_output().unwrap()).ok();
        seqs
    };
    let acknowledged = std::thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|writer| scope.spawn(move || write(writer)))
            .map(|writer| writer.join().unwrap())
    });

    let lines = BufReader::new(follower.stdout.take().unwrap()).lines().take(4 * EACH);
    let seen: Vec<Value> =
        lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert!(seen == objects(&rig.run(&format!("--store {} read chat", place.url)).ok()));
    assert!(seen.iter().zip(1..).all(|(record, seq)| record["seq"] == seq));
    for (writer, seqs) in acknowledged.iter().enumerate() {
        assert!(seqs.len() == EACH && seqs.is_sorted());
        assert!(seqs.iter().enumerate().all(|(n, seq)| seen[seq - 1]["event"] == event(writer, n)));
    }
}
on_each!(four_processes_append_while_a_fifth_follows: and_pooled);

fn stores_that_start_at_once_make_one_schema(kind: Kind) {
    for _ in 0..5 {
        let (place, gate) = (&Place::new(kind), &std::sync::Barrier::new(8));
        std::thread::scope(|scope| {
            for n in 0..8 {
                scope.spawn(move || {
                    let chat =
                        logkeel::open(&place.url).wait().unwrap().session(format!("s{n}")).unwrap();
                    gate.wait();
                    chat.append(&n).wait().unwrap();
                });
            }
        });
        assert_eq!(logkeel::open(&place.url).wait().unwrap().list().wait().unwrap().items.len(), 8);
    }
}
on_each!(stores_that_start_at_once_make_one_schema: and_pooled);

/// Set `LOGKEEL_SESSION` to a compact JSON Lines file to run this on it too.
fn a_session_comes_back_unchanged(kind: Kind) {
    let made_up = "{\"b\":1.0,\"a\":\"\\ud800 \\u0000 é '); DROP TABLE t0_objects; --\"}\n123456789012345678901234567890\n";
    let real =
        std::env::var_os("LOGKEEL_SESSION").map(|path| std::fs::read_to_string(path).unwrap());
    for text in real.into_iter().chain([made_up.repeat(5000)]) {
        let (rig, place) = (Rig::new(), Place::new(kind));
        let run = |args: &str, input| {
            rig.feed(&format!("--store {} {args}", place.url), input).says(0, "")
        };
        run("append appended", &text);
        run("import - --id imported", &text);
        assert!(
            run("read appended --events", "") == text && run("read imported --events", "") == text
        );
    }
}
on_each!(a_session_comes_back_unchanged);

#[test]
fn a_store_moves_between_any_two_backends() {
    let rig = Rig::new();
    let store = logkeel::open(rig.path("store")).wait().unwrap();
    let info = InfoChange::new().title("Robert'); --").agent("a").actor("ü\0");
    let update = store.session("Chat").unwrap().update().append_all([1, 2]).info(info);
    let update = update.document(DocumentChange::put("a/b", &3));
    update.attach(Attachment::new(vec![0xff; 3 << 20])).wait().unwrap();
    store
        .agent("a")
        .actor("b")
        .merge_facts([Json::from_raw(r#"{"id":"f"}"#).unwrap()])
        .wait()
        .unwrap();
    let archive = rig.run("export").ok();

    // Each export is the same text, so each backend has taken every other's.
    for kind in [Kind::Sqlite, Kind::Redis, Kind::Postgres] {
        let place = Place::new(kind);
        rig.feed(&format!("--store {} import -", place.url), &archive).says(0, "");
        assert!(rig.run(&format!("--store {} export", place.url)).ok() == archive, "{kind:?}");
        rig.run(&format!("--store {} check", place.url)).ok();
    }
}

const STORE: &str = "LOGKEEL_TEST_STORE";

#[test]
#[ignore = "the process that another test starts and kills"]
fn hold_a_draft() {
    let Some(url) = std::env::var_os(STORE) else { return };
    let draft =
        logkeel::open(url).wait().unwrap().session("chat").unwrap().start_draft().wait().unwrap();
    draft.write("kept").unwrap();
    draft.flush().wait().unwrap();
    // A closed pipe ends it, should the test itself be killed.
    std::io::stdin().lines().for_each(drop);
}

fn a_drafts_lease_lasts_as_long_as_its_writer(kind: Kind) {
    let place = Place::new(kind);
    let mut writer = Command::new(std::env::current_exe().unwrap());
    writer.args(["hold_a_draft", "--ignored"]).env(STORE, &place.url);
    let mut writer = writer.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let chat = logkeel::open(&place.url).wait().unwrap().session("chat").unwrap();
    let mut changes = chat.follow_draft();
    let mut next = || changes.try_next().wait().unwrap().unwrap();
    while next().is_none_or(|draft| draft.chunks.is_empty()) {}

    // Longer than the lease's term.
    std::thread::sleep(std::time::Duration::from_secs(6));
    assert_eq!(chat.resume_draft().wait().unwrap_err().code(), "Busy");
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert_eq!(next().unwrap().state, DraftStatus::Interrupted);
    assert_eq!(chat.draft().wait().unwrap().unwrap().chunks[0].raw(), "\"kept\"");
    chat.resume_draft().wait().unwrap().unwrap().commit(["done"]).wait().unwrap();
}
on_each!(a_drafts_lease_lasts_as_long_as_its_writer);
