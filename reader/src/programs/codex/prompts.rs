//! Telling what a person typed from what Codex sent in their role, and which turns they rolled back.
//!
//! A typed message has an event too, which is the surest sign. But that comes after the message, and the earliest
//! rollouts have none. So each block is first judged by how it starts, and then corrected.

use crate::entry::{Item, Role};
use crate::facts::title_from;
use crate::json::Value;
use crate::markup::leading;
use crate::transcript::Transcript;

const INJECTIONS: [&str; 8] = [
    "# AGENTS.md instructions",
    "<environment_context",
    "<recommended_plugins>",
    "<skill>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_instructions>",
    "<user_shell_command>",
];
/// An editor puts what it has open before one of these headings, and the prompt after it.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

#[derive(Default)]
pub(super) struct Prompts {
    /// The messages since the last answer that no event has vouched for.
    unconfirmed: Vec<Message>,
    /// A typed text whose event came first, and was shown.
    announced: Option<String>,
    has_events: bool,
    /// The position of the prompt of each turn that still stands.
    turns: Vec<usize>,
}

struct Message {
    position: usize,
    /// The text of its blocks, end to end.
    text: String,
    starts_turn: bool,
}

impl Prompts {
    pub(super) fn read_message(&mut self, content: Value<'_>, transcript: &mut Transcript) {
        let mut text = String::new();
        let announced = self.announced.take_if(|typed| {
            let texts = content.elements().filter_map(|block| block.get("text").text());
            texts.collect::<String>().contains(typed.as_str())
        });
        for block in content.objects().chain(content.is_string().then(|| content.object())) {
            let Some(said) = block.get("text").text().or_else(|| block.value.text()) else {
                transcript.block(Role::User, &block);
                continue;
            };
            text.push_str(&said);
            if is_injected(&said) {
                transcript.say(Role::System, &said);
            } else if !is_around_image(&said) && announced.is_none() {
                say_typed(&said, transcript);
            }
        }
        if announced.is_none() {
            let (position, starts_turn) = (transcript.position(), transcript.starts_turn);
            self.turns.extend(starts_turn.then_some(position));
            self.unconfirmed.push(Message { position, text, starts_turn });
        }
    }

    /// Takes the text of an event that says what was typed.
    pub(super) fn read_typed(&mut self, typed: &str, transcript: &mut Transcript) {
        let typed = typed.trim();
        let is_first_prompt =
            self.turns.iter().all(|&turn| self.unconfirmed.iter().any(|one| one.position == turn));
        if !std::mem::replace(&mut self.has_events, true) && is_first_prompt {
            transcript.facts.opening = title_from(request_in(typed).1);
        }
        let is_its_message = |message: &Message| {
            if message.starts_turn {
                message.text.contains(typed)
            } else {
                message.text.trim().ends_with(typed)
            }
        };
        let Some(at) = self.unconfirmed.iter().rposition(is_its_message) else {
            say_typed(typed, transcript);
            self.turns.push(transcript.position());
            self.announced = Some(typed.into());
            return;
        };
        let message = self.unconfirmed.remove(at);
        if !message.starts_turn {
            transcript.facts.counts.turns += 1;
            self.turns.insert(
                self.turns.partition_point(|&turn| turn < message.position),
                message.position,
            );
        }
        let request = request_in(typed).1;
        set_roles(message.position, transcript, |text| {
            request.contains(text.trim())
                || (!is_injected(text) && !request.is_empty() && text.starts_with(request))
        });
    }

    /// Once the model speaks, a message that has had no event was not typed.
    pub(super) fn note_answer(&mut self, transcript: &mut Transcript) {
        self.announced = None;
        for message in
            self.unconfirmed.drain(..).filter(|message| self.has_events && message.starts_turn)
        {
            transcript.facts.counts.turns -= 1;
            self.turns.retain(|&turn| turn != message.position);
            set_roles(message.position, transcript, |_| false);
        }
    }

    pub(super) fn roll_back(&mut self, count: u64, transcript: &mut Transcript) {
        self.note_answer(transcript);
        let kept = self.turns.len().saturating_sub(count.try_into().unwrap_or(usize::MAX));
        if let Some(&first) = self.turns.get(kept) {
            transcript.take_back(first..transcript.position());
        }
        self.turns.truncate(kept);
    }
}

fn is_injected(text: &str) -> bool {
    INJECTIONS.iter().any(|start| text.trim_start().starts_with(start))
}

/// Whether a block is one of the two that the program puts around a pasted image.
fn is_around_image(text: &str) -> bool {
    matches!(text, "<image>" | "</image>")
        || (text.starts_with("<image name=") && text.ends_with('>'))
}

/// What an editor has put before a prompt, and the prompt.
fn request_in(text: &str) -> (&str, &str) {
    let parts = REQUEST_HEADINGS.iter().find_map(|heading| text.rsplit_once(heading));
    // With no request, what comes before the heading is the user's, such as their comments on a diff.
    let parts = parts
        .or_else(|| leading(text, "system_instruction"))
        .filter(|(_, request)| !request.trim().is_empty());
    parts.map_or(("", text), |(context, request)| (context, request.trim()))
}

fn say_typed(text: &str, transcript: &mut Transcript) {
    let (context, request) = request_in(text);
    transcript.start_turn();
    transcript.say(Role::System, context);
    transcript.say(Role::User, request);
}

fn set_roles(position: usize, transcript: &mut Transcript, is_typed: impl Fn(&str) -> bool) {
    for item in transcript.earlier(position).into_iter().flat_map(|entry| &mut entry.items) {
        if let Item::Text { role, text } = item {
            *role = if is_typed(text) { Role::User } else { Role::System };
        }
    }
}
