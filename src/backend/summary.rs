//! What an index may keep about a session beside its times, so that the store need not read the session to list
//! it, or to rule it out.
//!
//! Only the project's own backends keep summaries, and none of this is part of the API. A summary is a cache: a
//! write that brings none makes the object's summary unknown, and the store then reads the object.

use alloc::string::String;

use super::Latest;

/// What the store says of one version of a session's log, its info, or an object that is staged in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// What a list needs of the object. It is one line.
    pub text: String,
    /// A hash of the actor that owns the session, or 0.
    pub owner: u64,
    /// The earliest time at which expiry may have something to remove, in milliseconds since the epoch.
    pub due: Option<u64>,
}

/// What some sessions have in common, by their summaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// They have this [`owner`](Summary::owner).
    Owner(u64),
    /// They are [`due`](Summary::due) at this time or before.
    DueBy(u64),
}

impl Label {
    /// Whether an object with this summary has the label.
    pub fn fits(self, summary: &Summary) -> bool {
        match self {
            Self::Owner(owner) => summary.owner == owner,
            Self::DueBy(time) => summary.due.is_some_and(|due| due <= time),
        }
    }
}

/// Which entries of the index are wanted, among those of the sessions with a label.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// The same as for all sessions.
    pub latest: Latest,
    /// What the sessions must have.
    pub label: Label,
    /// Whether the backend may first build the index of labels, in a store that was made without one. That may hold
    /// up other clients, so a list never allows it.
    pub may_build_index: bool,
    /// Whether a session can have this name. A backend that [may hold strays](super::Backend::may_hold_strays)
    /// gives the other names too.
    pub is_session_name: fn(&str) -> bool,
    /// Gives the summary of an info from its bytes, unless they are damaged. It serves a backend that keeps no
    /// summaries, but can read every info more quickly than the store could. With the last bytes of the log, which
    /// are none if that is absent, the session may turn out to be due later.
    pub summary_of_info: fn(&[u8], Option<&[u8]>) -> Option<Summary>,
}

impl Labelled {
    /// The name of a session's log.
    pub const LOG: &str = "events.jsonl";
    /// The name of the object that has a session's labels.
    pub const INFO: &str = "info.json";
    /// How the name of a staged object starts. Such an object is always due.
    pub const STAGED: &str = "staged-";
}
