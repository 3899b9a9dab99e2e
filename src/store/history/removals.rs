//! Leaving removal markers, in the commit that removes something from a session which has synced.

use alloc::vec::Vec;

use crate::Result;
use crate::backend::{Key, Landing, Span, Version, Write};
use crate::store::schema::{CursorPath, Removal, RemovalKind, SessionKeys, SyncState};
use crate::store::txn::{Store, Txn, WHOLE_VALUE};

/// The sync state of a session that has synced.
pub(crate) struct Synced {
    version: Version,
    /// It is blank if the stored one is damaged.
    pub(crate) state: SyncState,
}

impl Synced {
    /// `None` if no other copy can have had the session from this one, so that it needs no markers.
    pub(crate) async fn read(store: &Store, keys: &SessionKeys) -> Result<Option<Self>> {
        let [stored] = store.read([(&keys.sync_state(), WHOLE_VALUE)]).await?;
        Ok(stored.map(|stored| Self {
            version: stored.version,
            state: SyncState::decode(&stored.bytes).unwrap_or_default(),
        }))
    }

    /// Notes that the live tip moves other than by an append.
    pub(crate) fn note_move(&mut self, store: &Store) {
        self.state.moved = store.backend.unique();
    }

    pub(crate) fn write(&self, keys: &SessionKeys, txn: &mut Txn) -> Result<()> {
        let key = keys.sync_state();
        txn.check(&key, Some(self.version)).put(&key, self.state.encode()?);
        Ok(())
    }
}

pub(crate) fn new_removal(store: &Store, kind: RemovalKind, paths: Vec<CursorPath>) -> Removal {
    Removal { id: store.backend.unique(), kind, paths }
}

/// The markers in the object at `key`. A damaged one is left out: a check reports it, and the next round of
/// sync brings it back from a copy that has it.
pub(crate) async fn read(store: &Store, key: &Key) -> Result<Vec<Removal>> {
    let [stored] = store.read([(key, Span::ALL)]).await?;
    Ok(stored.iter().flat_map(|stored| Removal::decode_lines(&stored.bytes)).flatten().collect())
}

/// Makes `txn` add `removals` to a session's markers.
pub(crate) async fn add(keys: &SessionKeys, removals: &[Removal], txn: &mut Txn) -> Result<()> {
    append_lines(&keys.removals(), Removal::encode_lines(removals)?, txn).await
}

/// Makes `txn` add `lines` to the object at `key`. A last line that damage has cut short is ended first.
pub(crate) async fn append_lines(key: &Key, mut lines: Vec<u8>, txn: &mut Txn) -> Result<()> {
    let [last] = txn.store.read([(key, Span::Last(1))]).await?;
    if last.as_ref().is_some_and(|last| !matches!(last.bytes[..], [] | [b'\n'])) {
        lines.insert(0, b'\n');
    }
    let version = last.map(|last| last.version);
    let keep = version.map_or(0, |version| version.len);
    let landing = Landing::Whole;
    txn.check(key, version).write(Write::Log { key: key.clone(), keep, bytes: lines, landing });
    Ok(())
}

/// The content of the tombstone that a session leaves when `last` deletes it: all of its markers.
pub(crate) async fn tombstone(store: &Store, keys: &SessionKeys, last: Removal) -> Result<Vec<u8>> {
    Removal::encode_lines(read(store, &keys.removals()).await?.iter().chain([&last]))
}
