//! What `search` looks in, and its options.

use serde_json::json;

use crate::rig::{Rig, objects};

/// Each hit's `seq`, or 0 if it is in no record.
#[track_caller]
fn found(rig: &Rig, args: &[&str]) -> Vec<u64> {
    let hits = objects(&rig.run_with(&[&["search"], args].concat()).ok());
    hits.iter().map(|hit| hit["seq"].as_u64().unwrap_or(0)).collect()
}

fn with_messages(texts: &[&str]) -> Rig {
    let rig = Rig::new();
    let lines = texts.iter().enumerate().map(|(day, text)| {
        let timestamp = format!("2026-03-{}T12:00:00Z", day + 10);
        json!({ "type": "user_message", "text": text, "timestamp": timestamp }).to_string() + "\n"
    });
    rig.feed("append chat", &lines.collect::<String>()).ok();
    rig
}

#[test]
fn a_pipe_looks_in_every_string_unless_it_asks_for_the_conversation() {
    let rig = Rig::new();
    rig.import_logs("search-noise");
    assert_eq!(found(&rig, &["kiwi"]).len(), 5);
    assert_eq!(found(&rig, &["kiwi", "--raw"]).len(), 5);
    assert_eq!(found(&rig, &["kiwi", "--conversation"]).len(), 1);
}

#[test]
fn an_unknown_event_is_searched_whole_and_what_was_said_twice_is_two_hits() {
    let rig = with_messages(&["Again", "Again"]);
    rig.feed("append chat", r#"{"sensor":{"note":"hot again"}}"#).ok();
    assert_eq!(found(&rig, &["again", "--conversation"]), [1, 2, 3]);
}

#[test]
fn words_match_in_any_order_and_a_phrase_or_a_pattern_as_it_is() {
    let rig = with_messages(&["Rye and spelt", "Spelt, then rye", "Only rye", "Line\n\"two\" É"]);
    for mode in ["--raw", "--conversation"] {
        assert_eq!(found(&rig, &[mode, "rye", "spelt"]), [1, 2]);
        assert_eq!(found(&rig, &[mode, "rye and"]), [1]);
        assert_eq!(found(&rig, &[mode, "\"two\" é"]), [4]);
        assert_eq!(found(&rig, &[mode, "--regex", "^(only|spelt)\\b.*rye$"]), [2, 3]);
        assert_eq!(found(&rig, &[mode, "r.e"]), [0; 0]);
    }
    rig.run("search --regex (").says(1, "unclosed group");
}

#[test]
fn dates_are_those_of_the_messages() {
    let rig = with_messages(&["rye"; 4]);
    let within = ["rye", "--conversation", "--since", "2026-03-11", "--until", "2026-03-12"];
    assert_eq!(found(&rig, &within), [2, 3]);
}

#[cfg(unix)]
#[test]
fn a_project_is_a_folder_and_all_below_it() {
    let rig = Rig::new();
    rig.import_logs("search-twice");
    for (folder, count) in [("/home/demo/bakery/", 1), ("/home/demo", 1), ("/home/demo/bake", 0)] {
        let hits = found(&rig, &["quince", "--conversation", "--project", folder]);
        assert_eq!(hits.len(), count, "{folder}");
    }
}
