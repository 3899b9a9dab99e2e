//! What a rewind, a replace, a trim and a deletion do to a session's branches and removal markers.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use super::removals::{self, Synced, new_removal};
use super::tree::Tree;
use crate::backend::BoxFuture;
use crate::store::schema::{CursorPath, RemovalKind};
use crate::store::txn::migration::{is_raised, raise_format};
use crate::store::txn::{
    Attempt, FIRST_READ_BYTES, HistoryEdit, Interrupt, StagingArea, Store, Txn, View, is_damage,
};
use crate::{Cursor, Error, limits};

/// What [`Txn::keep_history`] runs.
pub(crate) fn keep_history<'a>(
    area: &'a Arc<StagingArea>,
    edit: HistoryEdit<'a>,
    txn: &'a mut Txn,
) -> BoxFuture<'a, Attempt<Option<u64>>> {
    match edit {
        HistoryEdit::Rewind { view, last, keeps } => {
            Box::pin(rewind(area, view, last, keeps, None, txn))
        }
        HistoryEdit::Import { view, tip } => {
            Box::pin(rewind(area, view, Cursor::START, false, Some(tip), txn))
        }
        HistoryEdit::Trim { view, through } => Box::pin(trim(area, view, through, txn)),
        HistoryEdit::Delete => Box::pin(delete(area, txn)),
    }
}

/// The next value for the info's `history`.
pub(crate) fn new_history_number(store: &Store) -> u64 {
    (store.backend.unique() & limits::SEQ).max(1)
}

async fn rewind(
    area: &Arc<StagingArea>,
    view: &View,
    last: Cursor,
    keeps: bool,
    imported_tip: Option<Cursor>,
    txn: &mut Txn,
) -> Attempt<Option<u64>> {
    let (store, keys, old_tip) = (&area.store, &area.keys, view.end.cursor());
    if old_tip == last || old_tip == Cursor::START {
        return Ok(None);
    }
    if !view.has_history() && !is_raised(store).await? {
        // The migration makes commits of its own, one of which is to this session.
        txn.release_fairness_lock();
        raise_format(store).await?;
        return Err(Interrupt::Changed);
    }
    // The fairness lock may be tied to the first check. The session's other writers check its log first.
    txn.check(&keys.log, view.log.version);
    let mut tree = Tree::load(area, view).await?;
    // That includes `last`: pruning would go on through a branch's copy of it, and name it as removed.
    tree.deduplicate(last.seq.saturating_sub(1)).await?;
    tree.rewind(last).await?;
    let removed = if keeps { Vec::new() } else { tree.prune(old_tip) };
    if let Some(mut synced) = Synced::read(store, keys).await? {
        synced.note_move(store);
        synced.write(keys, txn)?;
        if !removed.is_empty() {
            let removal = new_removal(store, RemovalKind::Records, tree.cursors(removed).await?);
            removals::add(keys, &[removal.sparing(imported_tip.as_slice())], txn).await?;
        }
    }
    tree.write_branches(txn).await?;
    Ok(Some(new_history_number(store)))
}

async fn trim(
    area: &Arc<StagingArea>,
    view: &View,
    through: u64,
    txn: &mut Txn,
) -> Attempt<Option<u64>> {
    let (store, keys) = (&area.store, &area.keys);
    txn.check(&keys.log, view.log.version);
    let mut tree = Tree::load_whole(area, view).await?;
    let Some(log) = tree.log else { return Ok(None) };
    let last = tree.sources.last_up_to(log, through).await?;
    let mut removed = Vec::new();
    for tip in tree.branch_tips() {
        if tree.fork_point(tip).await?.is_some_and(|from| from.seq < last.seq) {
            removed.extend(tree.prune(tip));
        }
    }
    if Synced::read(store, keys).await?.is_some() {
        let mut whole_log = Tree::of_log(area, view).await?;
        let trimmed = whole_log.cut_through(last).await?;
        let trimmed = whole_log.cursors(trimmed).await?.pop().unwrap_or(CursorPath::after(last));
        let removal = new_removal(store, RemovalKind::Trim(trimmed), tree.cursors(removed).await?);
        removals::add(keys, &[removal], txn).await?;
    }
    tree.write_branches(txn).await?;
    Ok(Some(new_history_number(store)))
}

async fn delete(area: &Arc<StagingArea>, txn: &mut Txn) -> Attempt<Option<u64>> {
    let (store, keys) = (&area.store, &area.keys);
    let Some(Synced { state, .. }) = Synced::read(store, keys).await? else { return Ok(None) };
    let paths = match every_cursor(area, txn).await {
        // A session that can't be read can still be deleted. Other copies then keep the records that they have.
        Err(Interrupt::Failed(error))
            if is_damage(&error) || matches!(error, Error::NewerFormat { .. }) =>
        {
            Vec::new()
        }
        paths => paths?,
    };
    let removal = new_removal(store, RemovalKind::Deletion { lineages: state.lineages }, paths);
    txn.put(&keys.tombstone(), removals::tombstone(store, keys, removal).await?);
    Ok(None)
}

async fn every_cursor(area: &Arc<StagingArea>, txn: &mut Txn) -> Attempt<Vec<CursorPath>> {
    let view = View::of(&area.store, &area.keys, FIRST_READ_BYTES, None).await?;
    txn.check(&area.keys.log, view.log.version);
    let mut tree = Tree::load(area, &view).await?;
    let all = tree.clear();
    tree.cursors(all).await
}
