//! Taking valid, compact JSON apart and putting it together, as text.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::string_end;

/// One member of an object, as its text.
#[derive(Debug)]
pub struct Member<'a> {
    /// With its quotes.
    pub name: &'a str,
    /// The JSON text.
    pub value: &'a str,
}

impl Member<'_> {
    pub(crate) fn is(&self, name: &str) -> bool {
        spells(self.name, name)
    }
}

/// Whether the string literal `quoted` means `name`.
pub(super) fn spells(quoted: &str, name: &str) -> bool {
    if quoted.as_bytes().contains(&b'\\') {
        string(quoted).is_some_and(|text| text == name)
    } else {
        quoted.get(1..quoted.len() - 1) == Some(name)
    }
}

/// What lies between the commas of the array or object that `opening` starts. Other values have none.
fn parts(text: &str, opening: char) -> impl Iterator<Item = &str> {
    let mut rest = text.strip_prefix(opening).unwrap_or_default();
    core::iter::from_fn(move || {
        let (bytes, mut at, mut depth) = (rest.as_bytes(), 0, 0);
        loop {
            match bytes.get(at)? {
                b',' | b'}' | b']' if depth == 0 => break,
                b'"' => at = string_end(bytes, at + 1) - 1,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        let part = &rest[..at];
        rest = &rest[at + 1..];
        (!part.is_empty()).then_some(part)
    })
}

/// The elements of `array`, in order.
pub fn elements(array: &str) -> impl Iterator<Item = &str> {
    parts(array, '[')
}

/// The members of `object`, in order.
pub fn members(object: &str) -> impl Iterator<Item = Member<'_>> {
    parts(object, '{').filter_map(|part| {
        let (name, rest) = part.split_at_checked(string_end(part.as_bytes(), 1))?;
        Some(Member { name, value: rest.strip_prefix(':')? })
    })
}

/// The value of the first member with this name.
pub fn get<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    members(object).find(|member| member.is(name)).map(|member| member.value)
}

/// The literal of each string in `json` that is not a member's name.
pub fn string_values(json: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (json.as_bytes(), 0);
    core::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr(b'"', &bytes[at..])?;
            at = string_end(bytes, start + 1);
            if bytes.get(at) != Some(&b':') {
                return Some(&json[start..at]);
            }
        }
    })
}

/// Whether two values are equal, however their strings are escaped and their members ordered. Numbers are
/// compared as text, except for zeros that end a fraction, since Python writes `1.0` where JavaScript writes `1`.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    fn without_zeros(number: &str) -> &str {
        let is_fraction = number.contains('.') && !number.contains(['e', 'E']);
        if is_fraction { number.trim_end_matches('0').trim_end_matches('.') } else { number }
    }
    match (a.as_bytes().first(), b.as_bytes().first()) {
        (Some(b'"'), Some(b'"')) => string(a) == string(b),
        (Some(b'['), Some(b'[')) => {
            elements(a).count() == elements(b).count()
                && elements(a).zip(elements(b)).all(|(a, b)| is_same(a, b))
        }
        (Some(b'{'), Some(b'{')) => {
            let is_in_b = |own: Member<'_>| {
                members(b)
                    .any(|other| is_same(own.name, other.name) && is_same(own.value, other.value))
            };
            members(a).count() == members(b).count() && members(a).all(is_in_b)
        }
        _ => without_zeros(a) == without_zeros(b),
    }
}

pub(crate) fn get_string(object: &str, name: &str) -> Option<String> {
    get(object, name).and_then(string)
}

/// `object` with this member set in its place or at the end, or removed.
pub fn with(object: &str, name: &str, mut value: Option<&str>) -> String {
    let mut out = String::from("{");
    let mut add = |name: &str, value: &str| {
        let separator = if out.len() > 1 { "," } else { "" };
        out.extend([separator, name, ":", value]);
    };
    for member in members(object) {
        if let Some(kept) = if member.is(name) { value.take() } else { Some(member.value) } {
            add(member.name, kept);
        }
    }
    if let Some(value) = value {
        add(&quote(name), value);
    }
    out + "}"
}

pub(crate) fn array(elements: &[impl AsRef<str>]) -> String {
    let elements: Vec<_> = elements.iter().map(AsRef::as_ref).collect();
    ["[", &elements.join(","), "]"].concat()
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string serialises")
}

/// The text of a string literal, with U+FFFD for any half of a surrogate pair.
pub fn string(quoted: &str) -> Option<String> {
    if !quoted.as_bytes().contains(&b'\\') {
        return quoted.strip_prefix('"')?.strip_suffix('"').map(String::from);
    }
    let rest = mend_surrogates(quoted.starts_with('"').then_some(quoted)?);
    let (mut units, mut text) = (rest[1..].strip_suffix('"')?.chars(), String::new());
    // This is not `serde_json::from_str`, whose typed errors bring float parsing and formatting with them. That
    // adds 11.8 kB to the gzipped wasm of every page, which is 8% of a chat's download.
    while let Some((plain, escaped)) = units.as_str().split_once('\\') {
        text.push_str(plain);
        units = escaped.chars();
        text.push(match units.next()? {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'u' => {
                let escapes = units.as_str();
                let first = code_unit(escapes)?;
                let second = escapes.get(6..).and_then(code_unit).unwrap_or_default();
                let c = char::decode_utf16([first, second]).next()?.ok()?;
                units = escapes[6 * c.len_utf16() - 2..].chars();
                c
            }
            other => other,
        });
    }
    Some(text + units.as_str())
}

/// Whether `quoted` is a string that can serve as a name: decoding it loses nothing.
pub(crate) fn is_name(quoted: &str) -> bool {
    quoted.starts_with('"') && matches!(mend_surrogates(quoted), Cow::Borrowed(_))
}

fn code_unit(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits.get(..4)?, 16).ok()
}

pub(super) fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| text.get(at..)?.strip_prefix("\\u").and_then(code_unit);
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended.to_mut().replace_range(at + 2..at + 6, "fffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// A number's value, near enough to rank and compare scores.
pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_level_is_split() {
        let object = r#"{"a":{"b":[1,"},"]},"c":"\"","d":2}"#;
        let all: Vec<_> = members(object).map(|member| (member.name, member.value)).collect();
        assert_eq!(all, [("\"a\"", r#"{"b":[1,"},"]}"#), ("\"c\"", r#""\"""#), ("\"d\"", "2")]);
        assert_eq!(elements(r#"[[1,2],"]",{}]"#).collect::<Vec<_>>(), ["[1,2]", "\"]\"", "{}"]);
        assert_eq!(members("{}").count() + members(r#"["a"]"#).count() + elements("[]").count(), 0);
    }

    #[test]
    fn a_member_is_set_in_place() {
        let object = r#"{"\u0061":1.0,"b":2,"a":3}"#;
        assert_eq!(with(object, "a", Some("4")), r#"{"\u0061":4,"b":2}"#);
        assert_eq!(with(object, "a", None), r#"{"b":2}"#);
        assert_eq!(with("{}", "\"", Some("1")), r#"{"\"":1}"#);
    }

    #[test]
    fn strings_decode_as_serde_json_does_but_for_lone_surrogates() {
        let every = r#""é\"\\\/\b\f\n\r\t\u00e9\ud83e\uddc1\\ud83d""#;
        assert_eq!(string(every), serde_json::from_str(every).ok());
        assert_eq!(string(r#""\uD83D \udc00\ud83d""#).unwrap(), "\u{fffd} \u{fffd}\u{fffd}");
        assert_eq!(string("1"), None);
    }
}
