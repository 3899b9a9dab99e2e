//! A session's branches on their way into an archive, and out of one.

use alloc::{string::String, vec::Vec};

use super::lines::altered;
use crate::store::history::removals::{self, Synced, new_removal};
use crate::store::history::{Tree, Verified, branch_names, new_history_number, verify};
use crate::store::schema::{BranchName, RemovalKind};
use crate::store::session::Session;
use crate::store::session::branches::check_is_still;
use crate::store::txn::migration::{is_raised, raise_format};
use crate::store::txn::{Attempt, Interrupt, LogReader, Staging, Store, Txn, View, is_damage};
use crate::{Cursor, Error, Result};

/// Whether an archive of these sessions must be in format 2.
pub(super) async fn any_has_branches(store: &Store, sessions: &[(String, Cursor)]) -> Result<bool> {
    if is_raised(store).await? {
        for (id, _) in sessions {
            match branch_names(store, Session::new(store, id)?.keys()).await {
                Ok(names) if !names.is_empty() => return Ok(true),
                // The export meets such a failure again when it comes to the session.
                Err(error) if !is_damage(&error) && !matches!(error, Error::Deleted { .. }) => {
                    return Err(error);
                }
                _ => {}
            }
        }
    }
    Ok(false)
}

pub(super) async fn branches_as_of(session: &Session, view: &View) -> Attempt<Vec<BranchName>> {
    if !view.has_history() && !view.has_damaged_info() {
        return Ok(Vec::new());
    }
    let names = branch_names(session.store(), session.keys()).await?;
    check_is_still(session, view).await.map(|()| names)
}

/// The inner result is `Unreadable` if the branch is damaged.
pub(super) async fn open_sound_branch(
    session: &Session,
    name: BranchName,
) -> Attempt<Result<LogReader>> {
    let key = session.keys().branch(name);
    let reader = LogReader::open(session.store(), &key, 0).await?;
    reader.version.ok_or(Interrupt::Changed)?;
    match verify(reader.clone(), name).await {
        Err(Interrupt::Failed(Error::Damaged { .. })) => Ok(Err(Error::unreadable(key))),
        verified => verified.map(|_| Ok(reader)),
    }
}

/// The branches of a session that is being imported.
#[derive(Debug, Default)]
pub(super) struct IncomingBranches {
    staged: Vec<(BranchName, Staging)>,
}

impl IncomingBranches {
    pub(super) fn begin(&mut self, session: &Session, name: BranchName) {
        // A session may have thousands, so only the first few stay in memory.
        let in_memory = if self.staged.len() < 64 { 256 << 10 } else { 0 };
        self.staged.push((name, Staging::new(session.staging_area()).with_buffer_limit(in_memory)));
    }

    pub(super) async fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.staged.last_mut().ok_or_else(altered)?.1.push(bytes).await
    }

    pub(super) async fn discard(&mut self) {
        for (_, staging) in &mut self.staged {
            staging.discard().await;
        }
    }

    /// Verifies the branches, and makes the store ready for them.
    pub(super) async fn finish(&mut self, store: &Store) -> Result<Vec<Verified>> {
        let mut all = Vec::new();
        for (name, staging) in &mut self.staged {
            staging.finish().await?;
            match verify(staging.reader().await?, *name).await {
                Ok(verified) => all.push(verified),
                Err(Interrupt::Failed(Error::Damaged { .. })) => return Err(altered()),
                Err(Interrupt::Failed(error)) => return Err(error),
                Err(Interrupt::Changed) => return Err(Error::deleted()),
            }
        }
        if !all.is_empty() {
            raise_format(store).await?;
        }
        Ok(all)
    }
}

/// Makes `txn` add the `incoming` branches to the session, or, if the import replaces it with a log that ends in
/// `replacing_tip`, put them in place of all that it has. It gives the info's next `history`, if that changes anything.
pub(super) async fn merge_branches(
    session: &Session,
    view: &View,
    incoming: &[Verified],
    replacing_tip: Option<Cursor>,
    txn: &mut Txn,
) -> Attempt<Option<u64>> {
    let (store, keys) = (session.store(), session.keys());
    let replaces = replacing_tip.is_some();
    let removes = replaces && (view.has_history() || view.has_damaged_info());
    if incoming.is_empty() && !removes {
        return Ok(None);
    }
    session.check_unchanged(view, txn);
    let mut tree = Tree::load(session.staging_area(), view).await?;
    let removed = if replaces { tree.clear() } else { Vec::new() };
    let synced = if replaces { Synced::read(store, keys).await? } else { None };
    let is_synced = synced.is_some();
    if let Some(mut synced) = synced {
        synced.note_move(store);
        // The import may remove documents without writing any, which leaves the info's revision as it is.
        synced.state.revision = None;
        synced.write(keys, txn)?;
        let removal = new_removal(store, RemovalKind::Records, tree.cursors(removed).await?);
        let tips: Vec<_> = incoming.iter().map(Verified::tip).chain(replacing_tip).collect();
        removals::add(keys, &[removal.sparing(&tips)], txn).await?;
    }
    for records in incoming {
        let segment = tree.receive(records);
        tree.insert(segment).await?;
    }
    tree.split_at_forks().await?;
    Ok((tree.write_branches(txn).await? || is_synced).then(|| new_history_number(store)))
}
