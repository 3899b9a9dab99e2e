//! An object whose members are looked up many times.

use alloc::{string::String, vec::Vec};
use core::ops::Range;

use super::{members, string};

/// Valid, compact JSON text, with the place of each member's value. Finding a member scans no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IndexedObject {
    text: String,
    members: Vec<(Name, Range<usize>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Name {
    At(Range<usize>),
    /// What a name means that is written with escapes.
    Decoded(Option<String>),
}

impl IndexedObject {
    pub(crate) fn new(text: String) -> Self {
        let start_of = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let mut index = Vec::with_capacity(16);
        for member in members(&text) {
            let (name_start, value_start) = (start_of(member.name), start_of(member.value));
            let name = if member.name.as_bytes().contains(&b'\\') {
                Name::Decoded(string(member.name))
            } else {
                Name::At(name_start + 1..name_start + member.name.len() - 1)
            };
            index.push((name, value_start..value_start + member.value.len()));
        }
        Self { text, members: index }
    }

    /// The value of the first member with this name.
    pub(crate) fn get(&self, wanted: &str) -> Option<&str> {
        for (name, value) in &self.members {
            let is_wanted = match name {
                Name::At(at) => {
                    at.end - at.start == wanted.len() && self.text.get(at.clone()) == Some(wanted)
                }
                Name::Decoded(name) => name.as_deref() == Some(wanted),
            };
            if is_wanted {
                return self.text.get(value.clone());
            }
        }
        None
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_scan_does() {
        for text in [r#"{"\u0061":1,"a":2,"":{"b":"},"},"é":[]}"#, "{}", r#"["a"]"#] {
            for name in ["a", "b", "", "é", r"\u0061"] {
                assert_eq!(
                    IndexedObject::new(text.into()).get(name),
                    super::super::get(text, name)
                );
            }
        }
    }
}
