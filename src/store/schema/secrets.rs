//! The one value that an archive and sync leave out unless they are asked not to: the `env` of a spawn config.

use super::document::Document;
use crate::{Json, json};

pub(crate) const SPAWN_DOCUMENT: &str = "spawn";

pub(crate) fn env(document: &Document) -> Option<&str> {
    json::get(document.value.raw(), "env").filter(|_| document.name == SPAWN_DOCUMENT)
}

pub(crate) fn with_env(document: Document, env: Option<&str>) -> Document {
    Document { value: Json::from_checked(json::with(document.value.raw(), "env", env)), ..document }
}

pub(crate) fn remove(document: Document) -> Document {
    if env(&document).is_some() { with_env(document, None) } else { document }
}

/// Gives `incoming` the secrets of the `stored` document that it replaces, unless it has its own.
pub(crate) fn carry_over(incoming: Document, stored: &Document) -> Document {
    let lacks_them = env(&incoming).is_none() && incoming.value.raw().starts_with('{');
    if lacks_them && env(stored).is_some() { with_env(incoming, env(stored)) } else { incoming }
}
