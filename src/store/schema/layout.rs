//! Where a store keeps what. It is the same on every backend.

use alloc::{format, string::String};

use super::branch::BranchName;
use crate::backend::{Key, Labelled, NAMESPACES};
use crate::id::storage_name;
use crate::{SessionId, hash};

const FORMAT_MARKER: &str = "format.json";
const LOG: &str = Labelled::LOG;
const INFO: &str = Labelled::INFO;
const SESSIONS: &str = "sessions";
const AGENTS: &str = "agents";
const DRAFT: &str = "draft.jsonl";
const DOCUMENTS: &str = "documents";
const ATTACHMENTS: &str = "attachments";
const BRANCHES: &str = "branches";
const REMOVALS: &str = "removals.jsonl";
const SYNC_STATE: &str = "sync.json";
const ACTOR_MEMBERS: [&str; 4] = ["facts.json", "relationship.json", "joined", SYNC_STATE];
const SYNC: &str = "sync";
const TOMBSTONES: &str = "tombstones";
const REMOVED_NAMESPACES: &str = "removed-namespaces";
const TORN_PREFIX: &str = "torn-";
const DAMAGED_PREFIX: &str = "damaged-";
const STAGED_PREFIX: &str = Labelled::STAGED;

fn key(path: &str) -> Key {
    Key::new(path).expect("the layout's names are valid keys")
}

pub(crate) fn format_marker() -> Key {
    key(FORMAT_MARKER)
}

/// Whether a namespace finds `key` in the root, and not in its own folder.
pub(crate) fn is_shared_with_namespaces(key: &Key) -> bool {
    key.as_str() == FORMAT_MARKER || key.as_str().starts_with(REMOVED_NAMESPACES)
}

/// The folder of what sync keeps for the whole store.
#[cfg(feature = "sync")]
pub(crate) fn sync() -> Key {
    key(SYNC)
}

/// The store's erasure markers. A store has this object, if only an empty one, once it has synced.
pub(crate) fn erasures() -> Key {
    key(&format!("{SYNC}/erasures.jsonl"))
}

/// The account that a device is bound to.
pub(crate) fn account() -> Key {
    key(&format!("{SYNC}/account.json"))
}

/// A device's cache of what was in step after earlier rounds.
#[cfg(feature = "sync")]
pub(crate) fn sync_cache() -> Key {
    key(&format!("{SYNC}/cache.txt"))
}

/// Rewritten whenever sync changes an actor, so that an erasure which has found no such actor notices.
#[cfg(feature = "sync")]
pub(crate) fn actor_arrivals() -> Key {
    key(&format!("{SYNC}/arrivals"))
}

/// The folder in which sync gathers what is too large for one message.
pub(crate) fn uploads() -> Key {
    key(&format!("{SYNC}/uploads"))
}

pub(crate) fn tombstones() -> Key {
    key(TOMBSTONES)
}

/// A hash of the path of a session's, an actor's or a namespace's folder, which stands for it where its name
/// must not be kept.
pub(crate) fn folder_hash(folder: &Key) -> u64 {
    hash::short(&[folder.as_str()])
}

/// The removal markers of a deleted session, by its [`folder_hash`].
pub(crate) fn tombstone(folder_hash: u64) -> Key {
    key(&format!("{TOMBSTONES}/{folder_hash:016x}"))
}

/// Exists if the namespace in `folder` was removed after it had synced.
pub(crate) fn removed_namespace(folder: &Key) -> Key {
    key(&format!("{REMOVED_NAMESPACES}/{:016x}", folder_hash(folder)))
}

pub(crate) fn is_branch(name: &str) -> bool {
    BranchName::parse(name).is_some()
}

pub(crate) fn namespaces() -> Key {
    key(NAMESPACES)
}

pub(crate) fn sessions() -> Key {
    key(SESSIONS)
}

pub(crate) fn agent(name: &str) -> Key {
    agent_in_folder(&storage_name(name))
}

pub(crate) fn agent_in_folder(storage_name: &str) -> Key {
    key(&format!("{AGENTS}/{storage_name}"))
}

/// Whether some ID or other text is stored under this name.
pub(crate) fn is_storage_name(name: &str) -> bool {
    match name.split_once('~') {
        Some((_, digits)) => digits.len() == hash::DIGITS / 2,
        None => storage_name(name) == name,
    }
}

/// Whether a name in a folder of documents is a document's, and not that of an editor's backup.
pub(crate) fn is_document(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(is_storage_name)
}

/// Whether a name in a folder of attachments is that of an attachment's metadata.
pub(crate) fn is_attachment_meta(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(hash::is_hash)
}

pub(crate) fn is_part_of_attachment(name: &str) -> bool {
    is_attachment_meta(name) || hash::is_hash(name)
}

/// Whether `name` is a file manager's note about a folder, which holds nothing of the store's.
pub(crate) fn is_folder_metadata(name: &str) -> bool {
    let known = [".DS_Store", ".directory", "desktop.ini", "Thumbs.db"];
    name.starts_with("._") || known.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn agents() -> Key {
    key(AGENTS)
}

pub(crate) fn is_draft(key: &Key) -> bool {
    split(key).is_some_and(|(_, object)| object == DRAFT)
}

/// A namespace's folder, which is laid out as the root is, and the marker that has its name.
#[derive(Clone, Debug)]
pub(crate) struct NamespaceKeys {
    pub(crate) folder: Key,
    pub(crate) marker: Key,
}

impl NamespaceKeys {
    pub(crate) const MARKER: &str = "namespace.json";

    /// The marker's key within the namespace.
    pub(crate) fn own_marker() -> Key {
        key(Self::MARKER)
    }

    pub(crate) fn new(name: &str) -> Self {
        Self::in_folder(key(&format!("{NAMESPACES}/{}", storage_name(name))))
    }

    pub(crate) fn in_folder(folder: Key) -> Self {
        Self { marker: folder.join(&Self::own_marker()), folder }
    }

    /// The namespace's name, unless its folder has only a hash of that.
    pub(crate) fn plain_name(&self) -> Option<&str> {
        self.folder.inside(&namespaces()).filter(|name| !name.contains('~'))
    }

    /// Whether `name` is one that the store gives to something in a namespace's folder.
    pub(crate) fn is_member(name: &str) -> bool {
        [Self::MARKER, SESSIONS, AGENTS, SYNC, TOMBSTONES].contains(&name)
    }
}

/// The objects of one actor.
#[derive(Clone, Debug)]
pub(crate) struct ActorKeys {
    pub(crate) folder: Key,
    pub(crate) facts: Key,
    pub(crate) relationship: Key,
    /// Rewritten whenever a session becomes this actor's.
    pub(crate) joined: Key,
}

impl ActorKeys {
    pub(crate) fn new(agent_name: &str, actor: &str) -> Self {
        Self::under(&agent(agent_name), &storage_name(actor))
    }

    /// The keys of the actor with this storage name, in an agent's folder.
    pub(crate) fn under(agent: &Key, storage_name: &str) -> Self {
        Self::in_folder(key(&format!("{agent}/{storage_name}")))
    }

    pub(crate) fn in_folder(folder: Key) -> Self {
        let member = |index: usize| key(&format!("{folder}/{}", ACTOR_MEMBERS[index]));
        Self { facts: member(0), relationship: member(1), joined: member(2), folder }
    }

    pub(crate) fn sync_state(&self) -> Key {
        key(&format!("{}/{SYNC_STATE}", self.folder))
    }

    /// The names of the agent's folder and of the actor's.
    #[cfg(feature = "sync")]
    pub(crate) fn names(&self) -> (&str, &str) {
        self.folder.inside(&agents()).and_then(|path| path.split_once('/')).unwrap_or_default()
    }

    /// Whether `name` is that of an object in an actor's folder.
    pub(crate) fn is_member(name: &str) -> bool {
        ACTOR_MEMBERS.contains(&name)
    }

    /// Its documents, each with its name in an archive.
    pub(crate) fn documents(&self) -> [(&'static str, &Key); 2] {
        [("facts", &self.facts), ("relationship", &self.relationship)]
    }
}

/// The name of a session's folder, and the path in it.
fn split(key: &Key) -> Option<(&str, &str)> {
    key.as_str().strip_prefix(SESSIONS)?.strip_prefix('/')?.split_once('/')
}

/// The objects of one session.
#[derive(Clone, Debug)]
pub(crate) struct SessionKeys {
    pub(crate) folder: Key,
    pub(crate) log: Key,
    pub(crate) info: Key,
}

impl SessionKeys {
    /// The objects that say when a session was last active.
    pub(crate) const DATED: &[&str] = &[LOG, INFO];

    pub(crate) fn is_log(key: &Key) -> bool {
        split(key).is_some_and(|(_, object)| object == LOG)
    }

    pub(crate) fn is_info(key: &Key) -> bool {
        split(key).is_some_and(|(_, object)| object == INFO)
    }

    /// The keys of the session whose log or info this is.
    pub(crate) fn holding(key: &Key) -> Self {
        split(key).and_then(|(name, _)| Self::in_folder(name)).expect("the key is a session's")
    }

    /// `None` if no session can have a folder of this name.
    pub(crate) fn in_folder(name: &str) -> Option<Self> {
        let folder = Key::new(&[SESSIONS, "/", name].concat())?;
        Some(Self { log: folder.child(LOG), info: folder.child(INFO), folder })
    }

    pub(crate) fn documents(&self) -> Key {
        key(&format!("{}/{DOCUMENTS}", self.folder))
    }

    pub(crate) fn document(&self, name: &str) -> Key {
        key(&format!("{}/{}.json", self.documents(), storage_name(name)))
    }

    /// Whether the object at `key`, which holds the document `name`, is another program's copy of it,
    /// such as `snapshot-laptop.json`.
    pub(crate) fn is_copy_of_document(&self, key: &Key, name: &str) -> bool {
        let rest =
            key.inside(&self.documents()).and_then(|file| file.strip_prefix(&storage_name(name)));
        rest.is_some_and(|rest| rest != ".json")
    }

    pub(crate) fn branches(&self) -> Key {
        key(&format!("{}/{BRANCHES}", self.folder))
    }

    pub(crate) fn branch(&self, name: BranchName) -> Key {
        key(&format!("{}/{}", self.branches(), name.text()))
    }

    pub(crate) fn removals(&self) -> Key {
        key(&format!("{}/{REMOVALS}", self.folder))
    }

    /// A session has this object once it has synced.
    pub(crate) fn sync_state(&self) -> Key {
        key(&format!("{}/{SYNC_STATE}", self.folder))
    }

    pub(crate) fn tombstone(&self) -> Key {
        tombstone(folder_hash(&self.folder))
    }

    pub(crate) fn draft(&self) -> Key {
        key(&format!("{}/{DRAFT}", self.folder))
    }

    pub(crate) fn attachments(&self) -> Key {
        key(&format!("{}/{ATTACHMENTS}", self.folder))
    }

    /// An attachment's bytes and its metadata. The caller has checked the hash.
    pub(crate) fn attachment(&self, hash: &str) -> (Key, Key) {
        let path = format!("{}/{hash}", self.attachments());
        (key(&path), key(&(path + ".json")))
    }

    /// Where the bytes torn at `offset` are set aside.
    pub(crate) fn torn(&self, offset: u64, unique: u64) -> Key {
        key(&format!("{}/{TORN_PREFIX}{offset}-{unique:016x}.bin", self.folder))
    }

    /// Where a repair keeps the original of `object`.
    pub(crate) fn damaged(&self, object: &Key, unique: u64) -> Key {
        let name = object.inside(&self.folder).unwrap_or_default().replace('/', "-");
        key(&format!("{}/{DAMAGED_PREFIX}{unique:016x}-{name}", self.folder))
    }

    /// Where a large job gathers an object before publishing it.
    pub(crate) fn staged(&self, lease: u64, unique: u64) -> Key {
        key(&format!("{}/{STAGED_PREFIX}{lease:016x}-{unique:016x}", self.folder))
    }

    /// The lease in the name of a staged object.
    pub(crate) fn lease_of(&self, key: &Key) -> Option<u64> {
        let (lease, _) = key.inside(&self.folder)?.strip_prefix(STAGED_PREFIX)?.split_once('-')?;
        u64::from_str_radix(lease, 16).ok()
    }

    /// Whether `name` is one that the store gives to something in a session's folder.
    pub(crate) fn is_member(name: &str) -> bool {
        [LOG, INFO, DRAFT, DOCUMENTS, ATTACHMENTS, BRANCHES, REMOVALS, SYNC_STATE].contains(&name)
            || name.starts_with(DAMAGED_PREFIX)
            || Self::is_leftover(name)
    }

    /// Whether `name` proves that a folder without a log or an info was a session's.
    pub(crate) fn is_leftover(name: &str) -> bool {
        name.starts_with(STAGED_PREFIX) || name.starts_with(TORN_PREFIX)
    }
}

/// A folder that may hold a session.
#[derive(Clone)]
pub(crate) struct SessionFolder {
    pub(crate) name: String,
    pub(crate) keys: SessionKeys,
}

impl SessionFolder {
    /// `None` if no session can have a folder of this name.
    pub(crate) fn named(name: String) -> Option<Self> {
        let folder = Self { keys: SessionKeys::in_folder(&name)?, name };
        let is_plain_id =
            SessionId::new(&folder.name).is_ok_and(|id| id.folder_name() == folder.name);
        (folder.is_hashed() || is_plain_id).then_some(folder)
    }

    pub(crate) fn is_name(name: &str) -> bool {
        Self::named(name.into()).is_some()
    }

    /// Whether the name is a hash of the ID. Only the info then holds the ID itself.
    pub(crate) fn is_hashed(&self) -> bool {
        self.name.as_bytes().contains(&b'~')
    }

    /// The session's ID, given the one that its info states. A folder that was copied under another
    /// plain name is the session of that name, whatever its info says.
    pub(crate) fn id(&self, stated: Option<&SessionId>) -> Option<String> {
        let stated = stated.filter(|id| id.folder_name() == self.name);
        stated
            .map(|id| id.as_str().into())
            .or_else(|| (!self.is_hashed()).then(|| self.name.clone()))
    }
}
