//! JSON as text. `serde_json` decides what is valid; the rest here walks valid text without
//! decoding it, since decoding would change numbers and refuse lone surrogates.

mod events;
mod object;
mod parts;
mod phrase;
mod rescue;
#[cfg(feature = "std")]
mod serialise;
mod value;

use alloc::string::{String, ToString};
use alloc::{borrow::Cow, format};

use serde::de::IgnoredAny;

pub(crate) use self::events::Events;
pub(crate) use self::object::IndexedObject;
pub use self::parts::{Member, elements, get, members, string, string_values, with};
pub(crate) use self::parts::{array, get_string, is_name, is_same, number, quote};
use self::parts::{mend_surrogates, spells};
pub use self::phrase::Phrase;
pub(crate) use self::rescue::{first_whole_object, whole_objects};
pub use self::value::{Json, ToJson};
use crate::{Error, Result, limits};

/// The members of a log line that are not the event's.
const RESERVED_NAMES: [&str; 3] = ["seq", "ts", "_"];

/// Valid JSON within the limits, with no white space between tokens.
pub(crate) struct Compact<'a> {
    pub(crate) text: Cow<'a, str>,
    /// It is an object, and none of its own members has a reserved name.
    pub(crate) can_flatten: bool,
}

pub(crate) fn validate(text: &str) -> Result<()> {
    serde_json::from_slice::<IgnoredAny>(text.as_bytes()).map(drop).map_err(|error| {
        // "Line 1" of the event would be confused with the line of the file that it came from.
        let (message, column) = (error.to_string(), error.column());
        match message.strip_suffix(&*format!(" at line 1 column {column}")) {
            Some(cause) => Error::invalid_event(format_args!("{cause} at column {column}")),
            None => Error::invalid_event(message),
        }
    })
}

pub(crate) fn is_object(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"{")
        && simdutf8::basic::from_utf8(bytes).is_ok_and(|text| validate(text).is_ok())
}

/// Whether `bytes` are the start of a JSON value, perhaps followed by the NULs that a crash leaves.
pub(crate) fn is_cut_short(bytes: &[u8]) -> bool {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    serde_json::from_slice::<IgnoredAny>(text.trim_end_matches('\0').as_bytes())
        .is_err_and(|error| error.is_eof())
        && bytes.len() - text.len() < char::MAX.len_utf8()
}

pub(crate) fn compact(text: &str) -> Result<Compact<'_>> {
    validate(text)?;
    compact_valid(text)
}

/// [`compact`], for text that is known to be valid JSON.
pub(crate) fn compact_valid(text: &str) -> Result<Compact<'_>> {
    let bytes = text.as_bytes();
    let mut can_flatten = bytes.trim_ascii_start().starts_with(b"{");
    let (mut kept, mut copied_to) = (String::new(), 0);
    let (mut at, mut depth, mut expects_name) = (0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                at = string_end(bytes, at);
                if expects_name && depth == 1 && can_flatten {
                    let name = &text[start..at];
                    can_flatten = !RESERVED_NAMES.iter().any(|reserved| spells(name, reserved));
                }
                expects_name = false;
            }
            b'{' | b'[' if depth == limits::EVENT_DEPTH => {
                return Err(Error::over_limit(depth as u64, "levels of nesting in an event"));
            }
            b'{' | b'[' => (depth, expects_name) = (depth + 1, true),
            b'}' | b']' => depth -= 1,
            b',' => expects_name = true,
            b' ' | b'\t' | b'\r' | b'\n' => {
                kept.push_str(&text[copied_to..start]);
                copied_to = at;
            }
            _ => {}
        }
    }
    let rest = &text[copied_to..];
    if kept.len() + rest.len() > limits::EVENT_BYTES {
        return Err(too_large());
    }
    let text = if kept.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(kept + rest) };
    Ok(Compact { text, can_flatten })
}

pub(crate) fn too_large() -> Error {
    Error::over_limit(limits::EVENT_BYTES as u64, "bytes in an event")
}

/// The offset just past the closing quote of the string whose content starts at `at`.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr(b'"', rest)) {
        // Backslashes escape each other in pairs, so an odd number of them escapes the quote.
        let backslashes =
            bytes[at..at + found].iter().rev().take_while(|&&byte| byte == b'\\').count();
        at += found + 1;
        if backslashes % 2 == 0 {
            return at;
        }
    }
    bytes.len()
}

/// Reads the unsigned integer that `bytes` start with, and returns what follows it.
pub(crate) fn integer_prefix(bytes: &[u8]) -> Option<(u64, &[u8])> {
    const ONES: u64 = u64::MAX / 0xff;
    let (mut value, mut count) = (0_u64, 0);
    // A fast path for the ten-digit time on every line: this parses eight digits with three multiplications.
    if let Some(word) = bytes.first_chunk().map(|&word| u64::from_le_bytes(word) ^ (0x30 * ONES))
        && (word | word.wrapping_add(6 * ONES)) & (0xf0 * ONES) == 0
    {
        let pairs = (word * 10 + (word >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        (value, count) = ((fours & 0xffff) * 10_000 + (fours >> 32), 8);
    }
    while let Some(digit @ 0..=9) = bytes.get(count).map(|byte| byte.wrapping_sub(b'0')) {
        // Nineteen digits can't overflow.
        value = if count < 19 {
            value * 10 + u64::from(digit)
        } else {
            value.checked_mul(10)?.checked_add(digit.into())?
        };
        count += 1;
    }
    (count > 0).then(|| (value, &bytes[count..]))
}

pub(crate) fn integer(bytes: &[u8]) -> Option<u64> {
    integer_prefix(bytes).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_between_tokens_is_dropped() {
        let text = " {\r\n\t\"a b\" : [ 1.0 , \"\\\\\" , \" \\\" \\ud83d \" ] } ";
        assert_eq!(compact(text).unwrap().text, r#"{"a b":[1.0,"\\"," \" \ud83d "]}"#);
    }

    #[test]
    fn reserved_names_are_found_however_they_are_escaped() {
        let flattens = |text| compact(text).unwrap().can_flatten;
        for text in [r#"{"seq":1}"#, r#"{"a":{},"\u0074s":1}"#, r#"{"\u005F":1}"#, "[]", "1"] {
            assert!(!flattens(text), "{text}");
        }
        for text in ["{}", r#"{"a":"seq"}"#, r#"{"a":{"ts":1},"seqs":["_","_"],"":1,"t":2}"#] {
            assert!(flattens(text), "{text}");
        }
    }

    #[test]
    fn integers_of_every_length_are_read() {
        for len in 0..=21 {
            for digits in
                ["184467440737095516150", "999999999999999999999", "908172635445362718090"]
            {
                for after in ["", ":0000000", "/0000000", ".5,\"ts\":1"] {
                    let expected =
                        digits[..len].parse().ok().map(|value| (value, after.as_bytes()));
                    assert_eq!(
                        integer_prefix([&digits[..len], after].concat().as_bytes()),
                        expected
                    );
                }
            }
        }
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(compact(&nested(120)).is_ok());
        assert_eq!(compact(&nested(121)).err().unwrap().code(), "LimitExceeded");
        assert_eq!(compact(&nested(100_000)).err().unwrap().code(), "LimitExceeded");
    }
}
