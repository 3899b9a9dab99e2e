//! Codex: each line wraps an item of the model's context, or an event for its user interface. A message is often
//! both, and is read from the item.

mod base;
mod prompts;
mod usage;

use logkeel_core::Json;

pub use self::base::Base;
use self::prompts::Prompts;
use self::usage::Totals;
use super::Program;
use crate::entry::{Item, Role};
use crate::json::{Object, Value};
use crate::markup::trailing;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Codex {
    prompts: Prompts,
    totals: Totals,
    model: Option<String>,
    /// The ordinal that follows the last line read.
    next_ordinal: u64,
}

impl Program for Codex {
    fn recognises(line: &Object<'_>) -> bool {
        match line.kind() {
            "session_meta" | "response_item" | "event_msg" | "turn_context" | "compacted" => {
                line.has(&["payload"])
            }
            // The earliest rollouts had no envelope.
            "" => {
                line.has(&["id", "timestamp", "instructions"])
                    || line.word("record_type") == "state"
            }
            _ => false,
        }
    }

    fn revises() -> bool {
        true
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let payload = line.get("payload").object();
        self.totals.note_line(transcript.entry.time);
        match line.kind() {
            "session_meta" => self.read_header(&payload, transcript),
            "response_item" => self.read_item(&payload, transcript),
            "event_msg" => self.read_event(&payload, transcript),
            "turn_context" => self.model = payload.get("model").text(),
            "compacted" => transcript.compaction(),
            "" if line.has(&["id"]) => self.read_header(line, transcript),
            "" => return line.has(&["record_type"]),
            _ if line.has(&["payload"]) => {}
            _ => self.read_item(line, transcript),
        }
        self.next_ordinal = line.get("ordinal").count().saturating_add(1);
        true
    }
}

impl Codex {
    fn read_header(&mut self, header: &Object<'_>, transcript: &mut Transcript) {
        let base = Base::in_header(header);
        if let Some(base) = base.as_ref().filter(|base| base.end_ordinal > self.next_ordinal) {
            transcript.push(Item::Note {
                label: "The start is missing. It is in the rollout",
                detail: base.rollout.clone(),
            });
        }
        // An older fork goes on with a copy of its parent's lines, and so of its header.
        if transcript.facts.id.is_none() {
            transcript.facts.note_identity(header.get("id"), header.get("cwd"));
            let spawn = header.get("source").get("subagent").get("thread_spawn");
            transcript.facts.parent = spawn.get("parent_thread_id").text();
            self.totals.begin(header.get("forked_from_id").is_string(), base.is_some());
        }
    }

    fn read_item(&mut self, item: &Object<'_>, transcript: &mut Transcript) {
        match (item.kind(), item.word("role")) {
            ("message", "user") => {
                return self.prompts.read_message(item.get("content"), transcript);
            }
            ("message", "assistant") | (_, "") => {}
            _ => return transcript.content(Role::System, item.get("content")),
        }
        self.prompts.note_answer(transcript);
        self.totals.note_answer();
        transcript.entry.model.clone_from(&self.model);
        match item.kind() {
            "agent_message" => transcript.content(Role::System, item.get("content")),
            "function_call_output" | "custom_tool_call_output" => read_output(item, transcript),
            _ => drop(transcript.response_item(item)),
        }
        // An answer may end with a list of the memories that it used, which is for the program.
        if let Some(Item::Text { text, .. }) = transcript.entry.items.last_mut()
            && let Some((answer, _)) = trailing(text, "oai-mem-citation")
        {
            text.truncate(answer.len());
        }
    }

    fn read_event(&mut self, event: &Object<'_>, transcript: &mut Transcript) {
        match event.kind() {
            "user_message" => self
                .prompts
                .read_typed(&event.get("message").text().unwrap_or_default(), transcript),
            "item_completed" if event.get("item").get("type").word() == "UserMessage" => {
                let blocks = event.get("item").get("content").elements();
                self.prompts.read_typed(
                    &blocks.filter_map(|block| block.get("text").text()).collect::<String>(),
                    transcript,
                );
            }
            "thread_rolled_back" => {
                self.prompts.roll_back(event.get("num_turns").count(), transcript);
            }
            "token_count" => self.totals.read(&event.get("info").object(), transcript),
            "turn_aborted" => transcript.note("Interrupted", Value::NULL),
            "error" => transcript.note("Error", event.get("message")),
            _ => {}
        }
    }
}

/// A result may be JSON in a string: the shell's output with its exit code, or the blocks of an MCP tool.
fn read_output(item: &Object<'_>, transcript: &mut Transcript) {
    let (id, output) = (item.get("call_id"), item.get("output"));
    let is_wrapped = [r#"{\"output\":"#, r#"[{\"type\":\"text\""#, r#"[{\"text\":"#]
        .iter()
        .any(|start| output.word().starts_with(start));
    let wrapped = is_wrapped.then(|| Json::from_raw(&output.text()?).ok()).flatten();
    match wrapped.as_ref().map(|json| Value(json.raw())) {
        Some(blocks) if blocks.is_array() => transcript.output(id, blocks, false),
        Some(shell) => transcript.output(
            id,
            shell.get("output"),
            shell.get("metadata").get("exit_code").count() > 0,
        ),
        None if output.is_object() && !output.get("content").is_null() => {
            transcript.output(id, output.get("content"), output.get("success").0 == "false");
        }
        None => transcript.output(id, output, states_failure(output.word())),
    }
}

/// Whether the lines before a command's output, as JSON spells them, give an exit code that is not 0.
fn states_failure(output: &str) -> bool {
    const MOST_HEADER_LINES: usize = 4;
    let mut header =
        output.split("\\n").take(MOST_HEADER_LINES).take_while(|line| *line != "Output:");
    header.any(|line| {
        let code = ["Exit code: ", "Process exited with code "]
            .iter()
            .find_map(|start| line.strip_prefix(start));
        code.is_some_and(|code| code != "0")
    })
}
