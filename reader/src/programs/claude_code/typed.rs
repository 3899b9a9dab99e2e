//! Telling what a person typed from what Claude Code wrote in their role.

use crate::entry::{Item, Role};
use crate::json::Value;
use crate::transcript::Transcript;

/// Elements that the program puts before a prompt, or in place of one. A prompt may start with any other tag.
const CONTEXT: [&str; 12] = [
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
    "user-prompt-submit-hook",
];
/// Elements that start a message of which nothing was typed.
const NOTIFICATIONS: [&str; 4] =
    ["agent-notification", "bash-notification", "task-notification", "teammate-message"];

/// What a message in the user's role holds.
#[derive(Default)]
pub(super) struct Said {
    pub(super) is_typed: bool,
    pub(super) has_result: bool,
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
            kind => {
                said.has_result |= kind == "tool_result";
                said.is_typed |= matches!(kind, "image" | "document");
                transcript.block(Role::User, &block);
            }
        }
    }
    said
}

impl Said {
    fn read_text(&mut self, mut text: &str, transcript: &mut Transcript) {
        while let Some((inside, rest)) = CONTEXT.iter().find_map(|tag| leading(text, tag)) {
            transcript.say(Role::System, inside);
            text = rest.trim_start();
        }
        if text.is_empty() {
        } else if NOTIFICATIONS.iter().any(|tag| opens_with(text, tag)) {
            transcript.say(Role::System, text);
        } else if text.starts_with("[Request interrupted by user") && text.trim_end().ends_with(']')
        {
            transcript.note("Interrupted", Value::NULL);
        } else if let Some(command) = slash_command(text) {
            self.is_typed = true;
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

fn opens_with(text: &str, tag: &str) -> bool {
    let rest = text.trim_start().strip_prefix('<').and_then(|rest| rest.strip_prefix(tag));
    rest.is_some_and(|rest| rest.starts_with(['>', ' ']))
}

/// What is inside the element `tag`, if `text` starts with one, and what follows it.
fn leading<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    let (_, rest) = text.split_once('>').filter(|_| opens_with(text, tag))?;
    rest.split_once(&format!("</{tag}>"))
}
