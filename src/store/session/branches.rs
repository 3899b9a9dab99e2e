//! Listing a session's branches, switching to one, and removing one.

use alloc::{boxed::Box, format, vec::Vec};

use super::batch::check_expected;
use super::draft;
use super::handle::Session;
use super::side_changes::SideChanges;
use super::torn_tail::save_any_torn_tail;
use super::update::Updated;
use crate::backend::Capability;
use crate::sort::sorted;
use crate::store::history::removals::{self, Synced, new_removal};
use crate::store::history::{Tree, new_history_number};
use crate::store::runtime::runnable;
use crate::store::schema::{RemovalKind, info};
use crate::store::txn::{Attempt, Interrupt, Txn, View};
use crate::{Cursor, Error, Result, Timestamp};

/// A history of the session that is not the live one: what a rewind or a replace
/// [kept](crate::op::Update::keep), or what another device wrote while the two were apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// The cursor of its last record, so it is the same in every copy of the session.
    pub id: Cursor,
    /// The record after which it leaves the live log, or [`Cursor::START`] if the two have none in common.
    pub from: Cursor,
    /// How many records it has after that.
    pub records: u64,
    /// The time of its last record.
    pub ts: Timestamp,
}

pub(crate) async fn list(session: Session) -> Result<Vec<Branch>> {
    session.store().require(Capability::Events)?;
    let branches =
        session.store().txn().run(&session, |session, _| Box::pin(describe(session))).await?;
    let rank = |branch: &Branch| (branch.from.seq, branch.ts, branch.id.seq, branch.id.checksum);
    Ok(sorted(branches, |a, b| rank(a).cmp(&rank(b))))
}

async fn describe(session: &Session) -> Attempt<Vec<Branch>> {
    let (view, mut branches) = (session.view().await?, Vec::new());
    if !view.has_history() && !view.has_damaged_info() {
        return Ok(branches);
    }
    let mut tree = Tree::load_whole(session.staging_area(), &view).await?;
    for id in tree.branch_tips() {
        let from = tree.fork_point(id).await?.unwrap_or(Cursor::START);
        let (records, ts) = tree.describe_branch(id).await?;
        branches.push(Branch { id, from, records, ts });
    }
    check_is_still(session, &view).await.map(|()| branches)
}

/// Interrupts a read of the branches if they may have changed since `view` was taken.
pub(crate) async fn check_is_still(session: &Session, view: &View) -> Attempt<()> {
    let number = |view: &View| view.get(info::HISTORY);
    if number(&session.view().await?) == number(view) { Ok(()) } else { Err(Interrupt::Changed) }
}

/// Makes a branch the live history, and what was live a branch, in one commit. The cursors of the records that
/// are live again hold again. It fails with `NotFound` if there is no such branch, and with `Busy` while a draft
/// has a writer. Switching to the live tip changes nothing.
///
/// It copies the records that leave the log and those that enter it. If over 64 MiB enter, it copies the log.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Switch {
    session: Session,
    id: Cursor,
    expect: Option<Cursor>,
}

impl Switch {
    pub(crate) fn new(session: &Session, id: Cursor) -> Self {
        Self { session: session.clone(), id, expect: None }
    }

    /// Changes nothing unless this is the log's last record, and fails with `Conflict` if not.
    pub fn expect(self, last: impl Into<Cursor>) -> Self {
        Self { expect: Some(last.into()), ..self }
    }

    async fn run(self) -> Result<Updated> {
        self.session.store().require_writable(Capability::Events)?;
        self.session.store().txn().run(&self, |this, txn| Box::pin(this.attempt(txn))).await
    }

    async fn attempt(&self, txn: &mut Txn) -> Attempt<Updated> {
        let (session, now) = (&self.session, txn.store.now());
        let (store, keys, view) = (session.store(), session.keys(), session.view().await?);
        check_expected(self.expect, view.end.cursor())?;
        let mut updated = Updated { cursor: self.id, ts: now, version: None, set_aside: None };
        if self.id == view.end.cursor() && view.exists() {
            return Ok(updated);
        }
        session.check_unchanged(&view, txn);
        let Some(mut tree) = tree_with_branch(session, &view, self.id).await? else {
            return Err(Error::not_found(&format!("the branch {}", self.id)).into());
        };
        draft::refuse_if_running(session, txn).await?;
        tree.make_live(self.id).await?;
        let (base, history) = (tree.base().await?, Some(new_history_number(store)));
        let changes = SideChanges { base, history, is_activity: true, ..SideChanges::default() };
        changes.add_to(txn, session, &view, self.id, now).await?;
        if let Some(mut synced) = Synced::read(store, keys).await? {
            synced.note_move(store);
            synced.write(keys, txn)?;
        }
        tree.write_branches(txn).await?;
        tree.write_log(txn).await?;
        updated.set_aside = save_any_torn_tail(session, &view, txn).await?;
        txn.commit().await.map(|_| updated)
    }
}

runnable!(Switch => Updated, |switch| switch.session.clone().task(|_| switch.run()));

/// The session's tree, if `id` is the tip of one of its branches.
async fn tree_with_branch(session: &Session, view: &View, id: Cursor) -> Attempt<Option<Tree>> {
    let mut tree = Tree::load(session.staging_area(), view).await?;
    if let Some(first) = tree.side_path(id).last() {
        tree.deduplicate(first.after.seq).await?;
    }
    if tree.branch_tips().contains(&id) {
        return Ok(Some(tree));
    }
    check_is_still(session, view).await.map(|()| None)
}

pub(crate) async fn remove(session: Session, id: Cursor) -> Result<bool> {
    session.store().require_writable(Capability::Events)?;
    session
        .store()
        .txn()
        .run((&session, id), |(session, id), txn| Box::pin(try_remove(session, *id, txn)))
        .await
}

async fn try_remove(session: &Session, id: Cursor, txn: &mut Txn) -> Attempt<bool> {
    let (store, keys, view) = (session.store(), session.keys(), session.view().await?);
    let Some(mut tree) = tree_with_branch(session, &view, id).await? else { return Ok(false) };
    let changes =
        SideChanges { history: Some(new_history_number(store)), ..SideChanges::default() };
    changes.add_to(txn, session, &view, view.end.cursor(), store.now()).await?;
    let removed = tree.prune(id);
    if Synced::read(store, keys).await?.is_some() {
        let removal = new_removal(store, RemovalKind::Records, tree.cursors(removed).await?);
        removals::add(keys, &[removal], txn).await?;
    }
    tree.write_branches(txn).await?;
    txn.commit().await.map(|_| true)
}
