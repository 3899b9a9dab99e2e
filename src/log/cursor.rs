//! Cursors: places in a history.

use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::seal::{parse_checksum, write_checksum};
use crate::{Details, Error, Result, json, limits};

/// A record's `seq` and checksum, which together name the whole history up to that record.
///
/// A read after a cursor checks that this very history is still there. A cursor holds on any copy
/// of the log. Its text, like `7-1a2b3c4d`, fits a URL or a `Last-Event-ID`, and is also its serde
/// form. One made from a bare `seq` is not checked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub(crate) seq: u64,
    pub(crate) checksum: Option<u32>,
}

impl Cursor {
    /// The end of an empty log. Like any cursor it is checked: reading after it fails with `Trimmed`
    /// if the first records are gone. The bare `seq` 0 is the start of whatever is there.
    pub const START: Self = Self::checked(0, 0);

    pub(crate) const fn checked(seq: u64, checksum: u32) -> Self {
        Self { seq, checksum: Some(checksum) }
    }

    /// The `seq` of the record that the cursor is on.
    pub const fn seq(self) -> u64 {
        self.seq
    }

    /// Whether it has a checksum, or is a bare `seq`.
    pub const fn is_checked(self) -> bool {
        self.checksum.is_some()
    }

    /// Whether this cursor, which may be bare, names the record whose cursor is `actual`.
    pub fn matches(self, actual: Self) -> bool {
        self == actual || (self.seq == actual.seq && !self.is_checked())
    }

    /// The same place, but [`START`](Self::START) means the start of whatever is there.
    pub(crate) fn unchecked_start(self) -> Self {
        if self == Self::START { 0.into() } else { self }
    }

    pub(crate) fn write(self, out: &mut String) {
        out.push_str(itoa::Buffer::new().format(self.seq));
        if let Some(checksum) = self.checksum {
            out.push('-');
            write_checksum(checksum, out);
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (seq, rest) = json::integer_prefix(text.as_bytes())?;
        let checksum = match rest {
            [] => None,
            [b'-', digits @ ..] => Some(parse_checksum(digits)?),
            _ => return None,
        };
        (seq <= limits::SEQ || checksum.is_none()).then_some(Self { seq, checksum })
    }
}

impl From<u64> for Cursor {
    fn from(seq: u64) -> Self {
        Self { seq, checksum: None }
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| {
            Error::InvalidCursor(Details::new(
                &text.chars().take(40).flat_map(char::escape_default).collect::<String>(),
            ))
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.pad(&text)
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cursor({self})")
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Cursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn text_and_serde_round_trip() {
        for text in ["0", "42", "0-00000000", "7-0a2b3c4d", "9007199254740991-ffffffff"] {
            let cursor: Cursor = text.parse().unwrap();
            assert_eq!(cursor.to_string(), text);
            let json = serde_json::to_string(&cursor).unwrap();
            assert_eq!(serde_json::from_str::<Cursor>(&json).unwrap(), cursor);
        }
    }

    #[test]
    fn other_text_is_refused() {
        let too_far = "9007199254740992-00000000";
        for text in ["", "-1", "+1", "1.5", "7-", "7-1a2b3c4", "7-1A2B3C4D", "x\x1b", too_far] {
            let error = text.parse::<Cursor>().unwrap_err();
            assert_eq!(error.code(), "InvalidCursor", "{text}");
            assert!(!error.to_string().contains('\x1b'));
        }
    }
}
