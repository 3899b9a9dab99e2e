//! `export`, `import` of what it writes, `search`, and tails by turns.

use serde_json::json;

use crate::rig::{Rig, objects};

#[test]
fn an_export_goes_through_a_file_or_a_pipe() {
    let rig = Rig::new();
    rig.feed("append chat", "{\"n\":1.0}\n").ok();
    rig.feed("append other", "2\n").ok();
    rig.run("export -o all.jsonl").ok();
    rig.run("export -o all.jsonl").says(1, "exists");
    let imported = objects(&rig.run("--store copy import all.jsonl").ok());
    assert_eq!((&imported[0]["id"], &imported[1]["outcome"]), (&json!("chat"), &json!("created")));

    rig.feed("append chat", "3\n").ok();
    let cursor = imported[0]["cursor"].as_str().unwrap();
    let delta = rig.run(&format!("export chat --after {cursor}")).ok();
    rig.feed("--store copy import -", &delta[..delta.len() - 120]).says(1, "[InvalidArchive]");
    for spoilt in
        [&delta.replacen("logkeel", "logkeal", 1), delta.split_once('\n').unwrap().1, &delta[..9]]
    {
        rig.write("spoilt.jsonl", spoilt);
        rig.run("--store copy import spoilt.jsonl").says(1, "[InvalidArchive]");
    }
    assert_eq!(objects(&rig.feed("--store copy import -", &delta).ok())[0]["added"], 1);
    assert_eq!(rig.run("--store copy export").ok(), rig.run("export").ok());

    rig.feed("append chat", "4\n").ok();
    rig.feed("--store copy append chat", "5\n").ok();
    let whole = rig.run("export chat").ok();
    rig.feed("--store copy import -", &whole).says(1, "[Diverged]");
    rig.feed("--store copy import - --id theirs", &whole).ok();
    rig.feed("--store copy import - --replace", &whole).ok();
    for id in ["theirs", "chat"] {
        assert_eq!(rig.run(&format!("--store copy read {id}")).ok(), rig.run("read chat").ok());
    }
    rig.run("export nobody -o none.jsonl").says(1, "[NotFound]");
    assert!(!rig.path("none.jsonl").exists());
    rig.run("--store typo export").says(1, "typo");
    rig.run("export --after 1").says(2, "one session");
}

#[test]
fn search_prints_each_hit() {
    let rig = Rig::new();
    rig.feed("append a --ts 1", "{\"text\":\"Sourdough\"}\n\"rye\"\n").ok();
    rig.feed("append b --ts 2", "0\n[\"more SOUR\\u001b\"]\n").ok();
    let found = |args| -> Vec<_> {
        let hits = objects(&rig.run(args).ok()).into_iter();
        hits.map(|hit| json!([hit["session"], hit["seq"], hit["snippet"]])).collect()
    };
    let all = [json!(["b", 2, "more SOUR\u{1b}"]), json!(["a", 1, "Sourdough"])];
    assert_eq!(found("search sour"), all);
    assert_eq!(found("search sour --limit 1"), all[..1]);
    assert_eq!(found("search sour --id a"), all[1..]);
    assert!(found("search text").is_empty() && found("search sour --tag x").is_empty());
}

#[test]
fn a_tail_by_turns_says_when_one_does_not_fit() {
    let rig = Rig::new();
    rig.feed("append chat --turn", "1\n2\n3\n").ok();
    rig.feed("append chat --turn", "4\n5\n").ok();
    for source in ["chat", "--file store/sessions/chat/events.jsonl"] {
        assert_eq!(rig.run(&format!("tail {source} --turns 1 --events")).ok(), "4\n5\n");
        let cut = rig.run(&format!("tail {source} --turns 2 --bytes 200 --events"));
        assert_eq!(cut.says(0, "doesn't fit"), "4\n5\n");
    }
}

#[test]
fn a_piped_record_says_that_it_starts_a_turn() {
    let rig = Rig::new();
    rig.feed("append chat --turn", "1\n2\n").ok();
    rig.feed("append chat --turn", "3\n").ok();
    for command in ["read", "tail"] {
        for source in ["chat", "--file store/sessions/chat/events.jsonl"] {
            let output = rig.run(&format!("{command} {source}")).ok();
            let ends: Vec<_> =
                output.lines().filter_map(|line| line.split("\"event\":").nth(1)).collect();
            assert_eq!(
                ends,
                [r#"1,"turn":true}"#, "2}", r#"3,"turn":true}"#],
                "{command} {source}"
            );
        }
    }
}
