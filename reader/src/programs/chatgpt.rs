//! ChatGPT's download: each chat is a tree of nodes, whose `current_node` ends the live conversation.

use std::collections::HashMap;

use logkeel_core::{Json, wire};

use super::Program;
use crate::entry::Role;
use crate::facts::time_of;
use crate::json::{Object, Value};
use crate::restated::Messages;
use crate::transcript::Transcript;
use crate::tree::{Tree, parents_first};

/// The private characters around a reference that ChatGPT's own page replaces, such as a citation.
const REFERENCE: (char, char) = ('\u{e200}', '\u{e201}');
const BETWEEN_FIELDS: char = '\u{e202}';

#[derive(Default)]
pub(super) struct ChatGpt {
    messages: Messages,
    tree: Tree,
    current_node: String,
}

impl Program for ChatGpt {
    fn recognises(line: &Object<'_>) -> bool {
        line.has(&["current_node", "create_time"])
            || (line.has(&["id", "parent"]) && line.get("message").get("author").is_object())
    }

    fn revises() -> bool {
        true
    }

    fn stands_alone(&self, _: &Object<'_>) -> bool {
        false
    }

    fn document_names() -> &'static [&'static str] {
        &["mapping", "create_time"]
    }

    fn split(document: &Object<'_>) -> Option<Vec<String>> {
        let mapping = Some(document.get("mapping"))
            .filter(|one| one.is_object() && document.has(&["create_time"]))?;
        let nodes: Vec<_> = wire::members(mapping.0).collect();
        let numbers: HashMap<_, _> =
            nodes.iter().enumerate().map(|(number, node)| (node.name, number)).collect();
        let parent_of =
            |node: &wire::Member<'_>| numbers.get(Value(node.value).get("parent").0).copied();
        let order = parents_first(&nodes.iter().map(parent_of).collect::<Vec<_>>());
        let header = wire::with(document.value.0, "mapping", None);
        Some(
            [header]
                .into_iter()
                .chain(order.into_iter().map(|number| nodes[number].value.into()))
                .collect(),
        )
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        if line.has(&["create_time"]) {
            transcript.set_time(line.get("create_time"));
            let facts = &mut transcript.facts;
            facts.note_identity(line.first(&["id", "conversation_id"]), Value::NULL);
            time_of(line.get("update_time")).inspect(|&time| facts.note_time(time));
            facts.name = line.get("title").text();
            self.current_node = line.word("current_node").into();
            return true;
        }
        self.tree.add(line.word("id"), line.word("parent"), transcript);
        self.messages.read(line.word("id"), transcript, |transcript| read_node(line, transcript));
        line.has(&["id"])
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        self.tree.keep_path(&self.current_node, transcript);
    }
}

fn read_node(node: &Object<'_>, transcript: &mut Transcript) {
    let message = node.get("message").object();
    let (content, metadata) = (message.get("content").object(), message.get("metadata").object());
    transcript.set_time(message.get("create_time"));
    if metadata.get("is_visually_hidden_from_conversation").is_true() {
        return;
    }
    transcript.entry.model = metadata.get("model_slug").text();
    let parts = content.get("parts");
    let text = parts
        .elements()
        .find(|part| part.is_string())
        .unwrap_or(content.first(&["text", "result"]));
    let role = match (message.get("author").get("role").word(), message.word("recipient")) {
        ("user", _) => Role::User,
        ("assistant", "all" | "") => Role::Assistant,
        ("assistant", tool) => return transcript.call(node.get("id"), tool, text),
        ("tool", _) => {
            let pages = parts
                .elements()
                .chain([content.first(&["text", "result"])])
                .filter_map(Value::text);
            let output = without_references(&pages.collect::<Vec<_>>().join("\n"));
            transcript.result_text(
                node.get("parent"),
                output,
                content.word("content_type") == "system_error",
            );
            return parts.objects().for_each(|part| read_image(&part, transcript));
        }
        _ => Role::System,
    };
    if role == Role::User && content.word("content_type") != "user_editable_context" {
        transcript.start_turn();
    }
    content
        .get("thoughts")
        .elements()
        .for_each(|thought| transcript.thinking(thought.get("content")));
    for part in parts.objects().chain([content]) {
        let text = if part.value.is_string() { part.value } else { part.get("text") };
        transcript.say(role, &without_references(&text.text().unwrap_or_default()));
        read_image(&part, transcript);
    }
    for file in metadata.get("attachments").elements() {
        transcript.note("File", file.get("name"));
    }
}

fn read_image(part: &Object<'_>, transcript: &mut Transcript) {
    if part.word("content_type") == "image_asset_pointer" {
        transcript.image(Value::NULL, part.get("asset_pointer"));
    }
}

/// Leaves out citations and the like, and keeps the words of a reference that stands for some.
fn without_references(text: &str) -> String {
    let mut pieces = text.split(REFERENCE.0);
    let mut kept = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (reference, rest) = piece.split_once(REFERENCE.1).unwrap_or(("", piece));
        kept.extend([&*words_of(reference).unwrap_or_default(), rest]);
    }
    kept.retain(|c| !('\u{e200}'..='\u{e206}').contains(&c));
    // Older citations are written as 【12†source】.
    let without_citation = |piece: &str| match piece.rsplit_once('【') {
        Some((before, citation)) if citation.contains('†') && citation.ends_with('】') => {
            before.len()
        }
        _ => piece.len(),
    };
    kept.split_inclusive('】').map(|piece| &piece[..without_citation(piece)]).collect()
}

/// The name of a place or a product, or the label of a link.
fn words_of(reference: &str) -> Option<String> {
    let mut fields = reference.split(BETWEEN_FIELDS);
    match (fields.next()?, fields.next()?) {
        (kind, json) if kind.ends_with("entity") => {
            Value(Json::from_raw(json).ok()?.raw()).elements().nth(1)?.text()
        }
        ("url" | "link_title" | "video", label) => Some(label.into()),
        _ => None,
    }
}
