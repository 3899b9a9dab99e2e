//! Finding text in JSON, ignoring case.

use alloc::{borrow::Cow, string::String, vec::Vec};

use memchr::memmem::Finder;

use super::{string, string_values};
use crate::{Error, Result};

/// How many characters a snippet has on each side of its match.
const CONTEXT_CHARS: usize = 40;
/// The only characters outside ASCII that fold into it: a dotted capital I, and the Kelvin sign.
const FOLDING_TO_ASCII: [&str; 2] = ["\u{130}", "\u{212a}"];

/// Text to look for.
#[derive(Clone, Debug)]
pub struct Phrase {
    folded: String,
    /// JSON with a match holds one of these, once its ASCII is in lower case. If there are none, any JSON may match.
    signs: Vec<Finder<'static>>,
    /// The text being searched, with its case folded. It is a field so that its allocation is reused.
    scratch: String,
}

impl Phrase {
    /// It fails if `text` is empty.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::invalid_argument("the text to search for is empty"));
        }
        let folded: String = text.chars().map(fold).collect();
        Ok(Self { signs: signs_of(&folded), folded, scratch: String::new() })
    }

    /// Rules out most JSON in a few passes, which is several times quicker than looking at each of its strings.
    pub fn may_be_in(&mut self, json: &str) -> bool {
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
        // Decoding escapes never adds characters, so a short string can't match.
        let shortest = self.folded.len().div_ceil(4) + 2;
        string_values(json).filter(|quoted| quoted.len() >= shortest).find_map(|quoted| {
            let text = if quoted.contains('\\') {
                string(quoted).map(Cow::Owned)
            } else {
                quoted.get(1..quoted.len() - 1).map(Cow::Borrowed)
            };
            self.find_in_text(&text?)
        })
    }

    /// A snippet of the first match in `text`.
    pub fn find_in_text(&mut self, text: &str) -> Option<String> {
        self.scratch.clear();
        if text.is_ascii() {
            self.scratch.push_str(text);
            self.scratch.make_ascii_lowercase();
        } else {
            self.scratch.extend(text.chars().map(fold));
        }
        let before = self.scratch[..self.scratch.find(&self.folded)?].chars().count();
        Some(Self::snippet(text, before, self.folded.chars().count()))
    }

    /// The `length` characters of `text` that follow the first `before`, with some more on each side.
    pub fn snippet(text: &str, before: usize, length: usize) -> String {
        let skipped = before.saturating_sub(CONTEXT_CHARS);
        let mut rest = text.chars().skip(skipped);
        let mut snippet = String::from(if skipped > 0 { "…" } else { "" });
        snippet.extend(rest.by_ref().take(before - skipped + length + CONTEXT_CHARS));
        snippet.extend(rest.next().map(|_| '…'));
        snippet
    }
}

/// The longest run of `folded` that JSON can hold only as it is or with `\u`, and whatever else could stand for a
/// character of that run.
fn signs_of(folded: &str) -> Vec<Finder<'static>> {
    // Outside ASCII, only a character with no other case is sure to stand as it is.
    let is_plain =
        |c: char| c >= ' ' && !matches!(c, '"' | '\\' | '/') && (c.is_ascii() || !c.is_lowercase());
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
        assert!(('\0'..=char::MAX).all(|c| fold(c) == c || fold(c).is_lowercase()));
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
