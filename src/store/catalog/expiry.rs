//! Removing sessions that have been idle for longer than their TTL.

use alloc::boxed::Box;

use crate::Result;
use crate::backend::{Capability, Label, Span};
use crate::log::FIRST_READ;
use crate::store::namespace;
use crate::store::schema::{SessionFolder, SessionKeys, info, layout};
use crate::store::session::draft;
use crate::store::txn::{Attempt, HistoryEdit, StagingArea, Store, Txn, View, is_damage};

pub(crate) async fn remove_expired(store: Store) -> Result<u64> {
    store.require_writable(Capability::Expiry)?;
    let mut count = remove_expired_sessions(&store).await?;
    for stored in namespace::all(&store).await? {
        match namespace::unless_removed(remove_expired_sessions(&stored.open(&store)).await) {
            // A check reports a namespace that can't be opened.
            Err(error) if is_damage(&error) => {}
            removed => count += removed?,
        }
    }
    Ok(count)
}

async fn remove_expired_sessions(store: &Store) -> Result<u64> {
    store.remove_stale_uploads().await?;
    let mut count = 0;
    let due = store.names_with(Label::DueBy(store.now().as_millis())).await?;
    for folder in due.into_iter().filter_map(SessionFolder::named) {
        let removed =
            store.txn().run(&folder.keys, |keys, txn| Box::pin(remove_if_expired(keys, txn))).await;
        match StagingArea::new(store.clone(), folder.keys).sweep().await.and(removed) {
            Ok(was_removed) => count += u64::from(was_removed),
            // A damaged session's TTL is unknown, so it stays. The list shows its damage.
            Err(error) if is_damage(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(count)
}

async fn remove_if_expired(keys: &SessionKeys, txn: &mut Txn) -> Attempt<bool> {
    let store = &txn.store;
    if store.read_info(keys).await?.is_none_or(|(_, info)| info.get(info::TTL).is_none()) {
        return Ok(false);
    }
    let view = View::of(store, keys, FIRST_READ, None).await?;
    if view.ttl().is_none_or(|ttl| store.now().since(view.last_active()) <= ttl) {
        return Ok(false);
    }
    let draft = draft::read(store, &keys.draft(), None).await?.map(|(draft, _)| draft);
    if let Some(draft) = draft
        && store.backend.is_locked(draft.header.id).await?
    {
        return Ok(false);
    }
    let area = StagingArea::new(store.clone(), keys.clone());
    // A device may not have heard of the session's latest activity, so only its hub can tell that it has expired.
    if view.has_history()
        && let [Some(_), Some(_)] = store
            .read([(&layout::account(), Span::Last(0)), (&keys.sync_state(), Span::Last(0))])
            .await?
    {
        return Ok(false);
    }
    // Any write to the session changes one of these three, and so keeps it from being removed.
    txn.check(&keys.log, view.log.version).check(&keys.info, view.info_version);
    txn.check(&keys.draft(), draft.map(|draft| draft.version));
    if view.has_history() {
        txn.keep_history(&area, HistoryEdit::Delete)?.await?;
    }
    txn.remove(&keys.folder).commit().await.map(|_| true)
}
