//! What a program's reader writes to: an entry for each event, and the facts so far.

use std::collections::VecDeque;
use std::ops::Range;

use logkeel_core::{Json, wire};

use crate::colour::without_colour;
use crate::entry::{Entry, Item, Place, Role};
use crate::facts::{Facts, Usage, time_of, title_from};
use crate::json::Value;

/// An event of millions of blocks would otherwise take many times its size in memory.
const MOST_ITEMS: usize = 100_000;
const GIST_CHARS: usize = 500;
/// Tools through which a model gives the user a text to read, and the member of their input that holds it.
const WRITINGS: [(&str, &str); 3] =
    [("ExitPlanMode", "plan"), ("artifacts", "content"), ("canmore.create_textdoc", "content")];

/// How much of each event is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only what the facts need, which spares decoding most of the log.
    Outline,
    Text,
    TextAndImages,
}

pub(crate) struct Transcript {
    pub(crate) detail: Detail,
    pub(crate) facts: Facts,
    /// Whether the log's program is known. If it is, no part of a message is shown as JSON.
    pub(crate) is_recognised: bool,
    /// Whether the present event starts a turn.
    pub(crate) starts_turn: bool,
    /// The entry of the present event.
    pub(crate) entry: Entry,
    /// The earlier entries that have not been handed out, and how many have.
    held: VecDeque<Entry>,
    handed_out: usize,
}

impl Transcript {
    pub(crate) fn new(detail: Detail) -> Self {
        Self {
            detail,
            facts: Facts::default(),
            is_recognised: false,
            starts_turn: false,
            entry: Entry::default(),
            held: VecDeque::new(),
            handed_out: 0,
        }
    }

    pub(crate) fn begin(&mut self, place: Place) {
        (self.entry.place, self.starts_turn) = (place, false);
    }

    pub(crate) fn end(&mut self) {
        self.entry.time.inspect(|&time| self.facts.note_time(time));
        self.held.push_back(std::mem::take(&mut self.entry));
    }

    /// The number of the present entry, from 0.
    pub(crate) fn position(&self) -> usize {
        self.handed_out + self.held.len()
    }

    /// An earlier entry, unless it has been handed out.
    pub(crate) fn earlier(&mut self, position: usize) -> Option<&mut Entry> {
        self.held.get_mut(position.checked_sub(self.handed_out)?)
    }

    /// The oldest entry, if it comes before `position`.
    pub(crate) fn hand_out_before(&mut self, position: usize) -> Option<Entry> {
        let entry = (self.handed_out < position).then(|| self.held.pop_front())??;
        self.handed_out += 1;
        Some(entry)
    }

    pub(crate) fn take_back(&mut self, positions: Range<usize>) {
        for position in positions.start.max(self.handed_out)..positions.end {
            if let Some(entry) = self.earlier(position) {
                entry.is_taken_back = true;
            }
        }
    }

    pub(crate) fn set_time(&mut self, time: Value<'_>) {
        self.entry.time = time_of(time).or(self.entry.time);
    }

    pub(crate) fn start_turn(&mut self) {
        self.facts.counts.turns += u64::from(!std::mem::replace(&mut self.starts_turn, true));
    }

    pub(crate) fn add_usage(&mut self, usage: Usage) {
        self.facts.counts.usage = self.facts.counts.usage.with(u64::saturating_add, usage);
    }

    pub(crate) fn wants_text(&self) -> bool {
        self.detail != Detail::Outline
    }

    pub(crate) fn push(&mut self, item: Item) {
        if self.wants_text() && self.entry.items.len() < MOST_ITEMS {
            self.entry.items.push(item);
        }
    }

    /// Adds a text, unless it is blank. The user's first one may become the title.
    pub(crate) fn say(&mut self, role: Role, text: &str) {
        if role == Role::User && self.facts.opening.is_none() {
            self.facts.opening = title_from(text);
        }
        if self.wants_text() && !text.trim().is_empty() {
            // Context is often a command's output.
            let text = if role == Role::System { without_colour(text.into()) } else { text.into() };
            self.push(Item::Text { role, text });
        }
    }

    pub(crate) fn text(&mut self, role: Role, text: Value<'_>) {
        if self.wants_text() || (role == Role::User && self.facts.opening.is_none()) {
            self.say(role, &text.text().unwrap_or_default());
        }
    }

    pub(crate) fn thinking(&mut self, text: Value<'_>) {
        if self.wants_text()
            && let Some(text) = text.text()
        {
            self.push(Item::Thinking { text });
        }
    }

    pub(crate) fn note(&mut self, label: &'static str, detail: Value<'_>) {
        self.push(Item::Note { label, detail: detail.text().unwrap_or_default() });
    }

    pub(crate) fn compaction(&mut self) {
        self.facts.counts.compactions += 1;
        self.note("Compacted", Value::NULL);
    }

    /// An image that is at a URL, or has this media type and these bytes in base 64.
    pub(crate) fn image(&mut self, media_type: Value<'_>, url_or_data: Value<'_>) {
        let text = (self.detail == Detail::TextAndImages).then(|| url_or_data.text()).flatten();
        let source = match media_type.text() {
            Some(media_type) => text.map(|data| format!("data:{media_type};base64,{data}")),
            None => text,
        };
        self.push(Item::Image { source: source.unwrap_or_default() });
    }

    pub(crate) fn other(&mut self, value: Value<'_>) {
        if self.wants_text() {
            self.push(Item::Other { json: value.0.into() });
        }
    }

    pub(crate) fn call(&mut self, id: Value<'_>, name: &str, input: Value<'_>) {
        self.facts.counts.tool_calls += 1;
        if !self.wants_text() {
            return;
        }
        // Some programs keep a call's arguments as JSON in a string.
        let unwrapped = input.text().filter(|text| text.trim_start().starts_with('{'));
        let unwrapped = unwrapped.and_then(|text| Json::from_raw(&text).ok());
        let input = unwrapped.as_ref().map_or(input, |json| Value(json.raw()));
        let writing =
            WRITINGS.iter().find(|(tool, member)| *tool == name && input.get(member).is_string());
        let rest = writing.map(|(_, member)| {
            self.text(Role::Assistant, input.get(member));
            wire::with(input.0, member, None)
        });
        let input = rest.as_deref().map_or(input, Value);
        let name = if name.is_empty() { "tool" } else { name }.into();
        self.push(Item::Call {
            id: id.word().into(),
            name,
            input: input.0.into(),
            gist: gist_of(input),
        });
    }

    /// A result whose output is a string, or any other value to show as JSON.
    pub(crate) fn result(&mut self, id: Value<'_>, output: Value<'_>, is_error: bool) {
        let is_shown = self.wants_text() && !output.is_null();
        let text = is_shown.then(|| wire::string(output.0).unwrap_or_else(|| output.0.into()));
        self.result_text(id, text.unwrap_or_default(), is_error);
    }

    pub(crate) fn result_text(&mut self, id: Value<'_>, output: String, is_error: bool) {
        self.facts.counts.tool_errors += u64::from(is_error);
        self.push(Item::Result { id: id.word().into(), output: without_colour(output), is_error });
    }
}

/// A call's command or path says most about it.
fn gist_of(input: Value<'_>) -> String {
    let members = input.object();
    let named =
        Some(members.first(&["command", "cmd", "path", "file_path", "pattern", "query", "url"]));
    let any_text = || members.members().map(|(_, value)| value).find(|value| value.is_string());
    let value = named.filter(|value| !value.is_null()).or_else(any_text).unwrap_or(input);
    let texts: Vec<_> =
        value.elements().chain([value]).filter_map(Value::text).take(GIST_CHARS).collect();
    let words = texts.iter().flat_map(|text| text.split_whitespace());
    words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1).take(GIST_CHARS).collect()
}
