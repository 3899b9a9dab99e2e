//! What a tool was called with, as JSON text.

use std::time::Duration;

use logkeel::wire;
use similar::{ChangeTag, TextDiff};

/// After this long, a comparison settles for a longer diff.
const PATIENCE: Duration = Duration::from_millis(100);

/// The lines that a call adds, removes and keeps, if it swaps one text for another.
pub(super) fn changes(input: &str) -> Option<Vec<(ChangeTag, String)>> {
    let ended = |names: [&str; 3]| {
        let text = names.iter().find_map(|name| wire::string(wire::get(input, name)?))?;
        Some(format!("{}\n", text.trim_end()))
    };
    let before = ended(["oldText", "old_string", "oldString"])?;
    let after = ended(["newText", "new_string", "newString"])?;
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
    Some(diff.iter_all_changes().map(|line| (line.tag(), line.value().trim_end().into())).collect())
}

/// Each member after its name, and a text of several lines below it.
pub(super) fn spelt_out(input: &str) -> String {
    let plain = |json: &str| wire::string(json).unwrap_or_else(|| json.into());
    if !input.starts_with('{') {
        return plain(input);
    }
    let member = |member: wire::Member<'_>| match (plain(member.name), plain(member.value)) {
        (name, text) if text.contains('\n') => {
            format!("{name}:\n  {}\n", text.replace('\n', "\n  "))
        }
        (name, text) => format!("{name}: {text}\n"),
    };
    wire::members(input).map(member).collect()
}
