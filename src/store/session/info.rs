//! A session's info as callers see it.

use alloc::{string::String, vec::Vec};
use core::time::Duration;

use super::handle::Session;
use crate::backend::Capability;
use crate::store::schema::{Document, Parent, info};
use crate::store::txn::View;
use crate::{Cursor, Error, Json, Result, Timestamp};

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

impl SessionInfo {
    pub(crate) fn new(id: String, view: &View) -> Self {
        let cursor = view.end.cursor();
        Self {
            id,
            title: view.get(info::TITLE),
            tags: view.get(info::TAGS).unwrap_or_default(),
            agent: view.get(info::AGENT),
            actor: view.get(info::ACTOR),
            actors: view.get(info::ACTORS).unwrap_or_default(),
            team: view.get(info::TEAM),
            custom: view.get(info::CUSTOM).unwrap_or_else(|| Json::from_checked("{}")),
            source: view.get(info::SOURCE),
            parent: view.get(info::PARENT),
            cap: view.get(info::CAP),
            ttl: view.ttl(),
            created: view.get(info::CREATED),
            last_active: view.last_active(),
            records: cursor.seq.saturating_sub(view.base()),
            cursor,
            bytes: view.log.len(),
            document: None,
            error: None,
        }
    }
}

pub(crate) async fn load(session: Session) -> Result<Option<SessionInfo>> {
    session.store().require(Capability::Info)?;
    let view = session.current_view().await?;
    if view.has_damaged_info() {
        return Err(Error::unreadable(&session.keys().info));
    }
    Ok(view.exists().then(|| SessionInfo::new(session.id().as_str().into(), &view)))
}
