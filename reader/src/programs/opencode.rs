//! opencode: `opencode export` prints a session as one document, with messages made of parts.

use super::Program;
use crate::chat::header_and_messages;
use crate::entry::Role;
use crate::facts::{Usage, time_of};
use crate::json::{Object, Value};
use crate::restated::Messages;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Opencode {
    messages: Messages,
    /// The ID of the first message that is undone.
    reverted_from: String,
}

fn is_header(line: &Object<'_>) -> bool {
    line.has(&["info", "messages"]) && line.get("info").object().has(&["id", "time"])
}

impl Program for Opencode {
    fn recognises(line: &Object<'_>) -> bool {
        is_header(line)
            || (line.has(&["parts"]) && line.get("info").object().has(&["id", "role", "time"]))
    }

    fn revises() -> bool {
        true
    }

    fn stands_alone(&self, _: &Object<'_>) -> bool {
        false
    }

    fn document_names() -> &'static [&'static str] {
        &["info", "directory", "time"]
    }

    fn split(document: &Object<'_>) -> Option<Vec<String>> {
        is_header(document).then_some(())?;
        header_and_messages(document, "messages", |message| message.get("info").get("id"))
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let info = line.get("info").object();
        transcript.set_time(info.get("time").get("created"));
        if is_header(line) {
            let facts = &mut transcript.facts;
            facts.note_identity(info.get("id"), info.get("directory"));
            time_of(info.get("time").get("updated")).inspect(|&time| facts.note_time(time));
            // Until the model has named a session, its title is only its time.
            facts.name =
                info.get("title").text().filter(|title| !title.starts_with("New session - "));
            facts.parent = info.get("parentID").text();
            self.messages.list(line.get("messages"));
            self.reverted_from = info.get("revert").get("messageID").word().into();
        } else {
            self.messages.read(info.word("id"), transcript, |transcript| {
                read_message(&info, line.get("parts"), transcript);
            });
        }
        info.value.is_object()
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        self.messages.keep_listed(transcript);
        if let Some(first) = self.messages.position_of(&self.reverted_from) {
            transcript.take_back(first..transcript.position());
        }
    }
}

fn read_message(info: &Object<'_>, parts: Value<'_>, transcript: &mut Transcript) {
    let role = if info.word("role") == "user" { Role::User } else { Role::Assistant };
    transcript.entry.model = info.get("modelID").text();
    for part in parts.objects() {
        match part.kind() {
            "text" if part.get("synthetic").is_true() => {
                transcript.text(Role::System, part.get("text"));
            }
            "text" if role == Role::User => {
                transcript.start_turn();
                transcript.text(role, part.get("text"));
            }
            "text" => transcript.text(role, part.get("text")),
            "reasoning" => transcript.thinking(part.get("text")),
            "file" if part.word("mime").starts_with("image/") => {
                transcript.image(Value::NULL, part.get("url"));
            }
            "file" => transcript.note("File", part.get("filename")),
            "compaction" => transcript.compaction(),
            "tool" => {
                let (id, state) = (part.get("callID"), part.get("state").object());
                transcript.call(id, part.word("tool"), state.get("input"));
                if let status @ ("completed" | "error") = state.word("status") {
                    transcript.result(id, state.first(&["output", "error"]), status == "error");
                }
            }
            _ => {}
        }
    }
    match info.get("error").get("name").word() {
        "" => {}
        "MessageAbortedError" => transcript.note("Interrupted", Value::NULL),
        _ => transcript.note("Error", info.get("error").get("data").get("message")),
    }
    let tokens = info.get("tokens").object();
    if tokens.value.is_object() {
        let [read, written] = ["read", "write"].map(|name| tokens.get("cache").get(name));
        let usage =
            |output: &[Value<'_>]| Usage::of(&[tokens.get("input"), read, written], read, output);
        let [output, reasoning, total] =
            ["output", "reasoning", "total"].map(|name| tokens.get(name));
        // In older versions the output includes the reasoning, which the total shows.
        let alone = usage(&[output]);
        let is_whole = alone.input.checked_add(alone.output) == Some(total.count());
        transcript.add_usage(if is_whole { alone } else { usage(&[output, reasoning]) });
    }
}
