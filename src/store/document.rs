//! Documents: named JSON values that are replaced whole.

use alloc::{format, string::String, vec::Vec};

use super::{Session, Store, layout};
use crate::backend::{Capability, Key, Version};
use crate::log::alone;
use crate::{Cursor, Error, Json, Result, Timestamp, ToJson, json};

/// The document whose `env` may hold secrets.
pub(crate) const SPAWN_DOCUMENT: &str = "spawn";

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
    /// The log's last `seq` before it was written, by which an export tells whether it is new.
    pub(super) after: u64,
    /// Orders its versions across stores. Unlike `ts` it is no caller's, and never steps back.
    pub(super) stamp: Timestamp,
}

impl Document {
    /// The same document, with `***` for each value in the `env` of a spawn config.
    #[must_use]
    #[doc(hidden)]
    pub fn masked(self) -> Self {
        self.with_env(|env| {
            let names: Vec<_> =
                json::members(env).map(|member| format!("{}:\"***\"", member.name)).collect();
            Some(format!("{{{}}}", names.join(",")))
        })
    }

    /// The same document, without the `env` of a spawn config.
    pub(super) fn without_secrets(self) -> Self {
        self.with_env(|_| None)
    }

    /// The same document, with the `env` of the spawn config that it replaces if it has none: an
    /// archive may have left that out.
    pub(super) fn keeping_secrets_of(self, stored: &Self) -> Self {
        let [own, env] = [&self, stored].map(|document| json::get(document.value.raw(), "env"));
        if self.name != SPAWN_DOCUMENT
            || own.is_some()
            || env.is_none()
            || !self.value.raw().starts_with('{')
        {
            return self;
        }
        Self { value: Json::from_checked(json::with(self.value.raw(), "env", env)), ..self }
    }

    fn with_env(self, change: fn(&str) -> Option<String>) -> Self {
        let Some(env) = json::get(self.value.raw(), "env").filter(|_| self.name == SPAWN_DOCUMENT)
        else {
            return self;
        };
        let value = json::with(self.value.raw(), "env", change(env).as_deref());
        Self { value: Json::from_checked(value), ..self }
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>> {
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

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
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
    pub(super) fn is_later_than(&self, other: &Self) -> bool {
        self.stamp > other.stamp
    }
}

/// A document to write or remove, as part of an [update](Session::update).
#[derive(Clone, Debug)]
#[must_use]
pub struct DocumentChange {
    pub(super) name: String,
    pub(super) value: Result<Option<Json>>,
    pub(super) version: Option<u64>,
    pub(super) taken_at: Option<TakenAt>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TakenAt {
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

impl Store {
    pub(super) async fn read_document(&self, key: &Key) -> Result<Option<(Version, Document)>> {
        let [Some(slice)] = self.read([(key, super::WHOLE_VALUE)]).await? else { return Ok(None) };
        let document = Document::decode(&slice.bytes).ok_or_else(|| Error::unreadable(key))?;
        Ok(Some((slice.version, document)))
    }
}

impl Session {
    /// Reads one document, or else all of them in order of name.
    pub(super) async fn load_documents(&self, name: Option<&str>) -> Result<Vec<Document>> {
        let (store, keys) = (self.store(), self.keys());
        store.require(Capability::Documents)?;
        let wanted = match name {
            Some(name) => [keys.document(name)].into(),
            None => store.keys_named(&keys.documents(), layout::is_document).await?,
        };
        let mut documents: Vec<Document> = Vec::new();
        for key in wanted {
            if let Some((_, document)) = store.read_document(&key).await?
                && !keys.is_copy_of_document(&key, &document.name)
            {
                documents.insert(
                    documents.partition_point(|other| other.name < document.name),
                    document,
                );
            }
        }
        // Last, so that these can't be the documents of a session that has replaced this one.
        self.view().await?;
        Ok(documents)
    }
}
