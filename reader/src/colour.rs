//! Text that was written for a terminal.

const ESCAPE: char = '\u{1b}';

/// Leaves out the sequences that set colours, move the cursor or make links. Any other escape stays, for the caller to
/// show.
pub(crate) fn without_colour(text: String) -> String {
    if !text.contains(ESCAPE) {
        return text;
    }
    let mut pieces = text.split(ESCAPE);
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        plain.extend(after_sequence(piece).map_or(["\u{1b}", piece], |rest| ["", rest]));
    }
    plain
}

/// What follows the sequence in `piece`, which runs from one escape to the next.
fn after_sequence(piece: &str) -> Option<&str> {
    let is_final = |c| matches!(c, '@'..='~');
    match piece.split_at_checked(1)? {
        ("[" | "(", rest) => {
            rest.trim_start_matches(|c| matches!(c, ' '..='?')).strip_prefix(is_final)
        }
        // A link's address ends with a bell, or with the next escape and a backslash.
        ("]", rest) if rest.starts_with("8;") => {
            Some(rest.split_once('\u{7}').map_or("", |(_, label)| label))
        }
        ("\\", rest) => Some(rest),
        _ => None,
    }
}
