//! Finding text in JSON, ignoring case.

use alloc::{borrow::Cow, string::String};

use super::{string, string_end};
use crate::{Error, Result};

/// How many characters a snippet has on each side of its match.
const CONTEXT_CHARS: usize = 40;

/// Text to look for.
pub(crate) struct Phrase {
    folded: String,
    /// The text being searched, with its case folded. It is a field so that its allocation is reused.
    scratch: String,
}

impl Phrase {
    pub(crate) fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::invalid_argument("the text to search for is empty"));
        }
        Ok(Self { folded: text.chars().map(fold).collect(), scratch: String::new() })
    }

    /// A snippet of the first string value in compact `json` that contains the phrase. Member names are not
    /// searched.
    pub(crate) fn find_in_values(&mut self, json: &str) -> Option<String> {
        let (bytes, mut at) = (json.as_bytes(), 0);
        loop {
            let start = at + memchr::memchr(b'"', &bytes[at..])?;
            at = string_end(bytes, start + 1);
            // Skip member names, and strings too short to match. Decoding escapes never adds characters.
            if bytes.get(at) == Some(&b':') || at - start < self.folded.len().div_ceil(4) + 2 {
                continue;
            }
            let quoted = &json[start..at];
            let text = if quoted.contains('\\') {
                string(quoted).map(Cow::Owned)
            } else {
                quoted.get(1..quoted.len() - 1).map(Cow::Borrowed)
            };
            if let Some(snippet) = text.and_then(|text| self.find_in_text(&text)) {
                return Some(snippet);
            }
        }
    }

    pub(crate) fn find_in_text(&mut self, text: &str) -> Option<String> {
        self.scratch.clear();
        if text.is_ascii() {
            self.scratch.push_str(text);
            self.scratch.make_ascii_lowercase();
        } else {
            self.scratch.extend(text.chars().map(fold));
        }
        let before = self.scratch[..self.scratch.find(&self.folded)?].chars().count();
        let skipped = before.saturating_sub(CONTEXT_CHARS);
        let mut rest = text.chars().skip(skipped);
        let mut snippet = String::from(if skipped > 0 { "…" } else { "" });
        snippet.extend(
            rest.by_ref().take(before - skipped + self.folded.chars().count() + CONTEXT_CHARS),
        );
        snippet.extend(rest.next().map(|_| '…'));
        Some(snippet)
    }
}

/// Folds case, always to a single character, so that a match has the same position in the text and the folded
/// text.
fn fold(c: char) -> char {
    // Greek has a second small sigma, for the end of a word.
    if c == 'ς' { 'σ' } else { c.to_lowercase().next().unwrap_or(c) }
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;

    fn find(text: &str, json: &str) -> Option<String> {
        Phrase::new(text).unwrap().find_in_values(json)
    }

    #[test]
    fn only_the_text_of_values_is_searched() {
        let json = r#"{"name":["a\nB \"c\"",{"x":"\u00c9T\u00c9"}],"n":12345,"t":true}"#;
        assert_eq!(find("A\nb", json).unwrap(), "a\nB \"c\"");
        assert_eq!(find("été", json).unwrap(), "ÉTÉ");
        for absent in ["name", "123", "true", "u00c9", "\\n", "\",{"] {
            assert_eq!(find(absent, json), None, "{absent}");
        }
    }

    #[test]
    fn case_is_ignored_where_it_changes_a_length() {
        assert_eq!(find("οδός", r#""ΟΔΌΣ""#).unwrap(), "ΟΔΌΣ");
        let (dots, side) = ("İ".repeat(100), "İ".repeat(40));
        assert_eq!(
            find("k", &format!("\"{dots}\u{212a}{dots}\"")).unwrap(),
            format!("…{side}\u{212a}{side}…")
        );
    }
}
