//! What counts as text for a search.

use std::borrow::Cow;

use logkeel_core::wire;

use crate::entry::Item;
use crate::json::Value;

const EMPHASIS: [char; 4] = ['*', '_', '`', '~'];

/// The texts of an item. IDs, signatures and the data of images are none.
pub(super) fn of_item(item: &Item) -> Vec<String> {
    match item {
        Item::Text { text, .. }
        | Item::Piece { text }
        | Item::Thinking { text }
        | Item::Result { output: text, .. }
        | Item::Note { detail: text, .. } => vec![without_base64(text)],
        Item::Call { input, .. } => {
            strings_in(Value(input)).iter().map(|text| without_base64(text)).collect()
        }
        Item::Other { json } => strings_in(Value(json)),
        Item::Image { .. } | Item::Subagent { .. } | Item::Damage { .. } => Vec::new(),
    }
}

/// The string values anywhere in `value`.
pub(super) fn strings_in(value: Value<'_>) -> Vec<String> {
    wire::string_values(value.0).filter_map(wire::string).collect()
}

/// Leaves out the data of any `data:` URL.
fn without_base64(text: &str) -> String {
    let mut pieces = text.split(";base64,");
    let first = pieces.next().unwrap_or_default();
    let is_data = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    pieces.fold(first.into(), |kept: String, piece| {
        kept + ";base64," + piece.trim_start_matches(is_data)
    })
}

/// A text as it reads once it is rendered: without Markdown's emphasis, and with one space for any white space.
///
/// A mark inside an ASCII word stays, as in `snake_case`. So no run of ASCII letters and digits arises that the text
/// lacks, and a search can rule an event out by such a run.
pub(super) fn as_rendered(text: &str) -> Cow<'_, str> {
    if !text.contains(|c: char| EMPHASIS.contains(&c) || (c.is_whitespace() && c != ' '))
        && !text.contains("  ")
    {
        return text.into();
    }
    let (mut rendered, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find(|c: char| EMPHASIS.contains(&c) || c.is_whitespace()) {
        rendered.push_str(&rest[..at]);
        let after =
            rest[at..].trim_start_matches(|c: char| EMPHASIS.contains(&c) || c.is_whitespace());
        let between = &rest[at..rest.len() - after.len()];
        let is_in_word = rendered.ends_with(is_in_run) && after.starts_with(is_in_run);
        match between.contains(char::is_whitespace) {
            true => rendered.push(' '),
            false if is_in_word => rendered.push_str(between),
            false => {}
        }
        rest = after;
    }
    (rendered + rest).into()
}

pub(super) fn is_in_run(c: char) -> bool {
    c.is_ascii_alphanumeric()
}
