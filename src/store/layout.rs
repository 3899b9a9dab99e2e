//! Where a store keeps what. It is the same on every backend.

use alloc::format;

use crate::backend::Key;
use crate::hash;
use crate::id::storage_name;

const LOG: &str = "events.jsonl";
const INFO: &str = "info.json";
const SESSIONS: &str = "sessions";
const DRAFT: &str = "draft.jsonl";
const DOCUMENTS: &str = "documents";
const ATTACHMENTS: &str = "attachments";
const ACTOR_MEMBERS: [&str; 3] = ["facts.json", "relationship.json", "joined"];
const TORN_PREFIX: &str = "torn-";
const DAMAGED_PREFIX: &str = "damaged-";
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

/// Whether some ID or other text is stored under this name.
pub(super) fn is_storage_name(name: &str) -> bool {
    match name.split_once('~') {
        Some((_, digits)) => digits.len() == hash::DIGITS / 2,
        None => storage_name(name) == name,
    }
}

/// Whether a name in a folder of documents is a document's, and not that of an editor's backup.
pub(super) fn is_document(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(is_storage_name)
}

/// Whether a name in a folder of attachments is that of an attachment's note.
pub(super) fn is_note(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(hash::is_hash)
}

pub(super) fn is_part_of_attachment(name: &str) -> bool {
    is_note(name) || hash::is_hash(name)
}

pub(super) fn agents() -> Key {
    key("agents")
}

pub(super) fn is_draft(key: &Key) -> bool {
    split(key).is_some_and(|(_, object)| object == DRAFT)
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
        let [facts, relationship, joined] =
            ACTOR_MEMBERS.map(|name| key(&format!("{folder}/{name}")));
        Self { folder, facts, relationship, joined }
    }

    /// Whether `name` is that of an object in an actor's folder.
    pub(super) fn is_member(name: &str) -> bool {
        ACTOR_MEMBERS.contains(&name)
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
        key(&format!("{}/{DOCUMENTS}", self.folder))
    }

    pub(super) fn document(&self, name: &str) -> Key {
        key(&format!("{}/{}.json", self.documents(), storage_name(name)))
    }

    /// Whether the object at `key`, which holds the document `name`, is another program's copy of it,
    /// such as `snapshot-laptop.json`.
    pub(super) fn is_copy_of_document(&self, key: &Key, name: &str) -> bool {
        let rest =
            key.inside(&self.documents()).and_then(|file| file.strip_prefix(&storage_name(name)));
        rest.is_some_and(|rest| rest != ".json")
    }

    pub(super) fn draft(&self) -> Key {
        key(&format!("{}/{DRAFT}", self.folder))
    }

    pub(super) fn attachments(&self) -> Key {
        key(&format!("{}/{ATTACHMENTS}", self.folder))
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
        key(&format!("{}/{DAMAGED_PREFIX}{unique:016x}-{name}", self.folder))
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

    /// Whether `name` is one that the store gives to something in a session's folder.
    pub(super) fn is_member(name: &str) -> bool {
        [LOG, INFO, DRAFT, DOCUMENTS, ATTACHMENTS].contains(&name)
            || name.starts_with(DAMAGED_PREFIX)
            || Self::is_leftover(name)
    }

    /// Whether `name`, in a session's folder, can only be ours.
    pub(super) fn is_leftover(name: &str) -> bool {
        name.starts_with(STAGED_PREFIX) || name.starts_with(TORN_PREFIX)
    }
}
