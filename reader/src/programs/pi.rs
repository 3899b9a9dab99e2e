//! pi: a header, and then a tree of entries, whose last one ends the live conversation.

use logkeel_core::Timestamp;

use super::Program;
use crate::entry::Role;
use crate::facts::Usage;
use crate::json::{Object, Value};
use crate::transcript::Transcript;
use crate::tree::Tree;

#[derive(Default)]
pub(super) struct Pi {
    tree: Tree,
    /// When a fork was made. The entries that it copied keep their earlier times.
    forked_at: Option<Timestamp>,
}

impl Program for Pi {
    fn recognises(line: &Object<'_>) -> bool {
        match line.kind() {
            "session" => line.has(&["id", "timestamp"]),
            "message" if line.has(&["timestamp"]) => {
                line.get("message").get("timestamp").count() > 0 || line.has(&["id", "parentId"])
            }
            "model_change" | "thinking_level_change" | "session_info" | "compaction" => {
                line.has(&["id", "parentId", "timestamp"])
            }
            _ => false,
        }
    }

    fn revises() -> bool {
        true
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let message = line.get("message").object();
        if line.has(&["parentId"]) {
            self.tree.add(line.word("id"), line.word("parentId"), transcript);
        }
        match line.kind() {
            "" => return false,
            "session" => {
                transcript.facts.note_identity(line.get("id"), line.get("cwd"));
                self.forked_at = transcript
                    .entry
                    .time
                    .filter(|_| !line.first(&["parentSession", "branchedFrom"]).is_null());
            }
            "message" => read_message(&message, transcript),
            "session_info" => transcript.facts.name = line.get("name").text(),
            "model_change" => transcript.note("Model", line.get("modelId")),
            "compaction" => {
                transcript.compaction();
                transcript.text(Role::System, line.get("summary"));
            }
            "branch_summary" => {
                transcript.note("Branched", Value::NULL);
                transcript.text(Role::System, line.get("summary"));
            }
            "custom_message" => transcript.content(Role::System, line.get("content")),
            _ => {}
        }
        // Besides an answer, a tool's result, a summary and a `usage` entry may each have called a model.
        let usage =
            [message.get("usage"), line.get("usage")].into_iter().find(|usage| usage.is_object());
        let is_copied = transcript.entry.time.is_some_and(|time| Some(time) < self.forked_at);
        if let Some(usage) = usage.filter(|_| !is_copied).map(Value::object) {
            let input = ["input", "cacheRead", "cacheWrite"].map(|name| usage.get(name));
            transcript.add_usage(Usage::of(&input, usage.get("cacheRead"), &[usage.get("output")]));
        }
        true
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        self.tree.keep_path("", transcript);
    }
}

fn read_message(message: &Object<'_>, transcript: &mut Transcript) {
    match message.word("role") {
        "bashExecution" => {
            transcript.call(Value::NULL, "bash", message.get("command"));
            transcript.result(
                Value::NULL,
                message.get("output"),
                message.get("exitCode").count() > 0,
            );
        }
        "branchSummary" | "compactionSummary" => {
            transcript.text(Role::System, message.get("summary"));
        }
        "user" => {
            transcript.start_turn();
            let content = message.get("content");
            read_prompt(content, transcript);
            for block in content.objects() {
                match block.kind() {
                    "text" => read_prompt(block.get("text"), transcript),
                    _ => transcript.block(Role::User, &block),
                }
            }
        }
        _ => drop(transcript.message(message)),
    }
}

/// The program puts a skill that was invoked, and the files that were named, before what was typed.
fn read_prompt(text: Value<'_>, transcript: &mut Transcript) {
    let text = text.text().unwrap_or_default();
    let skill = text.strip_prefix("<skill name=\"").and_then(|rest| rest.split_once('"'));
    let typed = transcript.take_context(&text, &["skill", "file"]);
    match skill {
        Some((name, _)) => transcript.say(Role::User, format!("/skill:{name} {typed}").trim_end()),
        None => transcript.say(Role::User, typed),
    }
}
