//! Odd names, namesakes and bad files.

use std::collections::HashSet;

use logkeel::ImportOutcome::{Created, Unchanged};
use serde_json::json;

use crate::rig::{Rig, telos_line};

#[test]
fn namesakes_never_merge() {
    let rig = Rig::new();
    let claude = |text: &str| {
        format!(
            "{}\n",
            json!({ "type": "user", "uuid": text, "sessionId": "s", "message": { "content": text } })
        )
    };
    rig.write(".claude/projects/p/s.jsonl", claude("main"));
    rig.write(".claude/projects/p/s/subagents/agent-1.jsonl", claude("one"));
    rig.write(".claude/projects/p/agent-2.jsonl", claude("two"));
    rig.write(
        ".claude/projects/p/t/subagents/agent-1.jsonl",
        claude("one").replace("\"s\"", "\"t\""),
    );
    for team in ["red", "blue", "a b"] {
        let config =
            r#"{"name":"tester","backendType":"x","prompt":"","createdAt":"2026-01-01T00:00:00Z"}"#;
        rig.write(&format!(".claude/teams/{team}/sessions/tester.json"), config);
        // Each project's log starts like the others.
        rig.write(
            &format!("{team}/.telos/sessions/tester.jsonl"),
            telos_line("System", "a").repeat(team.len()),
        );
    }
    for file in ["rollout-1-t.jsonl", "rollout-1-t_2.jsonl"] {
        rig.write(
            &format!(".codex/sessions/{file}"),
            "{\"type\":\"session_meta\",\"payload\":{\"id\":\"t\"}}\n",
        );
    }

    let reports = rig.import();
    assert!(
        reports
            .iter()
            .all(|report| report.outcome == Created
                && rig.info(&report.id).records == report.records)
    );
    assert_eq!(reports.iter().map(|report| &report.id).collect::<HashSet<_>>().len(), 12);
    assert_eq!(rig.info("s").title.as_deref(), Some("main"));
    for team in ["red", "blue", "a b"] {
        let members = rig.store.list().team(team).with_document("spawn").wait().unwrap().items;
        assert_eq!((members.len(), &rig.source(&members[0].id)["id"]), (1, &json!("tester")));
    }
    assert_eq!(rig.outcomes(), [Ok((Unchanged, 0)); 12]);
}

#[test]
fn ids_that_we_cannot_use_are_mapped_and_kept() {
    let (rig, long) = (Rig::new(), "é".repeat(300));
    let snapshot = json!({ "agent_id": "a", "timestamp": "soon", "memory": {}, "extra": 1 });
    let originals = ["", "CON", "../a/b", &long];
    for (index, id) in originals.iter().enumerate() {
        let envelope = json!({ "version": 1, "session_id": id, "snapshot": snapshot });
        rig.write(&format!("a/v2-{index}.snapshot"), format!("\u{feff}{envelope:#}"));
    }
    rig.write("b/v1-612062.snapshot", snapshot.to_string());
    rig.write("b/a b.json", snapshot.to_string().replace('1', "2"));
    rig.write("b/x y.JSON", snapshot.to_string());
    rig.write("c/a_b/events.jsonl", "");
    rig.write("c/a_b/manifest.json", r#"{"session_id":"a:b"}"#);

    let reports = rig.import();
    let kept: Vec<_> = reports.iter().map(|report| rig.source(&report.id)["id"].clone()).collect();
    assert_eq!(kept, [&originals[..], &["a b", "x y", "a:b"]].concat());
    assert!(reports[..5].iter().all(|report| rig.document(&report.id, "snapshot") == snapshot));
}

#[test]
fn a_bad_file_fails_alone() {
    let (rig, good) = (Rig::new(), telos_line("User", r"half \ud83d"));
    rig.write("1.jsonl", format!("{good}plain text\n{good}"));
    rig.write("2.jsonl", "plain text\n");
    rig.write("3.jsonl", &good);
    rig.write("3.metadata.json", "{");
    rig.write("4.jsonl", &good);
    rig.write("4.metadata.json", "");
    rig.write("4.jsonl.tmp", "{");
    rig.write("cut.json", "");
    rig.write("session_index.jsonl", &good);
    rig.write("history.jsonl", "{\"display\":\"not a session\"}\n");
    rig.write("teams/t/sessions/cut.json", "{\"na");
    rig.write("v2-0.snapshot", r#"{"version":2,"session_id":"a","snapshot":{}}"#);

    let bad = Err("InvalidEvent");
    let good_log = Ok((Created, 1));
    assert_eq!(
        rig.outcomes(),
        [bad, bad, good_log, bad, good_log, bad, good_log, bad, Err("NewerFormat")]
    );
    assert_eq!(
        (rig.lines("4").concat(), rig.info("4").title),
        (good.trim().into(), Some("half \u{fffd}".into()))
    );
    assert_eq!(rig.store.list().wait().unwrap().items.len(), 3);
}

#[test]
fn a_transcript_that_repeats_or_skips_is_renumbered_with_a_warning() {
    let rig = Rig::new();
    let line = |seq| {
        format!(
            "{{\"seq\":{seq},\"ts\":1790000000.123456{seq},\"type\":\"UserMessage\",\"text\":\"a\"}}\n"
        )
    };
    rig.write("chat/transcript.jsonl", [1, 2, 2, 7].map(line).concat());
    assert_eq!(rig.import()[0].warnings, ["record 3 had seq 2, so the records were renumbered"]);
    let records = rig.session("chat").read().wait().unwrap().records;
    let last = records.last().unwrap();
    assert_eq!((last.seq, last.ts.to_string(), last.turn), (4, "1790000000.1234567".into(), true));
    assert_eq!(last.raw(), r#"{"type":"UserMessage","text":"a"}"#);
}

#[test]
fn claudes_titles_have_an_order() {
    let user = |extra: &str, text: &str| {
        format!(
            r#"{{"type":"user","uuid":"u","sessionId":"s"{extra},"message":{{"content":"{text}"}}}}"#
        )
    };
    let mut lines = vec![
        r#"{"type":"summary","summary":"of another session","leafUuid":"x"}"#.into(),
        user(",\"isMeta\":true", "meta").replace("\"u\"", "\"m\""),
    ];
    for (line, title) in [
        (user("", r"\n typed\nmore"), "typed"),
        (r#"{"type":"summary","summary":"summed up","leafUuid":"u"}"#.into(), "summed up"),
        (r#"{"type":"custom-title","customTitle":"chosen"}"#.into(), "chosen"),
        (r#"{"type":"ai-title","aiTitle":"generated"}"#.into(), "chosen"),
    ] {
        let rig = Rig::new();
        lines.push(line);
        rig.write("s.jsonl", lines.join("\n"));
        rig.import();
        assert_eq!((rig.info("s").title.as_deref(), rig.turns("s")), (Some(title), vec![3]));
    }
}
