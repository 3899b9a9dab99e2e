//! Values: the parts of a unit, other than its records, each of which merges on its own.

use alloc::{format, string::String};

use serde::{Deserialize, Serialize};

use crate::id::storage_name;
use crate::store::schema::sync_state::{ValueKey, ValueKind, content_hash};
use crate::{Details, Error, Result, json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Value {
    pub(super) kind: ValueKind,
    pub(super) name: String,
    /// Its content, as compact JSON text.
    pub(super) json: String,
    /// For a document, its time and any cursor. For a fact or a relationship, the actor's name.
    pub(super) details: String,
}

impl Value {
    pub(super) fn new(kind: ValueKind, name: &str, json: &str) -> Self {
        Self { kind, name: name.into(), json: json.into(), details: String::new() }
    }

    pub(super) fn key(&self) -> ValueKey {
        match self.kind {
            // Listing a folder of documents then gives their keys.
            ValueKind::Document => self.kind.key(&storage_name(&self.name)),
            kind => kind.key(&self.name),
        }
    }

    pub(super) fn hash(&self) -> u64 {
        content_hash(&self.name, &self.json, &self.details)
    }

    /// Fails unless its content is JSON that a caller could have stored.
    pub(super) fn check_json(&self) -> Result<()> {
        if json::compact(&self.json)?.text == self.json { Ok(()) } else { Err(self.refusal()) }
    }

    pub(super) fn refusal(&self) -> Error {
        let name: String = self.name.chars().take(80).collect();
        invalid(&format!("the {} {} is not valid", kind_name(self.kind), json::quote(&name)))
    }
}

/// What a report calls a kind of value.
pub(super) fn kind_name(kind: ValueKind) -> &'static str {
    match kind {
        ValueKind::Attachment => "attachment",
        ValueKind::Custom => "custom",
        ValueKind::Document => "document",
        ValueKind::Env => "env",
        ValueKind::Fact => "fact",
        ValueKind::Info => "info",
        ValueKind::Move => "records",
        ValueKind::Relationship => "relationship",
        ValueKind::Tag => "tag",
    }
}

/// The error for something that no logkeel would have sent.
pub(super) fn invalid(cause: &str) -> Error {
    Error::InvalidMessage(Details::new(&format_args!("invalid sync message: {cause}")))
}
