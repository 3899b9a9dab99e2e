//! ai-app's transcripts, whose events are also logkeel's own `TranscriptEvent`s.

use logkeel_core::wire;

use super::Program;
use crate::entry::{Item, Role};
use crate::json::{Object, Value};
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct AiApp;

impl Program for AiApp {
    /// Its events are read in any log, and only the envelope of its files is its own.
    fn recognises(_: &Object<'_>) -> bool {
        false
    }

    fn read(&mut self, event: &Object<'_>, transcript: &mut Transcript) -> bool {
        read(event, transcript)
    }
}

/// Whether `event` is a message as the app writes it.
pub(crate) fn is_message(event: &Object<'_>) -> bool {
    matches!(event.kind(), "user_message" | "assistant_text")
        && event.first(&["text", "delta"]).is_string()
}

/// Whether `event` is a piece of a text that goes on in the next.
pub(crate) fn is_piece(event: &Object<'_>) -> bool {
    event.get("delta").is_string()
}

/// Tells whether `event` is one of these.
pub(super) fn read(event: &Object<'_>, transcript: &mut Transcript) -> bool {
    let (id, text) = (event.get("id"), event.get("text"));
    // How ai-app spells its kinds is not known for sure.
    match &*event.kind().replace(['_', '-'], "").to_lowercase() {
        "usermessage" if text.is_string() => {
            transcript.start_turn();
            transcript.text(Role::User, text);
        }
        "assistanttext" if is_piece(event) => {
            transcript
                .push(Item::Piece { text: wire::string(event.get("delta").0).unwrap_or_default() });
            if event.get("interrupted").is_true() {
                transcript.note("Interrupted", Value::NULL);
            }
            match event.word("finish_reason") {
                "length" => transcript.note("Cut off at the length limit", Value::NULL),
                "content_filter" => transcript.note("Stopped by a content filter", Value::NULL),
                "refusal" => transcript.note("The model refused", Value::NULL),
                _ => {}
            }
        }
        "assistanttext" if text.is_string() => transcript.text(Role::Assistant, text),
        "toolstart" => transcript.call(id, event.word("tool"), event.get("input")),
        "toolend" => transcript.output(id, event.get("output"), false),
        "image" => transcript.image_block(event),
        "question" => transcript.text(Role::Assistant, event.get("prompt")),
        "answered" => transcript.text(Role::User, event.get("answer")),
        "error" => transcript.note("Error", event.get("message")),
        "usagedelta" => {
            let total = transcript.facts.undivided_tokens.get_or_insert(0);
            *total = total.saturating_add(event.get("tokens").count());
        }
        "toolupdate" | "status" => {}
        _ => return false,
    }
    transcript.entry.model = event.get("model").text();
    true
}
