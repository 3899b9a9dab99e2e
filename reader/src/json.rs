//! Looking around in an event without building a tree of it. Most of a log's bytes are strings that nobody asks for.

use logkeel_core::wire::{self, Member};

/// No program's line has more. An event of millions would otherwise take many times its size in memory.
const MOST_MEMBERS: usize = 100_000;

/// The text of a JSON value. A member that is absent is `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value<'a>(pub(crate) &'a str);

impl<'a> Value<'a> {
    pub(crate) const NULL: Self = Self("null");

    pub(crate) fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub(crate) fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub(crate) fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub(crate) fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// A string as it is written, or else "". It suits kinds and IDs, which have no escapes.
    pub(crate) fn word(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    /// A string's text, unless it is blank.
    pub(crate) fn text(self) -> Option<String> {
        wire::string(self.0).filter(|text| !text.trim().is_empty())
    }

    /// A whole number, or else 0.
    pub(crate) fn count(self) -> u64 {
        self.0.parse().unwrap_or(0)
    }

    /// One member. To get several of a large object, take the [`object`](Self::object) first.
    pub(crate) fn get(self, name: &str) -> Self {
        wire::get(self.0, name).map_or(Self::NULL, Self)
    }

    /// It has no members unless the value is an object.
    pub(crate) fn object(self) -> Object<'a> {
        Object { value: self, members: wire::members(self.0).take(MOST_MEMBERS).collect() }
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        wire::elements(self.0).map(Self)
    }

    pub(crate) fn objects(self) -> impl Iterator<Item = Object<'a>> {
        self.elements().map(Self::object)
    }
}

/// An object whose members have been found.
pub(crate) struct Object<'a> {
    pub(crate) value: Value<'a>,
    members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    pub(crate) fn members(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.members.iter().map(|member| (Value(member.name).word(), Value(member.value)))
    }

    fn find(&self, name: &str) -> Option<Value<'a>> {
        self.members().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub(crate) fn get(&self, name: &str) -> Value<'a> {
        self.find(name).unwrap_or(Value::NULL)
    }

    pub(crate) fn word(&self, name: &str) -> &'a str {
        self.get(name).word()
    }

    pub(crate) fn kind(&self) -> &'a str {
        self.word("type")
    }

    /// Whether it has all of these members, if only as `null`.
    pub(crate) fn has(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.find(name).is_some())
    }

    /// The first of these members that is not `null`.
    pub(crate) fn first(&self, names: &[&str]) -> Value<'a> {
        names
            .iter()
            .map(|name| self.get(name))
            .find(|value| !value.is_null())
            .unwrap_or(Value::NULL)
    }
}
