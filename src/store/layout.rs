//! Where a store keeps what. It is the same on every backend.

use alloc::format;

use crate::backend::Key;

const TORN_PREFIX: &str = "torn-";
const STAGED_PREFIX: &str = "staged-";

fn key(path: &str) -> Key {
    Key::new(path).expect("the layout's names are valid keys")
}

pub(super) fn format_marker() -> Key {
    key("format.json")
}

pub(super) fn sessions() -> Key {
    key("sessions")
}

/// The objects of one session.
#[derive(Clone, Debug)]
pub(super) struct SessionKeys {
    pub(super) folder: Key,
    pub(super) log: Key,
    pub(super) info: Key,
}

impl SessionKeys {
    /// `None` if no session can have a folder of this name.
    pub(super) fn in_folder(name: &str) -> Option<Self> {
        let folder = Key::new(&format!("{}/{name}", sessions()))?;
        let (log, info) =
            (key(&format!("{folder}/events.jsonl")), key(&format!("{folder}/info.json")));
        Some(Self { folder, log, info })
    }

    /// Where the bytes torn at `offset` are set aside.
    pub(super) fn torn(&self, offset: u64, unique: u64) -> Key {
        key(&format!("{}/{TORN_PREFIX}{offset}-{unique:016x}.bin", self.folder))
    }

    /// Where a large job gathers a log before publishing it.
    pub(super) fn staged(&self, unique: u64) -> Key {
        key(&format!("{}/{STAGED_PREFIX}{unique:016x}.jsonl", self.folder))
    }

    /// Whether `name`, in a session's folder, can only be ours.
    pub(super) fn is_leftover(name: &str) -> bool {
        name.starts_with(STAGED_PREFIX) || name.starts_with(TORN_PREFIX)
    }
}
