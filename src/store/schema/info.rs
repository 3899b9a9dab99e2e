//! A session's `info.json`.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::fmt::Display;

use super::format::LATEST;
use crate::json::IndexedObject;
use crate::{Cursor, Error, Json, Result, SessionId, Timestamp, json, limits};

/// A member of the info that holds a `T`: its name, and how to read its JSON text.
#[derive(Clone, Copy)]
pub(crate) struct Field<T>(pub(super) &'static str, fn(&str) -> Option<T>);

pub(crate) const TITLE: Field<String> = Field("title", json::string);
pub(crate) const AGENT: Field<String> = Field("agent", json::string);
pub(crate) const ACTOR: Field<String> = Field("actor", json::string);
pub(crate) const TEAM: Field<String> = Field("team", json::string);
pub(crate) const TAGS: Field<Vec<String>> = Field("tags", strings);
pub(crate) const ACTORS: Field<Vec<String>> = Field("actors", strings);
pub(crate) const CUSTOM: Field<Json> = Field("custom", |text| Some(Json::from_checked(text)));
pub(crate) const SOURCE: Field<Json> = Field("source", CUSTOM.1);
pub(crate) const PARENT: Field<Parent> = Field("parent", Parent::parse);
pub(crate) const TTL: Field<Timestamp> = Field("ttl", Timestamp::parse);
pub(crate) const CAP: Field<u64> = Field("cap", count);
pub(crate) const CREATED: Field<Timestamp> = Field("created", Timestamp::parse);
pub(crate) const LAST_ACTIVE: Field<Timestamp> = Field("lastActive", Timestamp::parse);
/// When the info or a document last changed. Unlike the clock, it never goes back.
pub(crate) const STAMP: Field<Timestamp> = Field("stamp", Timestamp::parse);
/// The stamp of the last change to the info itself.
pub(crate) const CHANGED: Field<Timestamp> = Field("changed", Timestamp::parse);
/// The last `seq` of the records that were replaced or trimmed.
pub(crate) const BASE: Field<u64> = Field("base", count);
/// The version of the document that was written last. All documents share this counter, so that one
/// which is removed and written again doesn't repeat a version.
pub(crate) const REVISION: Field<u64> = Field("revision", count);
/// The store's format, from 2 on. It keeps an earlier version that already has the store open from using
/// the session.
pub(crate) const FORMAT: Field<u64> = Field("format", count);
/// Set once the session has had a branch or has synced, so that removing records takes more than cutting its
/// log. It is a random number, renewed whenever the branches or the removal markers change.
pub(crate) const HISTORY: Field<u64> = Field("history", count);
/// The member that has the stamp of the last change to each field, and to each member of `custom`.
pub(super) const STAMPS: &str = "stamps";
/// What tells of the store that a session is in, and so is not copied with it.
const LOCAL_MEMBERS: [&str; 3] = ["instance", FORMAT.0, HISTORY.0];

#[expect(clippy::unnecessary_wraps, reason = "a field's reader may fail")]
fn strings(array: &str) -> Option<Vec<String>> {
    Some(json::elements(array).filter_map(json::string).collect())
}

/// A count of 0 is the same as none.
fn count(text: &str) -> Option<u64> {
    json::integer(text.as_bytes()).filter(|&count| count > 0).map(|count| count.min(limits::SEQ))
}

/// Where a fork branched off, or which session started a subagent. That session may since have changed or gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parent {
    /// The session's ID.
    pub id: String,
    /// The last record that the two had in common.
    pub cursor: Cursor,
}

impl Parent {
    pub(super) fn text(id: &SessionId, cursor: Cursor) -> String {
        format!("{{\"id\":\"{id}\",\"cursor\":\"{cursor}\"}}")
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        Some(Self {
            id: json::get_string(text, "id")?,
            cursor: json::get_string(text, "cursor")?.parse().ok()?,
        })
    }
}

/// The content of `info.json`, read and changed through typed [`Field`]s. A change keeps the text and the
/// order of every other member, including those that a later version wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Info {
    /// The session's ID. Its folder's name may be only a hash of that.
    pub(crate) id: SessionId,
    /// A random number that tells this session from an earlier or later one with the same ID.
    pub(crate) instance: u64,
    members: IndexedObject,
}

impl Info {
    pub(crate) fn new(id: &SessionId, instance: u64, created: Timestamp) -> Self {
        let text =
            format!("{{\"id\":\"{id}\",\"instance\":\"{instance:016x}\",\"created\":{created}}}");
        Self { id: id.clone(), instance, members: IndexedObject::new(text) }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let text = json::compact(simdutf8::basic::from_utf8(bytes).ok()?).ok()?.text.into_owned();
        Self::of_valid_text(text)
    }

    /// [`parse`](Self::parse), for text that is known to be valid and compact JSON.
    pub(crate) fn of_valid_text(text: String) -> Option<Self> {
        let members = IndexedObject::new(text);
        let id = SessionId::new(&json::string(members.get("id")?)?).ok()?;
        let instance = u64::from_str_radix(&json::string(members.get("instance")?)?, 16).ok()?;
        Some(Self { id, instance, members })
    }

    pub(super) fn text(&self) -> &str {
        self.members.text()
    }

    pub(crate) fn encode(self) -> Vec<u8> {
        (self.members.into_text() + "\n").into()
    }

    /// The info in an archive, which has no instance, as that of the session `id`.
    pub(crate) fn from_portable(id: &SessionId, text: String) -> Self {
        Self { id: id.clone(), instance: 0, members: IndexedObject::new(text) }
    }

    /// The text for an archive. In another store, the session will be another instance, in that store's format.
    pub(crate) fn into_portable(mut self, id: &SessionId) -> String {
        self.set_text("id", Some(&json::quote(id.as_str())));
        for name in LOCAL_MEMBERS {
            self.set_text(name, None);
        }
        self.members.into_text()
    }

    /// Whether the two have the same members, in any order, apart from their IDs and what is local to a store.
    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|info| info.clone().into_portable(&self.id));
        own.len() == other.len()
            && json::members(&own)
                .all(|a| json::members(&other).any(|b| (a.name, a.value) == (b.name, b.value)))
    }

    pub(crate) fn get<T>(&self, Field(name, parse): Field<T>) -> Option<T> {
        self.member(name).and_then(parse)
    }

    pub(crate) fn base(&self) -> u64 {
        self.get(BASE).unwrap_or(0)
    }

    pub(crate) fn revision(&self) -> u64 {
        self.get(REVISION).unwrap_or(0)
    }

    /// The agent and the actor that own the session. With no agent, it is the one named "".
    pub(crate) fn owner(&self) -> Option<(String, String)> {
        Some((self.get(AGENT).unwrap_or_default(), self.get(ACTOR)?))
    }

    /// Sets a count or a time.
    pub(crate) fn set<T: Display + Copy>(&mut self, Field(name, _): Field<T>, value: T) {
        self.set_text(name, Some(&value.to_string()));
    }

    /// Sets a count or a time, or removes it if `value` is zero.
    pub(crate) fn set_or_clear<T: Display + Copy>(&mut self, Field(name, _): Field<T>, value: T) {
        self.set_text(name, Some(&*value.to_string()).filter(|&text| text != "0"));
    }

    pub(crate) fn set_text(&mut self, name: &str, value: Option<&str>) {
        self.members = IndexedObject::new(json::with(self.text(), name, value));
    }

    /// Takes every member of `other`, except the ID and what is local to a store.
    pub(crate) fn adopt(&mut self, other: &Self) {
        let own = core::mem::replace(&mut self.members, other.members.clone());
        for name in ["id"].into_iter().chain(LOCAL_MEMBERS) {
            self.set_text(name, own.get(name));
        }
    }

    /// The JSON text of a member.
    pub(crate) fn member(&self, name: &str) -> Option<&str> {
        self.members.get(name)
    }

    /// The info that a fork of the session `parent` at `cursor` starts with.
    pub(crate) fn for_fork(mut self, parent: &SessionId, cursor: Cursor, now: Timestamp) -> Self {
        self.set_text(SOURCE.0, None);
        self.set(CREATED, now);
        self.set_text(PARENT.0, Some(&Parent::text(parent, cursor)));
        self
    }

    /// Fails if a later format has marked the session as its own.
    pub(crate) fn check_format(&self) -> Result<()> {
        if self.get(FORMAT) > Some(LATEST) {
            Err(Error::newer_format("the session"))
        } else {
            Ok(())
        }
    }

    /// The last `seq` that a repair found lost, if the log still ends with the record before those.
    pub(crate) fn gap_after(&self, last: Cursor) -> Option<u64> {
        let gap = self.member("gap")?;
        let through = json::integer(json::get(gap, "through")?.as_bytes())?.min(limits::SEQ);
        (json::get_string(gap, "after")?.parse() == Ok(last)).then_some(through)
    }

    pub(crate) fn set_gap(&mut self, after: Cursor, through: Option<u64>) {
        match through {
            // With no record to follow, the numbering just starts later.
            Some(through) if after == Cursor::START => self.set_or_clear(BASE, through),
            _ => {
                let gap = through
                    .map(|through| format!("{{\"after\":\"{after}\",\"through\":{through}}}"));
                self.set_text("gap", gap.as_deref());
            }
        }
    }
}
