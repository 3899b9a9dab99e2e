//! The markers that an erasure leaves in a store which has synced.

use alloc::vec::Vec;

use crate::Result;
use crate::backend::{Key, Span};
use crate::store::history::removals::{self, Synced};
use crate::store::schema::sync_state::{
    Edition, OWNER, Tracked, ValueKind, content_hash, owner_value,
};
use crate::store::schema::{Erasure, Info, Removal, RemovalKind, SessionKeys, info, layout};
use crate::store::txn::{Store, Txn};

/// The tombstone of an erased session, if it has synced. Another copy may not know yet whose the session is,
/// so the store's own marker is not enough.
pub(super) async fn tombstone(
    store: &Store,
    keys: &SessionKeys,
    info: &Info,
) -> Result<Option<(Key, Vec<u8>)>> {
    if info.get(info::HISTORY).is_none() {
        return Ok(None);
    }
    let Some(Synced { state, .. }) = Synced::read(store, keys).await? else { return Ok(None) };
    let key = ValueKind::Info.key(OWNER);
    let mut owner = state.get(key).cloned().unwrap_or(Tracked::absent(key));
    owner.observe(owner_value(info).map_or(0, |json| content_hash(OWNER, &json, "")));
    let id = store.backend.unique();
    let owner = Edition { hash: Removal::salted(id, owner.current.hash), ..owner.current };
    let kind = RemovalKind::Erasure { lineages: state.lineages, owner };
    let bytes = removals::tombstone(store, keys, Removal { id, kind, paths: Vec::new() }).await?;
    Ok(Some((keys.tombstone(), bytes)))
}

/// Makes `txn` store `marker`, if the store has synced. It gives `false` if that marker is there already.
pub(super) async fn add(marker: Erasure, txn: &mut Txn) -> Result<bool> {
    let (key, line) = (layout::erasures(), marker.encode()?);
    let [stored] = txn.store.read([(&key, Span::ALL)]).await?;
    txn.check(&key, stored.as_ref().map(|stored| stored.version));
    let Some(stored) = stored else { return Ok(true) };
    if stored.bytes.split_inclusive(|&byte| byte == b'\n').any(|known| known == line) {
        return Ok(false);
    }
    removals::append_lines(&key, line, txn).await?;
    // An upload that is under way may hold the actor's data, and doesn't say so.
    if !txn.store.backend.list(&layout::uploads()).await?.is_empty() {
        txn.remove(&layout::uploads());
    }
    Ok(true)
}
