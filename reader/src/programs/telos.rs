//! telos: each line is a message, whose blocks are objects of one member.

use super::Program;
use crate::entry::Role;
use crate::json::Object;
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Telos;

impl Program for Telos {
    fn recognises(line: &Object<'_>) -> bool {
        line.has(&["role", "blocks"]) && line.kind().is_empty()
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let role = match line.word("role") {
            "User" => Role::User,
            "Assistant" => Role::Assistant,
            _ => Role::System,
        };
        for block in line.get("blocks").objects() {
            let Some((kind, inner)) = block.members().next() else { continue };
            let inner = inner.object();
            match kind {
                "Text" if role == Role::User => {
                    transcript.start_turn();
                    transcript.text(role, inner.get("text"));
                }
                "Text" => transcript.text(role, inner.get("text")),
                "Thinking" => transcript.thinking(inner.get("text")),
                "ToolCall" => {
                    transcript.call(inner.get("id"), inner.word("name"), inner.get("arguments"));
                }
                "ToolResult" => {
                    transcript.output(
                        inner.get("tool_call_id"),
                        inner.get("content"),
                        inner.get("is_error").is_true(),
                    );
                }
                _ => transcript.block(role, &block),
            }
        }
        line.has(&["blocks"])
    }
}
