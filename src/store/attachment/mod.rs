//! Attachments: bytes outside the log, named by their SHA-256.
//!
//! Each is two objects: its bytes, and a note of their size and type, in the form of a document.

mod new;
mod stored;

use alloc::{format, string::String};

pub(super) use self::new::{Arriving, discard};
pub use self::new::{Attachment, Upload, check_attachment_size};
pub use self::stored::StoredAttachment;
use super::Document;
use crate::{Error, Json, Result, Timestamp, hash, json};

/// What is known of an attachment without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Note {
    pub(super) hash: String,
    pub(super) size: u64,
    pub(super) media_type: Option<String>,
    /// The log's last `seq` before it was stored.
    pub(super) after: u64,
}

impl Note {
    pub(super) fn to_document(&self) -> Document {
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

    pub(super) fn from_document(document: Document) -> Option<Self> {
        let size = json::integer(json::get(document.value.raw(), "size")?.as_bytes())?;
        let media_type = json::get_string(document.value.raw(), "type");
        let note = Self { hash: document.name, size, media_type, after: document.after };
        hash::is_hash(&note.hash).then_some(note)
    }
}

pub(super) fn check_hash(text: &str) -> Result<()> {
    let refusal = || Error::invalid_argument("an attachment's hash is 64 lower-case hex digits");
    hash::is_hash(text).then_some(()).ok_or_else(refusal)
}
