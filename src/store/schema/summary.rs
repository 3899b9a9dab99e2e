//! The summaries that the store gives to a backend's index.

use alloc::{format, string::String};
use core::time::Duration;

use super::info::{self, Info};
use crate::backend::{Label, Summary};
use crate::id::storage_name;
use crate::{Cursor, Timestamp, json, log};

/// A list reads a longer info from the session. A copy of it would slow every append, which rewrites the copy.
const LONGEST_INFO_TEXT: usize = 2 << 10;
/// A record whose time is older than this counts as backdated. A later one may still make a session's last
/// activity earlier than its info says.
pub(crate) const CLOCK_SLACK: Duration = Duration::from_secs(1);

/// What a list needs of a log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogSummary {
    pub(crate) len: u64,
    /// The last record's, or `START`.
    pub(crate) cursor: Cursor,
    pub(crate) ts: Timestamp,
}

impl LogSummary {
    pub(crate) fn encode(self) -> Summary {
        let Self { len, cursor, ts } = self;
        Summary { text: format!("{len} {cursor} {ts}"), ..Summary::default() }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (len, rest) = text.split_once(' ')?;
        let (cursor, ts) = rest.split_once(' ')?;
        let len = json::integer(len.as_bytes())?;
        Some(Self { len, cursor: cursor.parse().ok()?, ts: Timestamp::parse(ts)? })
    }
}

/// The summary of the info of a session that was last active at `active` or later.
pub(crate) fn of_info(info: &Info, active: Timestamp) -> Summary {
    let owner = info.get(info::ACTOR).map_or(0, |actor| owner_hash(&storage_name(&actor)));
    let idle_from =
        active.as_millis().saturating_sub(Timestamp::from_duration(CLOCK_SLACK).as_millis());
    let due = info.get(info::TTL).map(|ttl| idle_from.saturating_add(ttl.as_millis()));
    // The stamps are half of a usual info, and no list shows them.
    let mut text = String::from(info.text());
    for name in [info::STAMPS, info::STAMP.0, info::CHANGED.0] {
        text = json::with(&text, name, None);
    }
    if text.len() > LONGEST_INFO_TEXT {
        text.clear();
    }
    Summary { text, owner, due }
}

/// The summary of a staged object. Its writer may die at any time, and expiry then removes it.
pub(crate) fn of_staged() -> Summary {
    Summary { due: Some(0), ..Summary::default() }
}

/// The label of the sessions that are owned by the actor with this storage name, and perhaps of a few more.
pub(crate) fn owned_by(actor_folder: &str) -> Label {
    Label::Owner(owner_hash(actor_folder))
}

fn owner_hash(actor_folder: &str) -> u64 {
    u64::from(log::crc(0, actor_folder.as_bytes())) + 1
}
