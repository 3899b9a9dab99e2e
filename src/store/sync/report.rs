//! What a round of sync did.

use alloc::{string::String, vec::Vec};

use crate::{Cursor, Error, Json};

/// What a [`Round`](super::Round) has done so far, or in a dry run would do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many sessions and actors it changed on the hub.
    pub sent: u64,
    /// How many it changed on the device.
    pub received: u64,
    /// How many records the hub gained. A dry run doesn't count them.
    pub records_sent: u64,
    /// How many records the device gained. A dry run doesn't count them.
    pub records_received: u64,
    /// How many erasures it passed on, in either direction.
    pub erasures: u64,
    /// What the device had, where both sides had changed the same thing and the hub's stayed.
    pub conflicts: Vec<Conflict>,
    /// The sessions and actors that it could not sync. They held up no other, and each round tries them again.
    pub problems: Vec<Problem>,
    /// What it left for a later round, since a draft was running in it, it kept changing, or storage failed. Each is
    /// a session's ID, or else a folder.
    pub deferred: Vec<String>,
    /// How many sessions and actors it has found that may differ.
    pub total: u64,
    /// How many of those it is done with.
    pub done: u64,
}

/// Something that both sides changed. The hub's is in force on both, and this is what the device had.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The session's ID, unless it is about an actor.
    pub session: Option<String>,
    /// The actor's name, if it is about one.
    pub actor: Option<String>,
    /// `records`, `info`, `custom`, `tag`, `document`, `env`, `attachment`, `fact` or `relationship`.
    pub kind: &'static str,
    /// The name of the field, the document or the like. The field `owner` is the agent and the actor together.
    pub name: String,
    /// The device's value, or `None` if it had removed that.
    pub value: Option<Json>,
    /// For a document, the name of the copy that keeps the device's value.
    pub copy: Option<String>,
    /// For records, the [branch](crate::Branch) that has the device's.
    pub branch: Option<Cursor>,
}

/// A session or an actor that is damaged on one side, or that a side refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The session's ID, if it is a session and that is known.
    pub session: Option<String>,
    /// Where either store keeps it, from the store's root.
    pub folder: String,
    /// Why.
    pub error: Error,
}
