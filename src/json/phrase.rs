//! Finding text in JSON, ignoring case.

use alloc::{borrow::Cow, string::String, vec::Vec};

use memchr::memmem::Finder;

use super::{string, string_end};
use crate::{Error, Result};

/// How many characters a snippet has on each side of its match.
const CONTEXT_CHARS: usize = 40;
/// The only characters outside ASCII that fold into it: a dotted capital I, and the Kelvin sign.
const FOLDING_TO_ASCII: [&str; 2] = ["\u{130}", "\u{212a}"];

/// Text to look for.
pub(crate) struct Phrase {
    folded: String,
    /// JSON with a match holds one of these, once its ASCII is in lower case. If there are none, any JSON may match.
    signs: Vec<Finder<'static>>,
    /// The text being searched, with its case folded. It is a field so that its allocation is reused.
    scratch: String,
}

impl Phrase {
    pub(crate) fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::invalid_argument("the text to search for is empty"));
        }
        let folded: String = text.chars().map(fold).collect();
        Ok(Self { signs: signs_of(&folded), folded, scratch: String::new() })
    }

    /// Rules out most JSON in a few passes, which is several times quicker than looking at each of its strings.
    fn may_be_in(&mut self, json: &str) -> bool {
        if self.signs.is_empty() {
            return true;
        }
        self.scratch.clear();
        self.scratch.push_str(json);
        self.scratch.make_ascii_lowercase();
        self.signs.iter().any(|sign| sign.find(self.scratch.as_bytes()).is_some())
    }

    /// A snippet of the first string value in compact `json` that contains the phrase. Member names are not
    /// searched.
    pub(crate) fn find_in_values(&mut self, json: &str) -> Option<String> {
        if !self.may_be_in(json) {
            return None;
        }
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

/// The longest run of `folded` that JSON can hold only as it is or with `\u`, and whatever else could stand for a
/// character of that run.
fn signs_of(folded: &str) -> Vec<Finder<'static>> {
    let is_plain = |c| matches!(c, ' '..='~') && !matches!(c, '"' | '\\' | '/');
    let run = folded.split(|c| !is_plain(c)).max_by_key(|run| run.len()).unwrap_or_default();
    let look_alikes =
        FOLDING_TO_ASCII.iter().filter(|text| text.chars().any(|c| run.contains(fold(c))));
    let signs = [&run, &"\\u"].into_iter().chain(look_alikes).filter(|_| !run.is_empty());
    signs.map(|sign| Finder::new(sign).into_owned()).collect()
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
    fn no_way_to_write_a_match_is_ruled_out() {
        for json in
            [r#""A/KI""#, r#""a\/ki""#, r#""a/\u004Bi""#, "\"a/\u{212a}i\"", "\"a/k\u{130}\""]
        {
            assert!(find("a/ki", json).is_some(), "{json}");
        }
        let folding = ('\u{80}'..=char::MAX).filter(|&c| fold(c).is_ascii());
        assert_eq!(folding.collect::<String>(), FOLDING_TO_ASCII.concat());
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
