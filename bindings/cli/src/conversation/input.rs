//! What a tool was called with.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::item::first;

/// After this long, a comparison settles for a longer diff.
const PATIENCE: Duration = Duration::from_millis(100);

/// A call's command or path says most about it.
pub(super) fn gist(input: &Value) -> String {
    let any_text = || input.as_object()?.values().find(|value| value.is_string());
    let named = Some(first(input, &["command", "path", "file_path", "pattern", "query", "url"]));
    let text = match named.filter(|value| !value.is_null()).or_else(any_text).unwrap_or(input) {
        Value::Array(words) => words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        other => other.as_str().unwrap_or_default().into(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The lines that a call adds, removes and keeps, if it swaps one text for another.
pub(super) fn changes(input: &Value) -> Option<Vec<(ChangeTag, String)>> {
    let ended = |names| first(input, names).as_str().map(|text| format!("{}\n", text.trim_end()));
    let (before, after) = (ended(&["oldText", "old_string"])?, ended(&["newText", "new_string"])?);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
    Some(diff.iter_all_changes().map(|line| (line.tag(), line.value().trim_end().into())).collect())
}

/// Each member after its name, and a text of several lines below it.
pub(super) fn spelt_out(input: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let Some(members) = input.as_object() else { return plain(input) };
    let member = |(name, value)| match plain(value) {
        text if text.contains('\n') => format!("{name}:\n  {}\n", text.replace('\n', "\n  ")),
        text => format!("{name}: {text}\n"),
    };
    members.iter().map(member).collect()
}
