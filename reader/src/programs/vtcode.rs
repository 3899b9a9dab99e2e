//! vtcode: each line wraps an event of a thread, a turn or an item.

use std::collections::HashSet;

use super::Program;
use crate::entry::{Item, Role};
use crate::facts::Usage;
use crate::json::Object;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Vtcode {
    /// The calls that were shown when they started. Their ends may lack the arguments.
    started: HashSet<String>,
}

impl Program for Vtcode {
    fn recognises(line: &Object<'_>) -> bool {
        line.has(&["schema_version", "event"]) && line.kind().is_empty()
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let event = line.get("event").object();
        let (item, context) = (event.get("item").object(), event.get("context"));
        for time in [
            item.get("context").get("timestamp"),
            context.get("timestamp"),
            event.get("completed_at"),
        ] {
            transcript.set_time(time);
        }
        match event.kind() {
            "turn.started" => {
                transcript.start_turn();
                transcript.text(Role::User, context.get("goal"));
            }
            "interjected" => transcript.text(Role::User, event.get("text")),
            "turn.completed" => {
                let count = |name| event.get("usage").get(name);
                let (input, output) = (count("input_tokens"), count("output_tokens"));
                transcript.add_usage(Usage::of(&[input], count("cached_input_tokens"), &[output]));
            }
            "thread.compact_boundary" => transcript.compaction(),
            "item.started" if item.kind() == "tool_invocation" && item.has(&["arguments"]) => {
                self.started.insert(item.word("id").into());
                read_item(&item, transcript);
            }
            "item.completed" if self.started.remove(item.word("id")) => {}
            "item.completed" => read_item(&item, transcript),
            _ if event.has(&["message"]) => transcript.note("Error", event.get("message")),
            _ => {}
        }
        line.has(&["event"])
    }
}

fn read_item(item: &Object<'_>, transcript: &mut Transcript) {
    let (id, has_failed) = (item.get("id"), item.word("status") == "failed");
    match item.kind() {
        "agent_message" | "plan" => transcript.text(Role::Assistant, item.get("text")),
        "reasoning" => transcript.thinking(item.get("text")),
        "tool_invocation" => transcript.call(id, item.word("tool_name"), item.get("arguments")),
        "tool_output" => transcript.output(item.get("call_id"), item.get("output"), has_failed),
        "command_execution" => {
            transcript.call(id, "shell", item.get("command"));
            transcript.output(id, item.get("aggregated_output"), has_failed);
        }
        "error" => transcript.note("Error", item.get("message")),
        "file_change" => {
            for path in item.get("changes").objects().filter_map(|change| change.get("path").text())
            {
                transcript.push(Item::Note { label: "Changed", detail: path });
            }
        }
        kind @ ("mcp_tool_call" | "web_search") => transcript.call(id, kind, item.value),
        _ => {}
    }
}
