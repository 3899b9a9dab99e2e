//! Telling what a person typed from what Claude Code wrote in their role.

use crate::entry::{Item, Role};
use crate::json::{Object, Value};
use crate::markup::{leading, opens_with};
use crate::transcript::Transcript;

/// Elements that the program, or an editor around it, adds to a prompt or sends in place of one. A prompt may start with any other tag.
const CONTEXT: [&str; 13] = [
    "bash-stderr",
    "bash-stdout",
    "ide_diagnostics",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "post-tool-use-hook",
    "session-start-hook",
    "system-reminder",
    "system_instruction",
    "user-prompt-submit-hook",
];
/// Elements that start a message of which nothing was typed.
const NOTIFICATIONS: [&str; 4] =
    ["agent-notification", "bash-notification", "task-notification", "teammate-message"];

/// How a result starts that holds a reply of the user's, and what comes just before the user's words.
const REPLIES: [(&str, &str); 2] = [
    ("The user doesn't want to proceed", "the user said:\n"),
    ("User has answered your questions", ": "),
];

/// What a message in the user's role holds.
#[derive(Default)]
pub(super) struct Said {
    pub(super) is_typed: bool,
    pub(super) has_result: bool,
    pub(super) is_command: bool,
    /// The typed text that is no command.
    pub(super) prompt: String,
}

pub(super) fn read(content: Value<'_>, transcript: &mut Transcript) -> Said {
    let mut said = Said::default();
    if let Some(text) = content.text() {
        said.read_text(&text, transcript);
    }
    for block in content.objects() {
        match block.kind() {
            "text" => said.read_text(&block.get("text").text().unwrap_or_default(), transcript),
            "tool_result" => {
                said.has_result = true;
                read_result(&block, transcript);
            }
            kind => {
                said.is_typed |= matches!(kind, "image" | "document");
                transcript.block(Role::User, &block);
            }
        }
    }
    said
}

/// A result may hold what the user typed: their reason for refusing the call, or their answers to its questions.
fn read_result(block: &Object<'_>, transcript: &mut Transcript) {
    let content = block.get("content");
    let typed = REPLIES.iter().find(|(start, _)| content.word().starts_with(start)).and_then(
        |(_, before)| {
            let text = content.text()?;
            let (_, typed) = text.split_once(before)?;
            Some(typed.split(". You can now continue").next()?.to_owned())
        },
    );
    let Some(typed) = typed else { return transcript.block(Role::User, block) };
    transcript.result(block.get("tool_use_id"), Value::NULL, block.get("is_error").is_true());
    transcript.say(Role::User, &typed);
}

impl Said {
    fn read_text(&mut self, text: &str, transcript: &mut Transcript) {
        let text = transcript.take_context(text, &CONTEXT);
        if text.is_empty() {
        } else if NOTIFICATIONS.iter().any(|tag| opens_with(text, tag)) {
            transcript.say(Role::System, text);
        } else if text.starts_with("[Request interrupted by user") && text.trim_end().ends_with(']')
        {
            transcript.note("Interrupted", Value::NULL);
        } else if let Some(command) = slash_command(text) {
            (self.is_typed, self.is_command) = (true, true);
            transcript.say(Role::User, &command);
        } else if let Some(shortcut) = shortcut(text) {
            self.is_typed = true;
            transcript.push(Item::Text { role: Role::User, text: shortcut });
        } else {
            self.is_typed = true;
            self.prompt.push_str(text);
            transcript.say(Role::User, text);
        }
    }
}

/// A slash command as it was typed.
fn slash_command(text: &str) -> Option<String> {
    ["command-name", "command-message"].iter().find(|tag| opens_with(text, tag))?;
    let inside = |tag| Some(leading(&text[text.find(&format!("<{tag}>"))?..], tag)?.0.trim());
    let name =
        inside("command-name").or_else(|| inside("command-message"))?.trim_start_matches('/');
    Some(format!("/{name} {}", inside("command-args").unwrap_or_default()).trim_end().into())
}

/// A command for the shell or a note for the memory, as it was typed. Neither makes a title.
fn shortcut(text: &str) -> Option<String> {
    let typed = |(tag, key)| leading(text, tag).map(|(inside, _)| format!("{key}{inside}"));
    [("bash-input", '!'), ("user-memory-input", '#')].into_iter().find_map(typed)
}
