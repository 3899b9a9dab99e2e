//! What one event says, whichever program wrote it.

use logkeel::Json;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    User,
    Assistant,
    System,
}

pub(super) enum Item {
    Text(Role, String),
    /// A part of the assistant's text, which joins the one before it.
    Piece(String),
    Thinking(String),
    Call {
        id: String,
        name: String,
        input: Value,
    },
    Result {
        id: String,
        output: String,
        is_error: bool,
    },
    Note(String),
    /// Stands for what is off the live branch.
    OtherBranch,
    /// JSON that is shown as it is.
    Other(String),
}

/// A record's place in a log that is a tree.
pub(super) struct Link {
    pub(super) id: String,
    pub(super) parent: Option<String>,
}

pub(super) struct Reading {
    /// None for a line of bookkeeping.
    pub(super) items: Vec<Item>,
    pub(super) link: Option<Link>,
    pub(super) model: Option<String>,
    /// The time that it states.
    pub(super) time: Option<jiff::Timestamp>,
}

/// The first of these members that is not null, or else null.
pub(super) fn first<'a>(object: &'a Value, names: &[&str]) -> &'a Value {
    names.iter().map(|name| &object[name]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn words(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(String::from)
}

pub(super) fn text(role: Role, said: &Value) -> Vec<Item> {
    words(said).map(|text| Item::Text(role, text)).into_iter().collect()
}

pub(super) fn thinking(thought: &Value) -> Vec<Item> {
    words(thought).map(Item::Thinking).into_iter().collect()
}

pub(super) fn note(label: &str, detail: &Value) -> Vec<Item> {
    vec![Item::Note(
        words(detail).map_or_else(|| label.into(), |detail| format!("{label}: {detail}")),
    )]
}

/// Some programs keep a call's arguments as JSON in a string.
pub(super) fn call(id: &Value, name: &str, input: &Value) -> Vec<Item> {
    let unwrapped =
        Json::from_raw(string(input)).ok().map(|json| json.tree()).filter(Value::is_object);
    let name = if name.is_empty() { "tool" } else { name }.into();
    vec![Item::Call {
        id: string(id).into(),
        name,
        input: unwrapped.unwrap_or_else(|| input.clone()),
    }]
}

pub(super) fn joined<const N: usize>(parts: [Vec<Item>; N]) -> Vec<Item> {
    parts.into_iter().flatten().collect()
}
