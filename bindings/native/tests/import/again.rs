//! Importing a source again.

use std::fs;

use logkeel::ImportOutcome::{Created, Replaced, Unchanged, Updated};
use logkeel::import::{self, Found, Source};
use logkeel::{DocumentChange, InfoChange, SessionId};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::rig::{LOGS, Rig, telos_line};

fn only_source(rig: &Rig, name: &str) -> Source {
    let Found::Source(source) = import::scan(rig.path(name)).wait().unwrap().remove(0) else {
        panic!()
    };
    source
}

#[test]
fn only_what_is_new_is_added() {
    let (rig, log) = (Rig::new(), "sessions/chat.jsonl");
    let [a, b, c] = ["a", "b", "c"].map(|text| telos_line("User", text));
    rig.write("sessions/chat.metadata.json", r#"{"next_turn_id":1}"#);
    assert_eq!(
        (rig.outcomes(), rig.outcomes()),
        (vec![Ok((Created, 0))], vec![Ok((Unchanged, 0))])
    );
    rig.write(log, format!("{a}{}", &b[..9]));
    assert_eq!(rig.outcomes(), [Ok((Updated, 1))]);
    assert_eq!(rig.outcomes(), [Ok((Unchanged, 0))]);

    let cursor = rig.info("chat").cursor;
    rig.session("chat")
        .update()
        .append("mine")
        .info(InfoChange::new().title("Mine"))
        .wait()
        .unwrap();
    rig.write(log, format!("{a}{b}{c}"));
    rig.write("sessions/chat.metadata.json", r#"{"next_turn_id":4}"#);
    assert_eq!(rig.outcomes(), [Ok((Updated, 2))]);
    assert_eq!(rig.lines("chat"), [a.trim(), "\"mine\"", b.trim(), c.trim()]);
    assert_eq!((rig.turns("chat"), rig.info("chat").title), (vec![1, 3, 4], Some("Mine".into())));
    assert_eq!(rig.document("chat", "metrics")["next_turn_id"], 4);
    assert_eq!(rig.session("chat").read().after(cursor).wait().unwrap().records.len(), 3);

    rig.write(log, format!("{a}{b}{c}{a}oops\n"));
    assert_eq!((rig.outcomes(), rig.info("chat").records), (vec![Err("InvalidEvent")], 4));
}

#[test]
fn a_rewritten_source_is_replaced_only_when_asked() {
    let snapshot =
        |n| format!(r#"{{"agent_id":"a","timestamp":"2026-01-0{n}T00:00:00Z","memory":{{}}}}"#);
    let long = telos_line("User", &"x".repeat(5000)).repeat(300);
    for (name, before, after) in [
        ("chat.jsonl", telos_line("User", "a").repeat(3), telos_line("System", "summary")),
        ("chat.jsonl", telos_line("User", "a"), long),
        ("chat.json", snapshot(1), snapshot(2)),
    ] {
        let rig = Rig::new();
        rig.write(name, before);
        rig.import();
        let info = rig.info("chat");
        rig.write(name, &after);
        assert_eq!((rig.outcomes(), rig.info("chat")), (vec![Err("Diverged")], info));

        let report =
            pollster::block_on(only_source(&rig, name).import(&rig.store).replace().into_future())
                .unwrap();
        assert_eq!((report.outcome, report.added), (Replaced, rig.info("chat").records));
        let stored = rig.session("chat").document("snapshot").wait().unwrap();
        assert_eq!(
            stored.map_or_else(|| rig.lines("chat").join("\n"), |stored| stored.value.raw().into()),
            after.trim()
        );
        assert_eq!(rig.outcomes(), [Ok((Unchanged, 0))]);
    }
}

#[test]
fn a_rollout_that_is_archived_and_compressed_is_the_same_source() {
    let (rig, plain) = (Rig::new(), "sessions/2026/01/01/rollout-1-t.jsonl");
    let meta = "{\"timestamp\":\"2026-01-01T00:00:00Z\",\"type\":\"session_meta\",\"payload\":{\"id\":\"t\"}}\n";
    let more = "{\"timestamp\":\"2026-01-01T00:00:01Z\",\"type\":\"event_msg\",\"payload\":{}}\n";
    let frames = [meta, more]
        .map(|line| compress_to_vec(line.as_bytes(), CompressionLevel::Fastest))
        .concat();
    rig.write(plain, meta);
    rig.write(&format!("{plain}.zst"), &frames);
    assert_eq!(rig.outcomes(), [Ok((Created, 1))], "the plain file wins");

    fs::remove_dir_all(rig.path("sessions")).unwrap();
    rig.write("archived_sessions/rollout-1-t.jsonl.zst", &frames);
    rig.write(
        "session_index.jsonl",
        "{\"id\":\"t\",\"thread_name\":\"Old\"}\n{\"id\":\"t\",\"thread_name\":\"New\"}\n",
    );
    assert_eq!(rig.outcomes(), [Ok((Updated, 1))]);
    assert_eq!(
        (rig.lines("t").concat(), rig.info("t").title),
        ([meta.trim(), more.trim()].concat(), Some("New".into()))
    );

    rig.write("archived_sessions/rollout-1-t.jsonl.zst", &frames[..frames.len() - 9]);
    assert_eq!(rig.outcomes(), [Err("Io")]);
}

#[test]
fn a_chosen_id_never_takes_over_another_session_unasked() {
    let (rig, id) = (Rig::new(), SessionId::new("mine").unwrap());
    rig.session(&id).append(&1).wait().unwrap();
    rig.write("mine.jsonl", "2\n");
    let import = || only_source(&rig, "mine.jsonl").import(&rig.store);
    assert_eq!(import().id(id.clone()).wait().unwrap_err().code(), "AlreadyExists");
    assert_ne!(import().replace().wait().unwrap().id, id);
    assert_eq!(rig.lines(&id), ["1"]);

    assert_eq!(import().id(id.clone()).replace().wait().unwrap().outcome, Replaced);
    assert_eq!(rig.lines(&id), ["2"]);
}

#[test]
fn an_older_copy_of_a_session_adds_nothing() {
    let (rig, header) = (Rig::new(), "{\"type\":\"session\",\"id\":\"y\",\"timestamp\":\"\"}\n");
    rig.write("a.jsonl", header);
    rig.write("b.jsonl", format!("{header}{{}}\n"));
    assert_eq!(rig.outcomes(), [Ok((Created, 1)), Ok((Updated, 1))]);
    assert_eq!(rig.outcomes(), [Ok((Unchanged, 0)); 2]);
}

#[test]
fn a_source_is_known_after_a_move_only_by_telling_content() {
    let [system, user] = ["System", "User"].map(|role| telos_line(role, "a"));
    for (before, outcome) in
        [(String::new(), Created), (system.clone(), Created), (system.clone() + &user, Updated)]
    {
        let rig = Rig::new();
        rig.write("old/sessions/main.jsonl", before);
        rig.import();
        fs::remove_dir_all(rig.path("old")).unwrap();
        rig.write("new/sessions/main.jsonl", format!("{system}{user}{user}"));
        assert_eq!(rig.import()[0].outcome, outcome);
    }
}

#[test]
fn a_source_keeps_its_session_when_its_program_renames_it_or_adds_a_manifest() {
    let rig = Rig::new();
    let snapshot = |agent| format!(r#"{{"agent_id":"{agent}","timestamp":"","memory":{{}}}}"#);
    rig.write("s/a.json", snapshot("old"));
    rig.write("v/a_b/events.jsonl", "{\"schema_version\":\"1\",\"event\":{}}\n");
    rig.import();
    fs::remove_file(rig.path("s/a.json")).unwrap();
    rig.write(
        "s/v2-0.snapshot",
        format!(r#"{{"version":1,"session_id":"a","snapshot":{}}}"#, snapshot("new")),
    );
    rig.write("v/a_b/manifest.json", r#"{"session_id":"a/b"}"#);
    assert_eq!(rig.outcomes(), [Err("Diverged"), Ok((Updated, 0))]);

    only_source(&rig, "s").import(&rig.store).replace().wait().unwrap();
    assert_eq!(rig.info("a").agent.as_deref(), Some("new"));
    let other = only_source(&rig, "v").import(&rig.store).id(SessionId::new("a").unwrap());
    other.replace().wait().unwrap();
    assert_eq!(rig.session("a").document("snapshot").wait(), Ok(None));
}

#[test]
fn what_version_1_0_made_of_a_log_is_corrected_but_not_its_users_title() {
    let (id, wrong) = ("00000000-0000-4000-8000-000000000901", "<command-name>/clear");
    for (stored, expected) in [(wrong, "How many rolls are left?"), ("Mine", "Mine")] {
        let rig = Rig::new();
        let import = || rig.import_path(format!("{LOGS}/cache-usage").as_ref()).remove(0).unwrap();
        import();
        let mut source = rig.source(id);
        source.as_object_mut().unwrap().remove("stamp");
        (source["title"], source["document_sha256"]) = (wrong.into(), "0".repeat(64).into());
        let metrics = DocumentChange::put("metrics", &json!({ "total_input_tokens": 5 }));
        let info = InfoChange::new().title(stored).source(&source);
        rig.session(id).update().info(info).document(metrics).wait().unwrap();

        let report = import();
        assert_eq!((report.outcome, report.added), (Updated, 0));
        assert_eq!(rig.info(id).title.as_deref(), Some(expected));
        assert_eq!(rig.document(id, "metrics")["total_input_tokens"], 4305);
        assert_eq!(import().outcome, Unchanged);
    }
}

#[test]
fn a_plain_file_keeps_its_lines_times_and_its_session_when_it_moves_and_grows() {
    let rig = Rig::new();
    let lines = [r#"{"timestamp":"1970-01-02T00:00:00Z"}"#, "{}", r#"{"ts":1790000000.5}"#];
    rig.write("here/run.jsonl", lines[..2].join("\n") + "\n");
    only_source(&rig, "here/run.jsonl").import(&rig.store).wait().unwrap();
    fs::remove_dir_all(rig.path("here")).unwrap();
    rig.write("there/run.jsonl", lines.join("\n") + "\n");
    let report = only_source(&rig, "there/run.jsonl").import(&rig.store).wait().unwrap();
    assert_eq!((report.id.as_str(), report.outcome, report.added), ("run", Updated, 1));

    let records = rig.session("run").read().wait().unwrap().records;
    let times: Vec<_> = records.iter().map(|record| record.ts.since_epoch().as_millis()).collect();
    assert_eq!(times, [86_400_000, 86_400_000, 1_790_000_000_500]);
}
