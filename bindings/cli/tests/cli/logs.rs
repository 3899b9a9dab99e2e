//! Other programs' logs, which the app's tests read too.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::rig::{LOGS, Rig, objects};

/// `tests/logs/README.md` explains the members.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    files: Vec<String>,
    session: String,
    title: Option<String>,
    prompts: Option<Vec<String>>,
    once: Vec<String>,
    twice: Vec<String>,
    results: Vec<String>,
    never: Vec<String>,
    usage: BTreeMap<String, u64>,
    hits: BTreeMap<String, usize>,
}

impl Case {
    fn is_shown_by(&self, shown: &str) {
        let context = format!("{:?}:\n{shown}", self.files);
        for (texts, times) in [(&self.never, 0), (&self.once, 1), (&self.twice, 2)] {
            for text in texts {
                assert_eq!(shown.matches(text).count(), times, "{text} in {context}");
            }
        }
        assert!(self.once.iter().map(|text| shown.find(text)).is_sorted(), "{context}");
        assert!(self.results.iter().all(|text| shown.contains(text)), "{context}");
        if let Some(prompts) = &self.prompts {
            assert_eq!(&prompts_in(shown), prompts, "{context}");
        }
    }
}

/// The lines under "You" that are not indented, as notes are.
fn prompts_in(shown: &str) -> Vec<&str> {
    let parts = shown
        .split("\n\n")
        .flat_map(|part| part.lines().skip_while(|line| !line.starts_with("You")).skip(1));
    parts.filter(|line| !line.starts_with(' ')).collect()
}

#[test]
fn each_log_reads_as_it_does_in_the_app() {
    let cases = std::fs::read(format!("{LOGS}/expected.json")).unwrap();
    for case in serde_json::from_slice::<Vec<Case>>(&cases).unwrap() {
        let rig = Rig::new();
        let imported: Vec<_> = case.files.iter().flat_map(|file| rig.import_logs(file)).collect();
        let mut ids = imported.iter().map(|session| session["id"].as_str().unwrap());
        let id = ids.find(|id| id.contains(&case.session)).unwrap();

        case.is_shown_by(&rig.run(&format!("read {id} --pretty")).says(0, ""));
        if imported[0]["records"] != 0 && imported.len() == 1 {
            let shown = rig.run(&format!("tail {id} -n 100 --pretty")).ok();
            case.is_shown_by(&shown);
        }
        if let [file] = &case.files[..]
            && file.contains(".jsonl")
            && !file.contains("history-base")
        {
            let path = format!("{LOGS}/{file}");
            case.is_shown_by(&rig.run_with(&["read", "--file", &path, "--pretty"]).ok());
        }

        let shown: Value = serde_json::from_str(&rig.run(&format!("show {id}")).ok()).unwrap();
        if let Some(title) = &case.title {
            assert_eq!(shown["title"], **title);
        }
        for (name, tokens) in &case.usage {
            let member = match &**name {
                "hit" | "miss" => format!("total_prompt_cache_{name}_tokens"),
                _ => format!("total_{name}_tokens"),
            };
            let metrics = &shown["documents"][0]["value"];
            assert_eq!(metrics[&member], *tokens, "{member} of {:?}: {shown}", case.files);
        }
        for (phrase, count) in &case.hits {
            let hits = rig.run_with(&["search", "--conversation", phrase]).ok();
            assert_eq!(hits.lines().count(), *count, "{phrase}: {hits}");
        }
    }
}

#[test]
fn a_subagent_names_its_parent_which_leads_to_it() {
    let (rig, parent) = (Rig::new(), "00000000-0000-4000-8000-000000000801");
    rig.import_logs("subagents");
    let mut parents: Vec<_> = objects(&rig.run("ls").ok())
        .iter()
        .map(|info| (info["id"].to_string(), info["parent"]["id"].as_str().map(String::from)))
        .collect();
    parents.sort();
    let parents: Vec<_> = parents.iter().map(|(_, parent)| parent.as_deref()).collect();
    assert_eq!(parents, [None, Some(parent), Some(parent)]);
    assert!(rig.run(&format!("read {parent} --pretty")).ok().contains("Subagent: agent-a1f0"));
}

#[test]
fn a_folder_gives_each_chat_once_and_nothing_new_the_next_time() {
    for (folder, chats) in [("gemini", 2), ("opencode", 1), ("chatgpt", 2), ("claude-ai", 2)] {
        let rig = Rig::new();
        for outcome in ["created", "unchanged"] {
            let sessions = rig.import_logs(folder);
            let outcomes: Vec<_> = sessions.iter().map(|session| &session["outcome"]).collect();
            assert_eq!(outcomes, vec![outcome; chats], "{folder}");
        }
    }
}
