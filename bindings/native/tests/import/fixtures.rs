//! The sample stores, against what their own programs read from them.

use std::fs;
use std::path::Path;

use logkeel::model::{AgentSnapshot, RunMetrics, SpawnConfig, TranscriptEvent};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::rig::{FIXTURES, Rig};

const PROMPT: &str = "Invoice totals are off by one cent. Can you look? 🧁";

/// A long string as `expected.json` gives it.
fn digest(value: &Value) -> Value {
    let text = value.as_str().unwrap();
    let hex: Vec<_> = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
    json!({ "bytes": text.len(), "sha256": hex.concat() })
}

fn each(values: &[Value], pointer: &str) -> Value {
    values.iter().filter_map(|value| value.pointer(pointer).cloned()).collect()
}

/// The values that `expected.json` names for a log, as the imported session gives them.
fn log_values(rig: &Rig, format: &str, id: &str) -> Value {
    let (info, records) = (rig.info(id), rig.session(id).read().wait().unwrap().records);
    let (events, cwd) =
        (records.events::<Value>().unwrap(), info.custom.parse::<Value>().unwrap()["cwd"].clone());
    let (first, last) = (&events[0], &events[events.len() - 1]);
    let at = |index: usize, pointer| events.get(index).and_then(|event| event.pointer(pointer));
    let enveloped = |seq: usize| {
        let (mut event, record) = (events[seq - 1].clone(), records.get(seq - 1).unwrap());
        (event["seq"], event["ts"]) = (record.seq.into(), record.ts.as_secs_f64().into());
        event
    };
    match format {
        "telos" => json!({
            "roles": each(&events, "/role"), "last_record": last, "record_1": events[1],
            "record_3_stdout": at(3, "/blocks/0/ToolResult/content/stdout").map(digest),
        }),
        "vtcode" => json!({
            "directory_name": id, "truncated": false, "types": each(&events, "/event/type"), "first": first, "last": last,
            "record_5_output": at(5, "/event/item/output").map(digest),
        }),
        "ai-app" => json!({
            "types": each(&events, "/type"), "first": enveloped(1), "last": enveloped(16), "seq_14": enveloped(14),
            "seq_6_output": at(5, "/output").map(digest),
        }),
        "claude-code" => json!({
            "title": info.title, "cwd": cwd, "first_prompt": at(1, "/message/content"), "types": each(&events, "/type"),
            "tool_pairs": each(&events, "/message/content/0/tool_use_id"), "leaf_uuid": last["leafUuid"],
        }),
        "codex" => json!({
            "title": info.title, "cwd": cwd, "first_prompt": at(4, "/payload/message"), "types": each(&events, "/type"),
            "tool_pairs": [at(7, "/payload/call_id")],
        }),
        _ => json!({
            "header": first, "entries_without_header": events.len() - 1, "types": each(&events[1..], "/type"), "name": info.title,
            "leaf_id": last["id"], "branch_length": events.len() - 1, "context_roles": each(&events, "/message/role"),
            "first_user_content": at(3, "/message/content"),
        }),
    }
}

fn snapshot_values(rig: &Rig, id: &str) -> Value {
    let mut values = rig.document(id, AgentSnapshot::DOCUMENT);
    let messages = values["memory"]["messages"].as_array().unwrap().clone();
    values["summary"] = values["memory"]["summary"].clone();
    values["roles"] = each(&messages, "/role");
    values["last_message"] = messages[messages.len() - 1].clone();
    values["message_3_content"] = messages.get(3).map(|message| digest(&message["content"])).into();
    assert_eq!(rig.info(id).agent.as_deref(), values["agent_id"].as_str());
    values
}

#[test]
fn every_sample_store_gives_its_expected_values() {
    let mut checked = 0;
    for format in
        ["telos", "ai-agents", "vtcode", "ai-app", "agent-teams", "claude-code", "codex", "pi"]
    {
        let (rig, root) = (Rig::new(), Path::new(FIXTURES).join(format));
        let reports: Vec<_> = rig.import_path(&root).into_iter().map(Result::unwrap).collect();
        assert!(
            reports
                .iter()
                .all(|report| report.warnings.is_empty()
                    && rig.source(&report.id)["format"] == format)
        );
        let expected: Value =
            serde_json::from_slice(&fs::read(root.join("expected.json")).unwrap()).unwrap();
        let files = expected["files"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file["session_id"].is_string());
        let mut originals: Vec<_> = files.clone().map(|file| &file["session_id"]).collect();
        originals.dedup();
        assert_eq!(reports.len(), originals.len(), "{format}");

        for file in files {
            let id = reports
                .iter()
                .find(|report| rig.source(&report.id)["id"] == file["session_id"])
                .unwrap()
                .id
                .as_str();
            let path = file["path"].as_str().unwrap();
            let actual = match format {
                "ai-agents" => snapshot_values(&rig, id),
                "agent-teams" => {
                    let mut values = rig.document(id, SpawnConfig::DOCUMENT);
                    let config: SpawnConfig = serde_json::from_value(values.clone()).unwrap();
                    values["backend_known"] =
                        (!matches!(config.backend_type, logkeel::model::BackendType::Other(_)))
                            .into();
                    values["team"] = rig.info(id).team.into();
                    values
                }
                _ if path.ends_with("metadata.json") => rig.document(id, RunMetrics::DOCUMENT),
                // vtcode can rebuild these from its log. What we take of them is checked below.
                _ if path.ends_with("manifest.json") || path.ends_with("turns.json") => continue,
                _ => {
                    assert_eq!(rig.info(id).records, file["records"], "{path}");
                    if format != "ai-app" {
                        assert!(
                            rig.lines(id).join("\n") + "\n"
                                == fs::read_to_string(root.join(path)).unwrap(),
                            "{path}"
                        );
                    }
                    log_values(&rig, format, id)
                }
            };
            for (name, value) in file["values"].as_object().unwrap() {
                assert_eq!(&actual[name], value, "{name} of {path}");
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn turns_titles_times_and_metrics_are_taken() {
    let rig = Rig::new();
    assert_eq!(rig.import_path(FIXTURES.as_ref()).into_iter().map(Result::unwrap).count(), 14);
    let named = "Fix rounding in invoices 🧁";
    for (id, turns, title, created, input_tokens) in [
        ("session-1790000000123456789-4242-1", [2, 6, 8], PROMPT, "1790000000.123456789", 9100),
        ("session-bakery-1", [2, 9, 13], PROMPT, "1798167324.978766439", 3 * 812),
        ("03c71996-868d-4df5-8380-140fae854dbd", [1, 10, 14], PROMPT, "1790000000", 0),
        // Five lines carry usage, but two are one response. The 100 from the cache are input too.
        ("63da093a-4ae5-4033-916f-a59d0e6137de", [2, 7, 9], named, "1789999982.074", 4 * 912),
        ("7d5daf26-7a90-4d15-ade7-495f0cf7f560", [4, 12, 16], named, "1789999992.444", 0),
        ("01a2ab1f-e98f-7303-96e1-0e5d889b495c", [4, 8, 11], named, "1798167325.072", 4 * 812),
    ] {
        let (info, metrics) = (rig.info(id), rig.document(id, RunMetrics::DOCUMENT));
        assert_eq!((rig.turns(id), info.title.as_deref()), (turns.into(), Some(title)), "{id}");
        assert_eq!(info.created.unwrap().to_string(), created, "{id}");
        let counts = ["turn_count", "total_tool_calls", "total_input_tokens"]
            .map(|name| metrics[name].clone());
        assert_eq!(counts, [3, 1, input_tokens], "{id}");
    }
    assert_eq!(rig.info("session-bakery-1").last_active.to_string(), "1798167324.983571262");
    assert_eq!(
        rig.info("63da093a-4ae5-4033-916f-a59d0e6137de").last_active.to_string(),
        "1789999990.37"
    );
    assert_eq!(rig.info("reviewer").last_active.to_string(), "1790000000.123456");

    let transcript = rig.session("03c71996-868d-4df5-8380-140fae854dbd").read().wait().unwrap();
    let events = transcript.records.events::<TranscriptEvent>().unwrap();
    assert!(!events.iter().any(|event| matches!(event, TranscriptEvent::Other(_))));
}
