//! Changes to session info.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::time::Duration;

use super::info::{Info, Parent, STAMPS};
use crate::{Cursor, Error, Json, Result, SessionId, Timestamp, ToJson, json};

/// Some fields of a session's info to set, or to clear with `None`. The others stay as they are,
/// even if another writer has just changed them.
#[derive(Clone, Debug)]
#[must_use]
pub struct InfoChange {
    /// Each field's name and JSON text, in order.
    fields: Result<Vec<(String, String)>>,
}

impl InfoChange {
    /// A change of nothing.
    pub fn new() -> Self {
        Self { fields: Ok(Vec::new()) }
    }

    /// The change that a JSON object describes. Its members are named like the methods here, in
    /// camel case, with times in seconds. `null` clears one.
    pub fn from_json(object: &Json) -> Self {
        if !object.raw().starts_with('{') {
            return Self {
                fields: Err(Error::invalid_argument("a change of info must be an object")),
            };
        }
        let field = |member: json::Member<'_>| {
            (json::string(member.name).unwrap_or_default(), member.value.into())
        };
        Self { fields: Ok(json::members(object.raw()).map(field).collect()) }
    }

    fn set(self, name: &str, value: Result<String>) -> Self {
        let fields = self.fields.and_then(|mut fields| {
            fields.push((name.into(), value?));
            Ok(fields)
        });
        Self { fields }
    }

    fn set_json(self, name: &str, value: &(impl ToJson + ?Sized)) -> Self {
        self.set(name, value.to_json().map(|json| json.text))
    }

    fn set_texts(self, name: &str, texts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let quoted: Vec<_> = texts.into_iter().map(|text| json::quote(text.as_ref())).collect();
        self.set(name, Ok(json::array(&quoted)))
    }

    /// Sets the title.
    pub fn title<'a>(self, title: impl Into<Option<&'a str>>) -> Self {
        self.set_json("title", &title.into())
    }

    /// Replaces the tags.
    pub fn tags(self, tags: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.set_texts("tags", tags)
    }

    /// Sets the agent.
    pub fn agent<'a>(self, agent: impl Into<Option<&'a str>>) -> Self {
        self.set_json("agent", &agent.into())
    }

    /// Sets the owning actor.
    pub fn actor<'a>(self, actor: impl Into<Option<&'a str>>) -> Self {
        self.set_json("actor", &actor.into())
    }

    /// Replaces the other actors.
    pub fn actors(self, actors: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.set_texts("actors", actors)
    }

    /// Sets the team.
    pub fn team<'a>(self, team: impl Into<Option<&'a str>>) -> Self {
        self.set_json("team", &team.into())
    }

    /// Sets one of the caller's own values, and leaves the others. JSON's `null` removes it.
    /// NaN and the infinities are refused, since their JSON is `null` too.
    pub fn custom(self, name: &str, value: &(impl ToJson + ?Sized)) -> Self {
        if value.is_non_finite() {
            let cause =
                format!("custom.{} would become null, which removes it", name.escape_default());
            return self.set("custom", Err(Error::invalid_argument(cause)));
        }
        self.set("custom", value.to_json().map(|json| json::with("{}", name, Some(json.raw()))))
    }

    /// Sets where the session was imported from.
    pub fn source(self, source: &(impl ToJson + ?Sized)) -> Self {
        self.set_json("source", source)
    }

    /// Sets the session that this one came from, and the last record that the two have in common. For a subagent's
    /// session that is [`Cursor::START`].
    pub fn parent(self, id: &SessionId, cursor: Cursor) -> Self {
        self.set("parent", Ok(Parent::text(id, cursor)))
    }

    /// Sets how long the session may be idle.
    pub fn ttl(self, ttl: impl Into<Option<Duration>>) -> Self {
        let seconds = ttl.into().map(|ttl| Timestamp::from_duration(ttl).to_string());
        self.set("ttl", Ok(seconds.unwrap_or_else(|| "null".into())))
    }

    /// Sets how many records the log is [trimmed](crate::op::Trim) to as it grows; 0 is no cap.
    ///
    /// An append trims first once the log is over the cap by more than a quarter. Other handles that
    /// are appending notice a new cap within 1,000 records, or a tenth of a second if that is later.
    pub fn cap(self, records: impl Into<Option<u64>>) -> Self {
        self.set_json("cap", &records.into())
    }

    /// Sets the time of creation, for a session that began elsewhere.
    pub fn created(self, time: Timestamp) -> Self {
        self.set("created", Ok(time.to_string()))
    }

    /// Sets the time of last activity. A later last record still counts.
    pub fn last_active(self, time: Timestamp) -> Self {
        self.set("lastActive", Ok(time.to_string()))
    }

    /// This change, then `later`.
    pub(crate) fn then(self, later: Self) -> Self {
        Self { fields: self.fields.and_then(|fields| Ok([fields, later.fields?].concat())) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fields.as_ref().is_ok_and(Vec::is_empty)
    }

    /// Makes the change, and gives `stamp` to each field that it sets or clears.
    pub(crate) fn apply(&self, info: &mut Info, stamp: Timestamp) -> Result<()> {
        let (mut stamps, stamp) =
            (String::from(info.member(STAMPS).unwrap_or("{}")), stamp.to_string());
        for (name, value) in self.fields.as_ref().map_err(Clone::clone)? {
            if name == "custom" && value != "null" {
                for member in json::members(value) {
                    stamps = json::with(&stamps, &custom_stamp(member.name), Some(&stamp));
                }
            } else {
                stamps = json::with(&stamps, name, Some(&stamp));
            }
            let stored = stored_form(name, value, info.text()).map_err(|wanted| {
                Error::invalid_argument(format!("the info's {} {wanted}", json::quote(name)))
            })?;
            info.set_text(name, (value != "null").then_some(&stored));
        }
        info.set_text(STAMPS, Some(&stamps));
        // An info that grew past the limits could not be read back.
        json::compact_valid(info.text()).map(drop)
    }
}

impl Default for InfoChange {
    fn default() -> Self {
        Self::new()
    }
}

/// The name under which the stamp of a member of `custom` is kept, given the member's quoted name.
pub(super) fn custom_stamp(quoted: &str) -> String {
    ["custom.", &json::string(quoted).unwrap_or_default()].concat()
}

/// Whether a caller could have set the field `name` to the JSON text `value`.
#[cfg(feature = "sync")]
pub(crate) fn is_valid_field(name: &str, value: &str) -> bool {
    stored_form(name, value, "{}").is_ok()
}

/// What setting a field of `info` to `value` stores, or what is wrong with that.
fn stored_form(name: &str, value: &str, info: &str) -> Result<String, &'static str> {
    let is_string = |value: &str| value.starts_with('"');
    let (fits, wanted) = match name {
        "title" => (is_string(value), "must be a string"),
        "agent" | "actor" | "team" => {
            (json::is_name(value), "must be a string of whole characters")
        }
        "tags" | "actors" => (
            value.starts_with('[') && json::elements(value).all(is_string),
            "must be an array of strings",
        ),
        "ttl" | "created" | "lastActive" => {
            (Timestamp::parse(value).is_some(), "must be in seconds, and not negative")
        }
        "cap" => (json::integer(value.as_bytes()).is_some(), "must be a whole number"),
        "custom" => (
            value.starts_with('{') && json::members(value).all(|member| json::is_name(member.name)),
            "must be an object whose names are of whole characters",
        ),
        "parent" => (Parent::parse(value).is_some(), "must have an id and a cursor"),
        "source" => (true, ""),
        _ => return Err("doesn't exist; a value of your own goes in \"custom\""),
    };
    if !fits && value != "null" {
        return Err(wanted);
    }
    Ok(match name {
        "tags" | "actors" => {
            let mut distinct = Vec::new();
            for element in json::elements(value) {
                distinct.extend(Some(element).filter(|element| !distinct.contains(element)));
            }
            json::array(&distinct)
        }
        "custom" => json::members(value).fold(
            json::get(info, name).unwrap_or("{}").into(),
            |custom: String, member| {
                let name = json::string(member.name).unwrap_or_default();
                json::with(&custom, &name, Some(member.value).filter(|&value| value != "null"))
            },
        ),
        _ => value.into(),
    })
}
