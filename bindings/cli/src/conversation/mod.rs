//! A log as a conversation, for a terminal or in Markdown. `logkeel-reader` says what the events mean.

pub(crate) mod bases;
mod input;
mod markdown;
mod screen;

use logkeel_reader::{Entry, Item, Place, Role};

use self::markdown::Markdown;
use self::screen::Screen;
use crate::args::Form;
use crate::failure::Result;
use crate::output::Output;

/// What stands for messages that the user took back.
const OTHER_BRANCH: &str = "Another branch is left out here";

/// One way to print a conversation.
trait Style {
    /// Starts a speaker's part, which begins with `entry`.
    fn heading(&mut self, output: &mut Output, speaker: Role, entry: &Entry) -> Result;

    fn item(&mut self, output: &mut Output, item: Item, place: Place) -> Result;

    /// Ends a text that came in pieces.
    fn end_pieces(&mut self, output: &mut Output) -> Result;
}

pub(crate) struct Conversation {
    log: logkeel_reader::Conversation,
    style: Box<dyn Style>,
    speaker: Option<Role>,
    is_in_other_branch: bool,
}

impl Conversation {
    /// It is `None` if `form` asks for records.
    pub(crate) fn in_form(form: &Form, is_terminal: bool) -> Option<Self> {
        let style: Box<dyn Style> = if form.markdown {
            Box::new(Markdown::new(form.full))
        } else if form.pretty || form.full || (is_terminal && !form.events && !form.raw) {
            Box::new(Screen::new(form.full))
        } else {
            return None;
        };
        Some(Self {
            log: logkeel_reader::Conversation::new(None),
            style,
            speaker: None,
            is_in_other_branch: false,
        })
    }

    pub(crate) fn event(&mut self, output: &mut Output, place: Place, event: &str) -> Result {
        self.log.push(place, event);
        self.show_settled(output)
    }

    pub(crate) fn damage(&mut self, output: &mut Output, message: String) -> Result {
        self.log.push_damage(message);
        self.show_settled(output)
    }

    /// Shows what was waiting, since no more is coming for now.
    pub(crate) fn catch_up(&mut self, output: &mut Output) -> Result {
        self.log.settle();
        self.show_settled(output)
    }

    pub(crate) fn finish(&mut self, output: &mut Output) -> Result {
        self.catch_up(output)?;
        self.style.end_pieces(output)
    }

    fn show_settled(&mut self, output: &mut Output) -> Result {
        while let Some(mut entry) = self.log.pop() {
            let items = std::mem::take(&mut entry.items);
            let is_prompt =
                items.iter().any(|item| matches!(item, Item::Text { role: Role::User, .. }));
            // Each prompt has a heading, and an answer of many messages has one.
            self.speaker.take_if(|_| is_prompt);
            for item in items {
                self.show(output, &entry, is_prompt, item)?;
            }
        }
        Ok(())
    }

    fn show(
        &mut self,
        output: &mut Output,
        entry: &Entry,
        is_prompt: bool,
        mut item: Item,
    ) -> Result {
        if let Item::Damage { text } = item {
            return self.style.end_pieces(output).map(|()| output.problem(text));
        }
        let was_in_other_branch =
            std::mem::replace(&mut self.is_in_other_branch, entry.is_taken_back);
        if entry.is_taken_back && was_in_other_branch {
            return Ok(());
        } else if entry.is_taken_back {
            item = Item::Note { label: OTHER_BRANCH, detail: String::new() };
        }
        let speaker = match item {
            Item::Text { role: role @ (Role::User | Role::Assistant), .. } => Some(role),
            Item::Piece { .. } | Item::Thinking { .. } | Item::Call { .. } => Some(Role::Assistant),
            // What was attached to a prompt may come before its text.
            Item::Image { .. } | Item::Note { .. } if is_prompt && !entry.is_taken_back => {
                Some(Role::User)
            }
            _ => None,
        };
        if !matches!(item, Item::Piece { .. }) {
            self.style.end_pieces(output)?;
        }
        if let Some(speaker) =
            speaker.filter(|&speaker| self.speaker.replace(speaker) != Some(speaker))
        {
            self.style.heading(output, speaker, entry)?;
        }
        self.style.item(output, item, entry.place)
    }
}

fn note_text(label: &str, detail: &str) -> String {
    if detail.is_empty() { label.into() } else { format!("{label}: {detail}") }
}
