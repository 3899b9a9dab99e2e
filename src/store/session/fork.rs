//! Forking a session.

use alloc::{boxed::Box, vec::Vec};

use super::branches::check_is_still;
use super::copy::{LogCopier, Prefix};
use super::handle::Session;
use super::side_changes::SideChanges;
use super::upload::PendingAttachment;
use super::{attachments, documents};
use crate::backend::Capability;
use crate::store::history::{Segment, Tree, new_history_number};
use crate::store::runtime::runnable;
use crate::store::schema::{Document, InfoChange};
use crate::store::txn::{Attempt, Interrupt, Staging, Txn, View};
use crate::{Cursor, Error, Result};

/// Copies a session to a new one, whole or not at all, and gives a handle on that.
///
/// The fork has the records up to its cursor, under the same cursors. It has the info, with the
/// actor, and names its [`parent`](crate::SessionInfo::parent). It has every attachment, and the
/// documents and branches except those that were taken at, or leave the log after, a record that it lacks. It fails with `AlreadyExists` if its ID
/// is in use.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Fork {
    parent: Session,
    child: Result<Session>,
    at: Option<Cursor>,
    info: InfoChange,
}

impl Fork {
    pub(crate) fn new(parent: &Session, id: &str) -> Self {
        let child = Session::new(parent.store(), id);
        Self { parent: parent.clone(), child, at: None, info: InfoChange::new() }
    }

    /// Ends the fork with this record, which may be inside a batch, instead of with the last.
    pub fn at(self, cursor: impl Into<Cursor>) -> Self {
        Self { at: Some(cursor.into()), ..self }
    }

    /// Also changes the fork's info.
    pub fn info(self, change: InfoChange) -> Self {
        Self { info: self.info.then(change), ..self }
    }

    async fn run(self) -> Result<Session> {
        self.parent.store().require_writable(Capability::Events)?;
        let fork = self.child.clone()?;
        let mut txn = fork.store().txn();
        txn.run((&self, &fork), |(this, fork), txn| Box::pin(this.attempt(fork, txn))).await?;
        Ok(fork)
    }

    /// Copies everything, and then publishes it. The copies are staged in the parent's folder, so that
    /// erasing the parent leaves none behind.
    async fn attempt(&self, fork: &Session, txn: &mut Txn) -> Attempt<()> {
        let (parent, area, now) = (&self.parent, self.parent.staging_area(), txn.store.now());
        let mut view = parent.view().await?;
        let info = parent.sound_info(&view)?;
        view_of_absent(fork).await?;
        let at = self.at.unwrap_or(view.end.cursor());
        let (Prefix { keep, ending, last }, mut log) =
            (Prefix::find(&mut view, at).await?, Staging::within(txn, area));
        LogCopier::new(parent, &mut view, 0..keep, last).await?.copy_to(&mut log).await?;
        log.push(&ending).await?;
        log.finish().await?;

        let mut changes = SideChanges {
            adopted: Some(info.for_fork(parent.id(), last, now)),
            copies: documents_up_to(parent, &mut view, last).await?,
            info: self.info.clone(),
            is_activity: true,
            ..SideChanges::default()
        };
        for stored in attachments::load(parent, None).await? {
            let mut copy =
                PendingAttachment::copy(stored.meta.clone(), Staging::within(txn, area))?;
            let mut pieces = stored.pieces();
            while let Some(piece) = pieces.next().await? {
                copy.staging.push(&piece).await?;
            }
            changes.attachments.push(copy);
        }
        let branches = branches_up_to(parent, &view, last).await?;
        changes.history = branches.is_some().then(|| new_history_number(&txn.store));
        let copy = ForkCopy { parent, fork, log, changes, branches };
        txn.run(copy, |copy, txn| Box::pin(copy.publish(txn))).await?
    }
}

runnable!(Fork => Session, |fork| fork.parent.clone().task(|_| fork.run()));

async fn view_of_absent(fork: &Session) -> Attempt<View> {
    let view = fork.view().await?;
    if view.exists() { Err(Error::already_exists(fork.id()).into()) } else { Ok(view) }
}

/// The documents of `parent`, except those that were taken after `last` or in another history.
async fn documents_up_to(
    parent: &Session,
    view: &mut View,
    last: Cursor,
) -> Attempt<Vec<Document>> {
    let mut documents = Vec::new();
    for document in documents::load(parent, None).await? {
        let taken = document.cursor.unwrap_or(Cursor::START);
        match view.check_history(taken).await {
            Ok(()) if taken.seq <= last.seq => documents.push(document),
            Ok(()) | Err(Interrupt::Failed(Error::StaleCursor { .. })) => {}
            Err(interrupt) => return Err(interrupt),
        }
    }
    Ok(documents)
}

/// The tree of `parent`, and its segments on the branches that leave the log no later than `last`, if any do.
async fn branches_up_to(
    parent: &Session,
    view: &View,
    last: Cursor,
) -> Attempt<Option<(Tree, Vec<Segment>)>> {
    if !view.has_history() {
        return Ok(None);
    }
    let (mut tree, mut segments) =
        (Tree::load_whole(parent.staging_area(), view).await?, Vec::new());
    for segment in tree.others().to_vec() {
        if tree.fork_point(segment.tip).await?.is_none_or(|from| from.seq <= last.seq) {
            segments.push(segment);
        }
    }
    check_is_still(parent, view).await?;
    Ok((!segments.is_empty()).then_some((tree, segments)))
}

struct ForkCopy<'a> {
    parent: &'a Session,
    fork: &'a Session,
    log: Staging,
    changes: SideChanges,
    branches: Option<(Tree, Vec<Segment>)>,
}

impl ForkCopy<'_> {
    /// The outer interrupt repeats this step, and the inner one the whole fork.
    async fn publish(&mut self, txn: &mut Txn) -> Attempt<Attempt<()>> {
        let (fork, view) = (self.fork, view_of_absent(self.fork).await?);
        if let Some((tree, segments)) = &mut self.branches
            && let Err(interrupt) = tree.copy_branches(segments, fork.keys(), txn).await
        {
            return Ok(Err(interrupt));
        }
        let prepared =
            self.changes.add_to(txn, fork, &view, Cursor::START, txn.store.now()).await?;
        self.log.publish(&fork.keys().log, txn).await?;
        // A fork must not appear after its parent was erased, so the commit checks the parent too. That is
        // read last and checked first, so that the fairness lock of a conflict holds back its writers.
        let parent = self.parent.view().await?;
        if !parent.exists() {
            return Err(Error::deleted().into());
        }
        let own_checks = core::mem::take(&mut txn.pending.checks);
        self.parent.check_unchanged(&parent, txn);
        txn.pending.checks.extend(own_checks);
        if txn.commit().await?.is_some() {
            fork.remember(&fork.known(), prepared.instance, None);
        }
        Ok(Ok(()))
    }
}
