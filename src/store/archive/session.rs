//! Storing a session of an archive, and merging it with the store's own copy.

use alloc::{boxed::Box, vec::Vec};
use core::ops::ControlFlow;

use super::branches::{IncomingBranches, merge_branches};
use super::lines::{SessionHeader, altered};
use super::outcome::{ImportOutcome, ImportedSession};
use super::unsent::{self, Contents};
use crate::backend::{Landing, Write};
use crate::hash::Hasher;
use crate::log::{End, Lines, Position, Sealed, Seek};
use crate::store::history::{Tree, Verified};
use crate::store::schema::{AttachmentMeta, BranchName, Document, Info, info, secrets};
use crate::store::session::{
    PendingAttachment, Session, SideChanges, commit_saving_any_torn_tail, enforce_cap,
};
use crate::store::txn::{Attempt, STAGE_BYTES, Staging, Txn, View};
use crate::{Cursor, Error, Result, SessionId};

#[derive(Debug)]
pub(crate) struct IncomingSession {
    session: Session,
    through: Cursor,
    info: Info,
    replaces: bool,
    /// Where the store's copy ended when the plan was made.
    found: End,
    plan: Plan,
    /// The bytes of the log that the copy lacks.
    log: Staging,
    destination: Destination,
    branches: IncomingBranches,
    contents: Contents,
    changes: SideChanges,
}

/// What becomes of the archive's log.
#[derive(Debug)]
enum Plan {
    /// It becomes the session's.
    Take,
    /// It is being searched for the copy's last record, after which it extends the copy.
    Search(Lines, Position),
    /// The rest of it is appended.
    Extend,
    /// The copy has all of it.
    Ignore,
    Diverged,
}

/// What the next bytes belong to.
#[derive(Debug)]
enum Destination {
    Log,
    /// The last of the branches.
    Branch,
    /// The last of the attachments.
    Attachment(Hasher),
    /// An attachment that the copy has, or anything of a session that has diverged.
    Unwanted,
    Nothing,
}

impl IncomingSession {
    pub(crate) async fn begin(
        session: Session,
        header: SessionHeader,
        replaces: bool,
    ) -> Result<Self> {
        let SessionHeader { after, through, info, .. } = header;
        let info = Info::from_portable(session.id(), info);
        info.check_format()?;
        let mut incoming = Self {
            through,
            info,
            replaces: replaces && after == Cursor::START,
            found: End::EMPTY,
            plan: Plan::Diverged,
            log: Staging::new(session.staging_area()),
            destination: Destination::Log,
            branches: IncomingBranches::default(),
            contents: Contents::default(),
            changes: SideChanges::default(),
            session,
        };
        let mut txn = incoming.session.store().txn();
        (incoming.found, incoming.plan) = txn
            .run((&incoming, after), |(this, after), _| Box::pin(this.make_plan(*after)))
            .await?;
        Ok(incoming)
    }

    pub(crate) fn id(&self) -> &SessionId {
        self.session.id()
    }

    async fn make_plan(&self, after: Cursor) -> Attempt<(End, Plan)> {
        let mut view = self.session.view().await?;
        let (last, highest) = (view.end.cursor(), view.end.highest_seq());
        // An archive from before a replacement must not bring back what that removed.
        let is_blank = highest == view.base() && highest <= self.info.base();
        let plan = if self.replaces || (after == Cursor::START && is_blank) {
            Plan::Take
        } else if self.has_all_records(&mut view).await? {
            Plan::Ignore
        } else if last == Cursor::START || !(after.seq..self.through.seq).contains(&last.seq) {
            Plan::Diverged
        } else if last == after {
            Plan::Extend
        } else {
            Plan::Search(Lines::at(0), Position::after(after, 0))
        };
        Ok((view.end, plan))
    }

    /// Whether the copy has every record that the archive's session does.
    async fn has_all_records(&self, view: &mut View) -> Attempt<bool> {
        if self.through == Cursor::START {
            return Ok(view.exists() && self.info.base() <= view.base());
        }
        // A copy that is trimmed past that record can't be compared, and has no use for it.
        let found = view.log.search(Seek::new(self.through, &view.end)).await?;
        Ok(matches!(found, Ok(_) | Err(Error::Trimmed { .. }))
            || (view.has_history()
                && Tree::load(self.session.staging_area(), view)
                    .await?
                    .split(self.through)
                    .await?))
    }

    pub(crate) async fn add_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        match (&mut self.destination, self.changes.attachments.last_mut()) {
            (Destination::Log, _) => self.add_to_log(bytes).await,
            (Destination::Branch, _) => self.branches.push(bytes).await,
            (Destination::Attachment(hasher), Some(pending))
                if pending.staging.len() + bytes.len() as u64 <= pending.meta.size =>
            {
                hasher.update(bytes);
                pending.staging.push(bytes).await
            }
            (Destination::Unwanted, _) => Ok(()),
            _ => Err(altered()),
        }
    }

    async fn add_to_log(&mut self, mut bytes: &[u8]) -> Result<()> {
        if let Plan::Search(lines, position) = &mut self.plan {
            let (last, start) = (self.found.cursor(), lines.offset());
            let flow = lines.feed(bytes, |line| {
                // A log that was trimmed just after the copy's end continues it too.
                if line.start == 0
                    && Sealed::parse(line.bytes).and_then(|first| first.trimmed()) == Some(last)
                {
                    return ControlFlow::Break((line.end, [line.bytes, b"\n"].concat()));
                }
                position.pass(line);
                if position.cursor() == last {
                    ControlFlow::Break((line.end, Vec::new()))
                } else {
                    ControlFlow::Continue(())
                }
            });
            let ControlFlow::Break((end, first_line)) = flow else { return Ok(()) };
            bytes = &bytes[usize::try_from(end - start).expect("the line ends in these bytes")..];
            self.plan = Plan::Extend;
            self.log.push(&first_line).await?;
        }
        let is_wanted = matches!(self.plan, Plan::Take | Plan::Extend);
        if is_wanted { self.log.push(bytes).await } else { Ok(()) }
    }

    pub(crate) fn add_document(&mut self, document: Document) {
        self.contents.documents.retain(|earlier| earlier.name != document.name);
        self.contents.documents.push(document);
    }

    pub(crate) fn begin_branch(&mut self, name: BranchName) -> Result<()> {
        self.end_attachment()?;
        self.destination = Destination::Unwanted;
        if !self.has_diverged() {
            self.branches.begin(&self.session, name);
            self.destination = Destination::Branch;
        }
        Ok(())
    }

    pub(crate) async fn begin_attachment(&mut self, meta: AttachmentMeta) -> Result<()> {
        self.end_attachment()?;
        self.contents.attachment_hashes.push(meta.hash.clone());
        let stored =
            self.session.store().version(&self.session.keys().attachment(&meta.hash).1).await?;
        if self.has_diverged() || (stored.is_some() && !self.replaces) {
            self.destination = Destination::Unwanted;
        } else {
            let staging = Staging::new(self.session.staging_area());
            self.changes.attachments.push(PendingAttachment::copy(meta, staging)?);
            self.destination = Destination::Attachment(Hasher::default());
        }
        Ok(())
    }

    fn end_attachment(&mut self) -> Result<()> {
        let destination = core::mem::replace(&mut self.destination, Destination::Nothing);
        match (destination, self.changes.attachments.last()) {
            (Destination::Attachment(hasher), Some(PendingAttachment { meta, staging, .. }))
                if hasher.hex() != meta.hash || staging.len() != meta.size =>
            {
                Err(altered())
            }
            _ => Ok(()),
        }
    }

    pub(crate) async fn drop_attachment(&mut self) {
        if let Destination::Attachment(_) =
            core::mem::replace(&mut self.destination, Destination::Nothing)
            && let Some(mut dropped) = self.changes.attachments.pop()
        {
            dropped.staging.discard().await;
        }
    }

    pub(crate) async fn discard(&mut self) {
        self.changes.discard_attachments().await;
        self.branches.discard().await;
        self.log.discard().await;
    }

    /// This is known once all of the log has come.
    fn has_diverged(&self) -> bool {
        matches!(self.plan, Plan::Diverged | Plan::Search(..))
    }

    /// Stores all that has come, in one commit. `None` if the copy has diverged.
    pub(crate) async fn store(&mut self) -> Result<Option<ImportedSession>> {
        self.end_attachment()?;
        if self.has_diverged() {
            return Ok(None);
        }
        self.log.finish().await?;
        let branches = self.branches.finish(self.session.store()).await?;
        let (mut txn, state) = (self.session.store().txn(), (&mut *self, &branches));
        let imported =
            txn.run(state, |(this, branches), txn| Box::pin(this.store_in(branches, txn))).await?;
        self.branches.discard().await;
        if !matches!(self.plan, Plan::Take) {
            self.log.discard().await;
        }
        Ok(Some(imported))
    }

    /// `joined` is for the store's log followed by the archive's. It may be large, so it outlasts an attempt
    /// that loses only to a change of the info.
    async fn store_in(&mut self, branches: &[Verified], txn: &mut Txn) -> Attempt<ImportedSession> {
        let mut joined = Staging::within(txn, self.session.staging_area());
        let state = (&mut *self, branches, &mut joined);
        let imported = txn
            .run(state, |(this, branches, joined), txn| {
                Box::pin(this.try_store(branches, joined, txn))
            })
            .await?;
        if !matches!(self.plan, Plan::Extend) {
            joined.discard().await;
        }
        Ok(imported)
    }

    async fn try_store(
        &mut self,
        branches: &[Verified],
        joined: &mut Staging,
        txn: &mut Txn,
    ) -> Attempt<ImportedSession> {
        let mut view = self.session.view().await?;
        let (expected, actual) = (self.found.cursor(), view.end.cursor());
        if (expected, self.found.highest_seq()) != (actual, view.end.highest_seq()) {
            // Another import of the same records may have come first.
            if self.replaces || !self.has_all_records(&mut view).await? {
                return Err(Error::conflict(expected, actual).into());
            }
            (self.found, self.plan) = (view.end, Plan::Ignore);
        }
        if matches!(self.plan, Plan::Extend) {
            enforce_cap(&self.session, &mut view, txn).await?;
        }
        self.changes.adopted = self.merged_info(&view);
        self.changes.copies = self.later_documents().await?;
        self.changes.history = merge_branches(
            &self.session,
            &view,
            branches,
            self.replaces.then_some(self.through),
            txn,
        )
        .await?;

        let (cursor, added) = match self.plan {
            Plan::Take => (self.through, self.through.seq.saturating_sub(self.info.base())),
            Plan::Extend => (self.through, self.through.seq - actual.seq),
            _ => (actual, 0),
        };
        let outcome = match () {
            () if !view.exists() => ImportOutcome::Created,
            () if self.replaces => ImportOutcome::Replaced,
            () if added == 0 && self.changes.is_empty() => ImportOutcome::Unchanged,
            () => ImportOutcome::Updated,
        };
        if outcome != ImportOutcome::Unchanged {
            self.commit(&view, joined, txn).await?;
        }
        Ok(ImportedSession { id: self.id().clone(), namespace: None, outcome, added, cursor })
    }

    /// The info as it should be after the import, or `None` if it is that already.
    fn merged_info(&self, view: &View) -> Option<Info> {
        let takes_log = matches!(self.plan, Plan::Take);
        let Some(stored) = view.info.as_ref().filter(|_| !self.replaces) else {
            let mut info = self.info.clone();
            if !takes_log {
                // The copy's own `base` was lost with its info, and the archive's may be of another log.
                info.set_or_clear(info::BASE, 0);
            }
            return Some(info);
        };
        let mut info = stored.merged_with(&self.info);
        info.set_or_clear(info::BASE, if takes_log { self.info.base() } else { stored.base() });
        info.set_or_clear(info::REVISION, stored.revision());
        let is_old = matches!(self.plan, Plan::Ignore)
            && self.info.get(info::STAMP) < stored.get(info::STAMP);
        for field in [info::LAST_ACTIVE, info::STAMP] {
            let latest = stored.get(field).max(self.info.get(field).filter(|_| !is_old));
            info.set_or_clear(field, latest.unwrap_or_default());
        }
        (!info.says_the_same_as(stored)).then_some(info)
    }

    async fn later_documents(&self) -> Result<Vec<Document>> {
        let mut later = Vec::new();
        for document in &self.contents.documents {
            let key = self.session.keys().document(&document.name);
            match self.session.store().read_document(&key).await {
                Ok(Some((_, stored))) if self.replaces || document.is_later_than(&stored) => {
                    later.push(secrets::carry_over(document.clone(), &stored));
                }
                Ok(Some(_)) => {}
                // A damaged document is replaced, whatever its age.
                Ok(None) | Err(Error::Unreadable { .. }) => later.push(document.clone()),
                Err(error) => return Err(error),
            }
        }
        Ok(later)
    }

    async fn commit(&self, view: &View, joined: &mut Staging, txn: &mut Txn) -> Attempt<()> {
        let (session, key) = (&self.session, &self.session.keys().log);
        self.changes.add_to(txn, session, view, self.through, txn.store.now()).await?;
        if self.replaces {
            self.remove_others(txn).await?;
        } else if matches!(self.plan, Plan::Take | Plan::Extend) && view.exists() {
            let ends = (view.end.cursor().seq, self.through.seq);
            unsent::carry_forward(session, &self.contents, ends, txn).await?;
        }
        let (keep, newline) =
            (view.end.torn().start, if view.end.lacks_newline() { "\n" } else { "" });
        match (&self.plan, self.log.in_memory()) {
            (Plan::Take, _) => self.log.publish(key, txn).await?,
            (Plan::Extend, Some(rest)) => {
                let bytes = [newline.as_bytes(), rest].concat();
                txn.write(Write::Log { key: key.clone(), keep, bytes, landing: Landing::Whole });
            }
            // A backend can publish staged bytes as an object, but not append them to one.
            (Plan::Extend, None) => {
                if joined.len() != keep + newline.len() as u64 + self.log.len() {
                    joined.clear().await?;
                    joined.push_range(&view.log, 0..keep).await?;
                    joined.push(newline.as_bytes()).await?;
                    for start in (0..self.log.len()).step_by(STAGE_BYTES) {
                        joined.push(&self.log.piece(start).await?).await?;
                    }
                    joined.finish().await?;
                }
                joined.publish(key, txn).await?;
            }
            _ => return txn.commit().await.map(drop),
        }
        commit_saving_any_torn_tail(session, Some(view), txn).await.map(drop)
    }

    /// Makes `txn` remove the documents and attachments that it doesn't write.
    async fn remove_others(&self, txn: &mut Txn) -> Result<()> {
        let keys = self.session.keys();
        for folder in [keys.documents(), keys.attachments()] {
            for key in self.session.store().keys_in(&folder, |_| true).await? {
                if !txn.pending.writes.iter().any(|write| *write.key() == key) {
                    txn.remove(&key);
                }
            }
        }
        Ok(())
    }
}
