//! Where a store keeps what. It is the same on every backend.

use alloc::format;

use crate::backend::Key;
use crate::id::storage_name;

const LOG: &str = "events.jsonl";
const INFO: &str = "info.json";
const SESSIONS: &str = "sessions";
const DRAFT: &str = "draft.jsonl";
const TORN_PREFIX: &str = "torn-";
const STAGED_PREFIX: &str = "staged-";

fn key(path: &str) -> Key {
    Key::new(path).expect("the layout's names are valid keys")
}

pub(super) fn format_marker() -> Key {
    key("format.json")
}

pub(super) fn sessions() -> Key {
    key(SESSIONS)
}

pub(super) fn agent(name: &str) -> Key {
    key(&format!("{}/{}", agents(), storage_name(name)))
}

/// Whether an object in a folder of documents is one, and not an editor's backup.
pub(super) fn is_document(key: &Key) -> bool {
    key.as_str().rsplit('.').next() == Some("json")
}

pub(super) fn agents() -> Key {
    key("agents")
}

pub(super) fn is_draft(key: &Key) -> bool {
    key.as_str().rsplit('/').next() == Some(DRAFT)
}

/// The objects of one actor.
#[derive(Clone, Debug)]
pub(super) struct ActorKeys {
    pub(super) folder: Key,
    pub(super) facts: Key,
    pub(super) relationship: Key,
    /// Rewritten whenever a session becomes this actor's.
    pub(super) joined: Key,
}

impl ActorKeys {
    pub(super) fn new(agent_name: &str, actor: &str) -> Self {
        Self::in_folder(key(&format!("{}/{}", agent(agent_name), storage_name(actor))))
    }

    pub(super) fn in_folder(folder: Key) -> Self {
        let [facts, relationship, joined] = ["facts.json", "relationship.json", "joined"]
            .map(|name| key(&format!("{folder}/{name}")));
        Self { folder, facts, relationship, joined }
    }

    /// Its documents, each with its name in an archive.
    pub(super) fn documents(&self) -> [(&'static str, &Key); 2] {
        [("facts", &self.facts), ("relationship", &self.relationship)]
    }
}

/// The name of a session's folder, and the path in it.
fn split(key: &Key) -> Option<(&str, &str)> {
    key.as_str().strip_prefix(SESSIONS)?.strip_prefix('/')?.split_once('/')
}

/// The objects of one session.
#[derive(Clone, Debug)]
pub(super) struct SessionKeys {
    pub(super) folder: Key,
    pub(super) log: Key,
    pub(super) info: Key,
}

impl SessionKeys {
    /// The objects that say when a session was last active.
    pub(super) const DATED: &[&str] = &[LOG, INFO];

    pub(super) fn is_log(key: &Key) -> bool {
        split(key).is_some_and(|(_, object)| object == LOG)
    }

    pub(super) fn is_info(key: &Key) -> bool {
        split(key).is_some_and(|(_, object)| object == INFO)
    }

    /// The keys of the session whose log or info this is.
    pub(super) fn holding(key: &Key) -> Self {
        split(key).and_then(|(name, _)| Self::in_folder(name)).expect("the key is a session's")
    }

    /// `None` if no session can have a folder of this name.
    pub(super) fn in_folder(name: &str) -> Option<Self> {
        let folder = Key::new(&format!("{}/{name}", sessions()))?;
        let (log, info) = (key(&format!("{folder}/{LOG}")), key(&format!("{folder}/{INFO}")));
        Some(Self { folder, log, info })
    }

    pub(super) fn documents(&self) -> Key {
        key(&format!("{}/documents", self.folder))
    }

    pub(super) fn document(&self, name: &str) -> Key {
        key(&format!("{}/{}.json", self.documents(), storage_name(name)))
    }

    pub(super) fn draft(&self) -> Key {
        key(&format!("{}/{DRAFT}", self.folder))
    }

    pub(super) fn attachments(&self) -> Key {
        key(&format!("{}/attachments", self.folder))
    }

    /// An attachment's bytes, and its note. The hash has been checked.
    pub(super) fn attachment(&self, hash: &str) -> (Key, Key) {
        let path = format!("{}/{hash}", self.attachments());
        (key(&path), key(&(path + ".json")))
    }

    /// Where the bytes torn at `offset` are set aside.
    pub(super) fn torn(&self, offset: u64, unique: u64) -> Key {
        key(&format!("{}/{TORN_PREFIX}{offset}-{unique:016x}.bin", self.folder))
    }

    /// Where a repair keeps the original of `object`.
    pub(super) fn damaged(&self, object: &Key, unique: u64) -> Key {
        let name = object.inside(&self.folder).unwrap_or_default().replace('/', "-");
        key(&format!("{}/damaged-{unique:016x}-{name}", self.folder))
    }

    /// Where a large job gathers an object before publishing it.
    pub(super) fn staged(&self, lease: u64, unique: u64) -> Key {
        key(&format!("{}/{STAGED_PREFIX}{lease:016x}-{unique:016x}", self.folder))
    }

    /// The lease in the name of a staged object.
    pub(super) fn lease_of(&self, key: &Key) -> Option<u64> {
        let (lease, _) = key.inside(&self.folder)?.strip_prefix(STAGED_PREFIX)?.split_once('-')?;
        u64::from_str_radix(lease, 16).ok()
    }

    /// Whether `name`, in a session's folder, can only be ours.
    pub(super) fn is_leftover(name: &str) -> bool {
        name.starts_with(STAGED_PREFIX) || name.starts_with(TORN_PREFIX)
    }
}
