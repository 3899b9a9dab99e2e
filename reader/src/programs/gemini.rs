//! Gemini CLI: a header, and then messages and changes. Before version 0.40, a chat was one document.

use logkeel_core::wire;

use super::Program;
use crate::chat::header_and_messages;
use crate::entry::{Item, Role};
use crate::facts::{Usage, time_of};
use crate::json::{Object, Value};
use crate::restated::Messages;
use crate::transcript::Transcript;

/// Elements that the program sends in the user's role.
const CONTEXT: [&str; 3] = ["session_context", "hook_context", "state_snapshot"];
/// How the rest of a message starts, if the program wrote that.
const ADDITIONS: [&str; 2] = ["--- Content from referenced files ---", "System: Please continue."];

#[derive(Default)]
pub(super) struct Gemini(Messages);

impl Program for Gemini {
    fn recognises(line: &Object<'_>) -> bool {
        line.has(&["sessionId", "projectHash"])
            || line.has(&["$rewindTo"])
            || line.get("$set").get("lastUpdated").is_string()
            || (line.kind() == "gemini" && line.has(&["id", "timestamp"]))
    }

    fn revises() -> bool {
        true
    }

    fn stands_alone(&self, _: &Object<'_>) -> bool {
        false
    }

    fn document_names() -> &'static [&'static str] {
        &["sessionId", "projectHash", "messages"]
    }

    fn split(document: &Object<'_>) -> Option<Vec<String>> {
        document.has(&["sessionId", "projectHash"]).then_some(())?;
        header_and_messages(document, "messages", |message| message.get("id"))
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        if line.has(&["$rewindTo"]) {
            let first = self.0.position_of(line.word("$rewindTo")).unwrap_or(0);
            transcript.take_back(first..transcript.position());
        } else if line.has(&["$set"]) {
            let changes = line.get("$set").object();
            read_header(&changes, transcript);
            // This restates the model's context, in which earlier messages may be shortened or left out.
            for message in changes.get("messages").objects() {
                if self.0.position_of(message.word("id")).is_none() {
                    self.read_message(&message, transcript);
                }
            }
        } else if line.has(&["sessionId"]) {
            read_header(line, transcript);
            self.0.list(line.get("messages"));
        } else if line.has(&["id"]) {
            self.read_message(line, transcript);
        } else {
            return false;
        }
        true
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        self.0.keep_listed(transcript);
    }
}

fn read_header(header: &Object<'_>, transcript: &mut Transcript) {
    transcript.set_time(header.first(&["startTime", "lastUpdated"]));
    let facts = &mut transcript.facts;
    time_of(header.get("lastUpdated")).inspect(|&time| facts.note_time(time));
    facts.note_identity(header.get("sessionId"), Value::NULL);
    facts.name = header.get("summary").text().or(facts.name.take());
    if header.word("kind") == "subagent" {
        facts.parent = Some(String::new());
    }
}

impl Gemini {
    fn read_message(&mut self, message: &Object<'_>, transcript: &mut Transcript) {
        self.0.read(message.word("id"), transcript, |transcript| match message.kind() {
            // If the prompt named files, `content` has their text too.
            "user" => read_prompt(message.first(&["displayContent", "content"]), transcript),
            "gemini" => read_answer(message, transcript),
            kind => {
                let label = if kind == "error" { "Error" } else { "Note" };
                parts(message.get("content"))
                    .for_each(|part| transcript.note(label, text_of(&part)));
            }
        });
    }
}

/// Content is a string, a part, or a list of either.
fn parts(content: Value<'_>) -> impl Iterator<Item = Object<'_>> {
    content.objects().chain((content.is_string() || content.is_object()).then(|| content.object()))
}

fn text_of<'a>(part: &Object<'a>) -> Value<'a> {
    if part.value.is_string() { part.value } else { part.get("text") }
}

fn read_prompt(content: Value<'_>, transcript: &mut Transcript) {
    let text: String = parts(content).filter_map(|part| wire::string(text_of(&part).0)).collect();
    let end = ADDITIONS.iter().find_map(|start| text.find(start));
    let (text, added) = text.split_at(end.unwrap_or(text.len()));
    let typed = transcript.take_context(text, &CONTEXT).trim_end();
    if !typed.is_empty() {
        transcript.start_turn();
    }
    transcript.say(Role::User, typed);
    transcript.say(Role::System, added);
    parts(content).for_each(|part| read_inline_data(&part, transcript));
}

fn read_inline_data(part: &Object<'_>, transcript: &mut Transcript) {
    let data = part.get("inlineData").object();
    match data.word("mimeType") {
        "" => {}
        kind if kind.starts_with("image/") => {
            transcript.image(data.get("mimeType"), data.get("data"));
        }
        _ => transcript.note("File", data.get("mimeType")),
    }
}

fn read_answer(message: &Object<'_>, transcript: &mut Transcript) {
    transcript.entry.model = message.get("model").text();
    for thought in message.get("thoughts").objects() {
        let lines: Vec<_> =
            ["subject", "description"].iter().filter_map(|name| thought.get(name).text()).collect();
        transcript.push(Item::Thinking { text: lines.join("\n") });
    }
    for part in parts(message.get("content")).filter(|part| !part.get("thought").is_true()) {
        transcript.text(Role::Assistant, text_of(&part));
        read_inline_data(&part, transcript);
    }
    for call in message.get("toolCalls").objects() {
        let (id, is_error) = (call.get("id"), call.word("status") == "error");
        transcript.call(id, call.word("name"), call.get("args"));
        // The list may hold the results of calls that ran beside this one.
        let responses: Vec<_> =
            parts(call.get("result")).map(|part| part.get("functionResponse")).collect();
        let own = responses
            .iter()
            .find(|one| one.get("id") == id)
            .or(responses.iter().find(|one| one.is_object()));
        if let Some(response) = own.map(|one| one.get("response").object()) {
            let output =
                Some(response.first(&["output", "error"])).filter(|output| !output.is_null());
            transcript.result(id, output.unwrap_or(response.value), is_error);
        }
    }
    let tokens = message.get("tokens").object();
    if tokens.value.is_object() {
        let [input, output] = [["input", "tool"], ["output", "thoughts"]]
            .map(|names| names.map(|name| tokens.get(name)));
        transcript.add_usage(Usage::of(&input, tokens.get("cached"), &output));
    }
}
