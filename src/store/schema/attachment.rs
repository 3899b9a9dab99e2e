//! An attachment is two objects: its bytes, and its metadata in the form of a document.

use alloc::{format, string::String};

use super::document::Document;
use crate::{Error, Json, Result, Timestamp, hash, json};

/// What is known of an attachment without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AttachmentMeta {
    pub(crate) hash: String,
    pub(crate) size: u64,
    pub(crate) media_type: Option<String>,
    /// The log's last `seq` before it was stored.
    pub(crate) after: u64,
}

impl AttachmentMeta {
    pub(crate) fn to_document(&self) -> Document {
        let size = format!("{{\"size\":{}}}", self.size);
        let value =
            json::with(&size, "type", self.media_type.as_deref().map(json::quote).as_deref());
        Document {
            name: self.hash.clone(),
            version: 1,
            ts: Timestamp::default(),
            cursor: None,
            value: Json::from_checked(value),
            after: self.after,
            stamp: Timestamp::default(),
        }
    }

    pub(crate) fn from_document(document: Document) -> Option<Self> {
        let size = json::integer(json::get(document.value.raw(), "size")?.as_bytes())?;
        let media_type = json::get_string(document.value.raw(), "type");
        let meta = Self { hash: document.name, size, media_type, after: document.after };
        hash::is_hash(&meta.hash).then_some(meta)
    }
}

pub(crate) fn check_hash(text: &str) -> Result<()> {
    let refusal = || Error::invalid_argument("an attachment's hash is 64 lower-case hex digits");
    hash::is_hash(text).then_some(()).ok_or_else(refusal)
}
