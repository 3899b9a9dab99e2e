//! Documents: named JSON values that are replaced whole.

use alloc::{format, string::String, vec::Vec};

use crate::log::alone;
use crate::{Cursor, Json, Result, Timestamp, ToJson, json};

/// A named JSON value of a session.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// Its name, which may be any text.
    pub name: String,
    /// A number that is higher after each write, though not always by one.
    pub version: u64,
    /// When it was written.
    pub ts: Timestamp,
    /// The place in the log that it was taken at, if its writer gave one. To resume, load the
    /// document and read after this.
    pub cursor: Option<Cursor>,
    /// Its content.
    pub value: Json,
    /// The log's last `seq` before the document was written. An export after a cursor goes by it.
    pub(crate) after: u64,
    /// Decides which of two stores has the later version. Unlike `ts`, no caller sets it, and it never goes back.
    pub(crate) stamp: Timestamp,
}

impl Document {
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let cursor =
            self.cursor.map(|cursor| format!(",\"cursor\":\"{cursor}\"")).unwrap_or_default();
        let after =
            if self.after > 0 { format!(",\"after\":{}", self.after) } else { String::new() };
        let stamp = if self.stamp == self.ts {
            String::new()
        } else {
            format!(",\"stamp\":{}", self.stamp)
        };
        let (name, value) = (json::quote(&self.name), self.value.raw());
        alone::seal(
            self.version,
            self.ts,
            format!("{{\"name\":{name}{cursor}{after}{stamp},\"value\":{value}}}"),
        )
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (version, ts, line) = alone::unseal(bytes)?;
        let (mut name, mut cursor, mut after, mut stamp) = (None, None, 0, ts);
        for member in json::members(line) {
            match member.name {
                "\"name\"" => name = json::string(member.value),
                "\"cursor\"" => cursor = Some(json::string(member.value)?.parse().ok()?),
                "\"after\"" => after = json::integer(member.value.as_bytes())?,
                "\"stamp\"" => stamp = Timestamp::parse(member.value)?,
                "\"value\"" => {
                    let value = Json::from_checked(member.value);
                    return Some(Self { name: name?, version, ts, cursor, value, after, stamp });
                }
                _ => {}
            }
        }
        None
    }

    /// Of two versions of a document in different stores, the later one wins.
    pub(crate) fn is_later_than(&self, other: &Self) -> bool {
        self.stamp > other.stamp
    }
}

/// A document to write or remove, as part of an [update](crate::Session::update).
#[derive(Clone, Debug)]
#[must_use]
pub struct DocumentChange {
    pub(crate) name: String,
    pub(crate) value: Result<Option<Json>>,
    pub(crate) version: Option<u64>,
    pub(crate) taken_at: Option<TakenAt>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TakenAt {
    Cursor(Cursor),
    End,
}

impl DocumentChange {
    /// Creates or replaces a document.
    pub fn put(name: &str, value: &(impl ToJson + ?Sized)) -> Self {
        Self { value: value.to_json().map(Some), ..Self::remove(name) }
    }

    /// Removes a document, if there is one.
    pub fn remove(name: &str) -> Self {
        Self { name: name.into(), value: Ok(None), version: None, taken_at: None }
    }

    /// Fails the whole update with `VersionConflict` unless the document has this version now.
    /// 0 means that it must not exist.
    pub fn if_version(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Records the place in the log that the document was taken at.
    pub fn at(self, cursor: impl Into<Cursor>) -> Self {
        Self { taken_at: Some(TakenAt::Cursor(cursor.into())), ..self }
    }

    /// Records the end of the log as this update leaves it. If others may append meanwhile, give
    /// the update an `expect`.
    pub fn at_end(self) -> Self {
        Self { taken_at: Some(TakenAt::End), ..self }
    }
}
