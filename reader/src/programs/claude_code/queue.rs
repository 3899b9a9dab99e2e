//! Prompts that were typed during a turn.
//!
//! They wait in a queue, first in and first out. One that starts the next turn gets a line like any other prompt. One
//! that is handed to the model within the turn gets none, or in later versions an attachment.

use std::collections::VecDeque;

use super::typed::{self, Said};
use crate::entry::Role;
use crate::json::{Object, Value};
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Queued>,
    /// Those that have left to start a turn, and whose own lines are still to come.
    dequeued: VecDeque<Option<Queued>>,
    /// Whether the queue is known to hold all that the program's does. A log may begin with that one not empty.
    is_complete: bool,
    /// The texts that were shown when they were handed over, so that their attachments need not be.
    handed_over: Vec<String>,
}

struct Queued {
    /// The JSON of its content.
    content: String,
    text: String,
    /// Whether its attachment came first.
    is_shown: bool,
}

/// The text of content that is a string or blocks.
fn text_of(content: Value<'_>) -> String {
    let texts = content.elements().map(|block| block.get("text")).chain([content]);
    texts.filter_map(Value::text).collect::<String>().trim().into()
}

impl Queue {
    pub(super) fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) {
        let content = line.get("content");
        match line.word("operation") {
            "enqueue" => self.waiting.push_back(Queued {
                content: content.0.into(),
                text: text_of(content),
                is_shown: false,
            }),
            "dequeue" => self.dequeued.push_back(self.waiting.pop_front()),
            "popAll" => (self.waiting, self.is_complete) = (VecDeque::new(), true),
            "remove" => {
                let named = text_of(content);
                let at =
                    self.waiting.iter().position(|queued| named.is_empty() || queued.text == named);
                let queued = at.and_then(|at| self.waiting.remove(at));
                let unseen = || Queued { content: content.0.into(), text: named, is_shown: false };
                let queued = queued.unwrap_or_else(unseen);
                if !queued.is_shown {
                    typed::read(Value(&queued.content), transcript);
                    self.handed_over.push(queued.text);
                }
            }
            _ => {}
        }
    }

    pub(super) fn read_attached(
        &mut self,
        prompt: Value<'_>,
        is_typed: bool,
        transcript: &mut Transcript,
    ) {
        let text = text_of(prompt);
        if let Some(at) = self.handed_over.iter().position(|shown| *shown == text) {
            return drop(self.handed_over.swap_remove(at));
        }
        if let Some(queued) =
            self.waiting.iter_mut().find(|queued| queued.text == text && !queued.is_shown)
        {
            queued.is_shown = true;
        }
        if is_typed {
            typed::read(prompt, transcript);
        } else {
            transcript.content(Role::System, prompt);
        }
    }

    /// Checks the queue against a line in the user's role, which is no tool's result.
    pub(super) fn note_user_line(&mut self, said: &Said) {
        let prompt = said.prompt.trim();
        match self.dequeued.pop_front() {
            Some(Some(queued))
                if !self.is_complete && !prompt.is_empty() && !prompt.contains(&queued.text) =>
            {
                // What left the queue was put there before the log began, so this one is still waiting.
                self.waiting.push_front(queued);
            }
            Some(Some(_)) => self.is_complete |= !prompt.is_empty(),
            // It was typed while the program was idle, so anything still here was lost when the program ended.
            None if !prompt.is_empty() => *self = Self { is_complete: true, ..Self::default() },
            _ => {}
        }
    }
}
