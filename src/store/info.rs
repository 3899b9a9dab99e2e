//! Session info: what is stored in `info.json`, and what a caller sees.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::fmt::Display;
use core::time::Duration;

use super::open::FORMAT_VERSION;
use super::view::View;
use crate::{Cursor, Document, Error, Json, Result, SessionId, Timestamp, json};

/// What is known of a session, apart from its records and documents.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its ID, or in a list the name of its folder if damage hides the ID.
    pub id: String,
    /// Its title.
    pub title: Option<String>,
    /// Its tags, each once.
    pub tags: Vec<String>,
    /// The agent that it belongs to.
    pub agent: Option<String>,
    /// The actor that owns it, and whose erasure removes it.
    pub actor: Option<String>,
    /// Other actors who take part.
    pub actors: Vec<String>,
    /// Its team.
    pub team: Option<String>,
    /// The caller's own values, as an object.
    pub custom: Json,
    /// Where it was imported from, with its original ID.
    pub source: Option<Json>,
    /// What it was forked from.
    pub parent: Option<Parent>,
    /// How long it may be idle before [`Store::remove_expired`](crate::Store) removes it.
    pub ttl: Option<Duration>,
    /// How many records it is trimmed to as it grows.
    pub cap: Option<u64>,
    /// When it was created, if that is known.
    pub created: Option<Timestamp>,
    /// The time of its last record or document, or else of its creation. Changing its info doesn't
    /// count.
    pub last_active: Timestamp,
    /// How many records it has, counting any that damage hides or has destroyed.
    pub records: u64,
    /// The cursor of its last record.
    pub cursor: Cursor,
    /// The size of its log.
    pub bytes: u64,
    /// The document that a list was asked to bring along.
    pub document: Option<Document>,
    /// In a list, what kept it from being read in full. The other fields say what could be.
    pub error: Option<Error>,
}

/// Where a fork branched off. That session may since have changed or gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parent {
    /// The session's ID.
    pub id: String,
    /// The last record that the two had in common.
    pub cursor: Cursor,
}

impl Parent {
    fn parse(text: &str) -> Option<Self> {
        Some(Self {
            id: json::get_string(text, "id")?,
            cursor: json::get_string(text, "cursor")?.parse().ok()?,
        })
    }
}

impl SessionInfo {
    pub(super) fn new(id: String, view: Option<&View>) -> Self {
        let info = view.and_then(|view| view.info.as_ref());
        let text = info.map_or("{}", |info| &info.text);
        let strings = |name| info.into_iter().flat_map(|info| info.strings(name)).collect();
        let cursor = view.map_or(Cursor::START, |view| view.end.cursor());
        Self {
            id,
            title: json::get_string(text, "title"),
            tags: strings("tags"),
            agent: json::get_string(text, "agent"),
            actor: json::get_string(text, "actor"),
            actors: strings("actors"),
            team: json::get_string(text, "team"),
            custom: Json::from_checked(json::get(text, "custom").unwrap_or("{}")),
            source: json::get(text, "source").map(Json::from_checked),
            parent: json::get(text, "parent").and_then(Parent::parse),
            cap: info.and_then(Info::cap),
            ttl: info.and_then(Info::ttl),
            created: info.and_then(|info| info.time("created")),
            last_active: view.map(View::last_active).unwrap_or_default(),
            records: cursor.seq.saturating_sub(info.map_or(0, Info::base)),
            cursor,
            bytes: view.map_or(0, |view| view.log.len()),
            document: None,
            error: None,
        }
    }
}

/// `info.json`. It stays text, so that a change leaves every other member as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Info {
    /// The true ID, which the folder's name may only stand for.
    pub(super) id: SessionId,
    /// Tells this session from an earlier or later one with the same ID.
    pub(super) instance: u64,
    pub(super) text: String,
}

impl Info {
    pub(super) fn new(id: &SessionId, instance: u64, created: Timestamp) -> Self {
        let text =
            format!("{{\"id\":\"{id}\",\"instance\":\"{instance:016x}\",\"created\":{created}}}");
        Self { id: id.clone(), instance, text }
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let text = json::compact(simdutf8::basic::from_utf8(bytes).ok()?).ok()?.text.into_owned();
        let id = SessionId::new(&json::get_string(&text, "id")?).ok()?;
        let instance = u64::from_str_radix(&json::get_string(&text, "instance")?, 16).ok()?;
        Some(Self { id, instance, text })
    }

    pub(super) fn encode(self) -> Vec<u8> {
        (self.text + "\n").into()
    }

    pub(super) fn set(&mut self, name: &str, value: Option<&str>) {
        self.text = json::with(&self.text, name, value);
    }

    /// Sets a count or a time, or leaves it out if it is zero.
    pub(super) fn set_number(&mut self, name: &str, value: &dyn Display) {
        self.set(name, Some(&*value.to_string()).filter(|&text| text != "0"));
    }

    /// The text of another session's info, as this session's.
    pub(super) fn adopt(&mut self, text: &str) {
        self.text = json::with(text, "id", Some(&json::quote(self.id.as_str())));
        self.set("instance", Some(&format!("\"{:016x}\"", self.instance)));
    }

    /// Its text for another store, where the session will be another instance.
    pub(super) fn portable(mut self, id: &SessionId) -> String {
        self.set("id", Some(&json::quote(id.as_str())));
        self.set("instance", None);
        self.text
    }

    /// The text that a fork at `cursor` starts with.
    pub(super) fn of_fork(mut self, parent: &SessionId, cursor: Cursor, now: Timestamp) -> String {
        self.set("source", None);
        self.set("created", Some(&now.to_string()));
        self.set("parent", Some(&format!("{{\"id\":\"{parent}\",\"cursor\":\"{cursor}\"}}")));
        self.text
    }

    pub(super) fn strings(&self, name: &str) -> impl Iterator<Item = String> {
        json::elements(json::get(&self.text, name).unwrap_or_default()).filter_map(json::string)
    }

    pub(super) fn time(&self, name: &str) -> Option<Timestamp> {
        json::get(&self.text, name).and_then(Timestamp::parse)
    }

    pub(super) fn ttl(&self) -> Option<Duration> {
        self.time("ttl").map(Timestamp::since_epoch)
    }

    fn count(&self, name: &str) -> u64 {
        let count = json::get(&self.text, name).and_then(|value| json::integer(value.as_bytes()));
        count.unwrap_or(0).min(crate::limits::SEQ)
    }

    pub(super) fn cap(&self) -> Option<u64> {
        Some(self.count("cap")).filter(|&cap| cap > 0)
    }

    /// Fails if a later format has marked the session as its own.
    pub(super) fn check_format(&self) -> Result<()> {
        if self.count("format") > FORMAT_VERSION {
            return Err(Error::newer_format("the session"));
        }
        Ok(())
    }

    /// The last `seq` of the records that were replaced or trimmed.
    pub(super) fn base(&self) -> u64 {
        self.count("base")
    }

    /// The last `seq` that a repair found lost, if the log still ends with the record before those.
    pub(super) fn gap_after(&self, last: Cursor) -> Option<u64> {
        let gap = json::get(&self.text, "gap")?;
        let through = json::integer(json::get(gap, "through")?.as_bytes())?.min(crate::limits::SEQ);
        (json::get_string(gap, "after")?.parse() == Ok(last)).then_some(through)
    }

    pub(super) fn set_gap(&mut self, after: Cursor, through: Option<u64>) {
        match through {
            // With no record to follow, the numbering just starts later.
            Some(through) if after == Cursor::START => self.set_number("base", &through),
            _ => {
                let gap = through
                    .map(|through| format!("{{\"after\":\"{after}\",\"through\":{through}}}"));
                self.set("gap", gap.as_deref());
            }
        }
    }

    /// The version that documents last got. One count for them all keeps a version from coming back
    /// after a document is removed.
    pub(super) fn revision(&self) -> u64 {
        self.count("revision")
    }

    /// The agent and the actor that own the session. With no agent, it is the one named "".
    pub(super) fn owner(&self) -> Option<(String, String)> {
        let actor = json::get_string(&self.text, "actor")?;
        Some((json::get_string(&self.text, "agent").unwrap_or_default(), actor))
    }
}
