//! Session IDs, and the names that stand for them in storage.

use alloc::{format, string::String, sync::Arc};
use core::fmt;
use core::str::FromStr;

use crate::{Details, Error, Result, hash, limits};

/// The longest ID that is its own folder name. It keeps paths short enough for Windows.
const PLAIN_NAME_CHARS: usize = 64;
/// How much of the original stays readable in front of a hash.
const PREFIX_CHARS: usize = 24;

/// A valid session ID: 1 to 200 of `A-Z a-z 0-9 _ -`. Case matters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(Arc<str>);

impl SessionId {
    /// Validates `text`. The error names the first character that is not allowed.
    pub fn new(text: &str) -> Result<Self> {
        let cause = match text.chars().enumerate().find(|&(_, c)| !is_allowed(c)) {
            Some((index, c)) => {
                format!("character {} is '{}'", index + 1, c.escape_default())
            }
            None if text.is_empty() => "it is empty".into(),
            None if text.len() > limits::ID_CHARS => format!("it has {} characters", text.len()),
            None => return Ok(Self(text.into())),
        };
        Err(Error::InvalidId(Details::new(&cause)))
    }

    /// Turns any text into an ID. Different texts give different IDs, and a text always gives the
    /// same one: its readable start, then 128 bits of its SHA-256.
    ///
    /// A text that is already an ID is hashed too, or it could equal another text's result.
    ///
    /// ```
    /// # use logkeel_core::SessionId;
    /// assert!(SessionId::from_text("chat:42").as_str().starts_with("chat_42-"));
    /// assert_ne!(SessionId::from_text("chat:42"), SessionId::from_text("chat/42"));
    /// ```
    pub fn from_text(text: &str) -> Self {
        let id = prefix_and_hash(text, '-');
        // On a command line, a leading hyphen would look like an option.
        Self(if id.starts_with('-') { format!("_{id}") } else { id }.into())
    }

    /// The ID as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn folder_name(&self) -> String {
        storage_name(self.as_str())
    }
}

/// A storage name that no other text maps to, even on a file system that ignores case or treats `CON` as a
/// device.
pub(crate) fn storage_name(text: &str) -> String {
    let is_plain = (1..=PLAIN_NAME_CHARS).contains(&text.len())
        && text.chars().all(|c| is_allowed(c) && !c.is_ascii_uppercase())
        && !is_windows_device(text);
    // No plain name holds `~`, so a hashed name can't be another text's plain one.
    if is_plain { text.into() } else { prefix_and_hash(text, '~') }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_windows_device(name: &str) -> bool {
    matches!(name, "con" | "prn" | "aux" | "nul")
        || matches!(
            name.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        )
}

fn prefix_and_hash(text: &str, separator: char) -> String {
    let readable = |c: char| if is_allowed(c) { c.to_ascii_lowercase() } else { '_' };
    let mut name: String = text.chars().take(PREFIX_CHARS).map(readable).collect();
    name.push(separator);
    name.push_str(&hash::sha256(text.as_bytes())[..hash::DIGITS / 2]);
    name
}

impl FromStr for SessionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

impl AsRef<str> for SessionId {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("", "it is empty"),
            ("../outside", "character 1 is '.'"),
            ("a\\b", r"character 2 is '\\'"),
            ("a\0", r"character 2 is '\u{0}'"),
            ("é\x1b", r"character 1 is '\u{e9}'"),
            (&"a".repeat(201), "it has 201 characters"),
        ] {
            let message = SessionId::new(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
        assert!(SessionId::new(&"aZ0_-".repeat(40)).is_ok());
    }

    #[test]
    fn any_text_gives_a_valid_and_stable_id() {
        for text in ["", "chat:42", "🧁", &"x".repeat(1000)] {
            let id = SessionId::from_text(text);
            assert!(!id.as_str().starts_with('-'));
            assert_eq!(SessionId::new(id.as_str()), Ok(id));
        }
        // The first half of the SHA-256 of "abc", from FIPS 180.
        assert_eq!(SessionId::from_text("abc").as_str(), "abc-ba7816bf8f01cfea414140de5dae2223");
    }

    #[test]
    fn only_short_lower_case_names_that_windows_takes_stay_plain() {
        let folder = |id: &str| SessionId::new(id).unwrap().folder_name();
        for id in ["chat-1", "console", "com10", &"a".repeat(64)] {
            assert_eq!(folder(id), id);
        }
        for id in ["Chat-1", "con", "NUL", "com1", "lpt9", &"a".repeat(65)] {
            let name = folder(id);
            assert!(name.contains('~') && name.len() <= 64 && name == name.to_lowercase());
        }
        assert_ne!(folder("Chat"), folder("CHAT"));
    }
}
