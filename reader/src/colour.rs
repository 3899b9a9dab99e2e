//! Text that was written for a terminal.

const ESCAPE: char = '\u{1b}';

/// Leaves out the sequences that set colours or move the cursor. Any other escape stays, for the caller to show.
pub(crate) fn without_colour(text: String) -> String {
    if !text.contains(ESCAPE) {
        return text;
    }
    let mut pieces = text.split(ESCAPE);
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let after_parameters =
            piece.strip_prefix('[').map(|rest| rest.trim_start_matches(|c| matches!(c, ' '..='?')));
        match after_parameters.and_then(|rest| rest.strip_prefix(|c| matches!(c, '@'..='~'))) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\u{1b}", piece]),
        }
    }
    plain
}
