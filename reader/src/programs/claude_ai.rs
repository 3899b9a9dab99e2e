//! Claude.ai's download: each chat is a list of messages, which in later downloads name their parents.

use super::Program;
use crate::chat::header_and_messages;
use crate::entry::Role;
use crate::facts::time_of;
use crate::json::{Object, Value};
use crate::restated::Messages;
use crate::transcript::Transcript;
use crate::tree::Tree;

#[derive(Default)]
pub(super) struct ClaudeAi {
    messages: Messages,
    tree: Tree,
    leaf: String,
}

impl Program for ClaudeAi {
    fn recognises(line: &Object<'_>) -> bool {
        line.has(&["uuid", "chat_messages"])
            || line.has(&["uuid", "sender", "created_at", "attachments"])
    }

    fn revises() -> bool {
        true
    }

    fn stands_alone(&self, _: &Object<'_>) -> bool {
        false
    }

    fn document_names() -> &'static [&'static str] {
        &["uuid", "chat_messages"]
    }

    fn split(document: &Object<'_>) -> Option<Vec<String>> {
        header_and_messages(document, "chat_messages", |message| message.get("uuid"))
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        transcript.set_time(line.get("created_at"));
        if line.has(&["chat_messages"]) {
            let facts = &mut transcript.facts;
            facts.note_identity(line.get("uuid"), Value::NULL);
            time_of(line.get("updated_at")).inspect(|&time| facts.note_time(time));
            facts.name = line.get("name").text();
            self.messages.list(line.get("chat_messages"));
            self.leaf = line.word("current_leaf_message_uuid").into();
            return true;
        }
        if line.get("parent_message_uuid").is_string() {
            self.tree.add(line.word("uuid"), line.word("parent_message_uuid"), transcript);
        }
        self.messages
            .read(line.word("uuid"), transcript, |transcript| read_message(line, transcript));
        line.has(&["sender"])
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        self.messages.keep_listed(transcript);
        self.tree.keep_path(&self.leaf, transcript);
    }
}

fn read_message(message: &Object<'_>, transcript: &mut Transcript) {
    let role = if message.word("sender") == "human" { Role::User } else { Role::Assistant };
    if role == Role::User {
        transcript.start_turn();
    }
    // `text` repeats the blocks, or stands alone in an old chat.
    let blocks = Some(message.get("content")).filter(|blocks| blocks.elements().next().is_some());
    if blocks.is_none() {
        transcript.text(role, message.get("text"));
    }
    for block in
        blocks.into_iter().flat_map(Value::objects).filter(|block| block.kind() != "token_budget")
    {
        transcript.block(role, &block);
    }
    for file in ["attachments", "files"].into_iter().flat_map(|name| message.get(name).objects()) {
        transcript.note("File", file.get("file_name"));
        transcript.text(Role::System, file.get("extracted_content"));
    }
}
