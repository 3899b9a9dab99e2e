//! Storing a session of an archive, beside whatever the store has of it.

use alloc::{string::String, vec::Vec};
use core::ops::ControlFlow;

use super::lines::SessionHeader;
use super::{ImportOutcome, ImportedSession, altered};
use crate::backend::{Commit, Landing, Write};
use crate::hash::Hasher;
use crate::log::{End, Lines, Position, Sealed, Seek};
use crate::store::attachment::{self, Arriving, Note};
use crate::store::extras::Extras;
use crate::store::info::Info;
use crate::store::staging::Staging;
use crate::store::txn::{Attempt, Txn, transact};
use crate::store::view::View;
use crate::store::{Document, Session};
use crate::{Cursor, Error, Result, SessionId, json};

#[derive(Debug)]
pub(super) struct IncomingSession {
    session: Session,
    through: Cursor,
    info: Info,
    replaces: bool,
    /// Where the store's copy ended when the plan was made.
    found: End,
    plan: Plan,
    /// The bytes of the log that the copy lacks.
    log: Staging,
    coming: Coming,
    documents: Vec<Document>,
    extras: Extras,
}

/// What becomes of the archive's log.
#[derive(Debug)]
enum Plan {
    /// It becomes the session's.
    Take,
    /// It goes on from the copy, if it proves to hold the copy's last record.
    Search(Lines, Position),
    /// The rest of it is appended.
    Extend,
    /// The copy has all of it.
    Ignore,
    Diverged,
}

/// What the next bytes belong to.
#[derive(Debug)]
enum Coming {
    Log,
    /// The last of the attachments.
    Attachment(Hasher),
    /// An attachment that the copy has.
    Unwanted,
    Nothing,
}

impl IncomingSession {
    pub(super) async fn begin(
        session: Session,
        header: SessionHeader,
        replaces: bool,
    ) -> Result<Self> {
        let SessionHeader { after, through, info, .. } = header;
        let info = Info { id: session.id().clone(), instance: 0, text: info };
        info.check_format()?;
        let mut incoming = Self {
            through,
            info,
            replaces: replaces && after == Cursor::START,
            found: End::EMPTY,
            plan: Plan::Diverged,
            log: Staging::new(&session),
            coming: Coming::Log,
            documents: Vec::new(),
            extras: Extras::default(),
            session,
        };
        (incoming.found, incoming.plan) =
            transact!(incoming.session.store(), incoming.make_plan(after).await)?;
        Ok(incoming)
    }

    pub(super) fn id(&self) -> &SessionId {
        self.session.id()
    }

    async fn make_plan(&self, after: Cursor) -> Attempt<(End, Plan)> {
        let mut view = self.session.look().await?;
        let (last, highest) = (view.end.cursor(), view.end.highest_seq());
        // An archive from before a replacement must not bring back what that removed.
        let is_blank = highest == view.base() && highest <= self.info.base();
        let plan = if self.replaces || (after == Cursor::START && is_blank) {
            Plan::Take
        } else if self.is_held(&mut view).await? {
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
    async fn is_held(&self, view: &mut View) -> Attempt<bool> {
        if self.through == Cursor::START {
            return Ok(view.exists() && self.info.base() <= view.base());
        }
        // A copy that is trimmed past that record can't be compared, and has no use for it.
        let found = view.log.search(Seek::new(self.through, &view.end)).await?;
        Ok(matches!(found, Ok(_) | Err(Error::Trimmed { .. })))
    }

    pub(super) async fn add_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        match (&mut self.coming, self.extras.attachments.last_mut()) {
            (Coming::Log, _) => self.add_to_log(bytes).await,
            (Coming::Attachment(hasher), Some(arriving))
                if arriving.staging.len() + bytes.len() as u64 <= arriving.note.size =>
            {
                hasher.update(bytes);
                arriving.staging.push(bytes).await
            }
            (Coming::Unwanted, _) => Ok(()),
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
        if matches!(self.plan, Plan::Take | Plan::Extend) {
            self.log.push(bytes).await
        } else {
            Ok(())
        }
    }

    pub(super) fn add_document(&mut self, document: Document) {
        self.documents.retain(|earlier| earlier.name != document.name);
        self.documents.push(document);
    }

    pub(super) async fn begin_attachment(&mut self, note: Note) -> Result<()> {
        self.end_attachment()?;
        let stored =
            self.session.store().version(&self.session.keys().attachment(&note.hash).1).await?;
        if self.has_diverged() || (stored.is_some() && !self.replaces) {
            self.coming = Coming::Unwanted;
        } else {
            self.extras.attachments.push(Arriving::copy(note, &self.session)?);
            self.coming = Coming::Attachment(Hasher::default());
        }
        Ok(())
    }

    fn end_attachment(&mut self) -> Result<()> {
        match (
            core::mem::replace(&mut self.coming, Coming::Nothing),
            self.extras.attachments.last(),
        ) {
            (Coming::Attachment(hasher), Some(Arriving { note, staging, .. }))
                if hasher.hex() != note.hash || staging.len() != note.size =>
            {
                Err(altered())
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn drop_attachment(&mut self) {
        if let Coming::Attachment(_) = core::mem::replace(&mut self.coming, Coming::Nothing) {
            attachment::discard(self.extras.attachments.pop().as_slice()).await;
        }
    }

    pub(super) async fn discard(&self) {
        attachment::discard(&self.extras.attachments).await;
        // The import's own result is the one to report. Bytes that stay behind are never read.
        self.log.discard().await.ok();
    }

    /// Once all of the log has come.
    fn has_diverged(&self) -> bool {
        matches!(self.plan, Plan::Diverged | Plan::Search(..))
    }

    /// Stores all that has come, in one commit. `None` if the copy has diverged.
    pub(super) async fn store(&mut self) -> Result<Option<ImportedSession>> {
        self.end_attachment()?;
        if self.has_diverged() {
            return Ok(None);
        }
        self.log.finish().await?;
        let txn = Txn::default();
        let mut joined = Staging::within(&self.session, &txn);
        let result = transact!(self.session.store(), self.try_store(&mut joined, &txn).await);
        txn.end_turn();
        if result.is_err() || !matches!(self.plan, Plan::Extend) {
            // The import's own result is the one to report. Bytes that stay behind are never read.
            joined.discard().await.ok();
        }
        if result.is_ok() && !matches!(self.plan, Plan::Take) {
            self.log.discard().await.ok();
        }
        result.map(Some)
    }

    /// `joined` is for the store's log followed by the archive's, which outlasts an attempt that loses
    /// only to a change of the info.
    async fn try_store(&mut self, joined: &mut Staging, txn: &Txn) -> Attempt<ImportedSession> {
        let mut view = self.session.look().await?;
        let (expected, actual) = (self.found.cursor(), view.end.cursor());
        if (expected, self.found.highest_seq()) != (actual, view.end.highest_seq()) {
            // Another import of the same records may have come first.
            if self.replaces || !self.is_held(&mut view).await? {
                return Err(Error::conflict(expected, actual).into());
            }
            (self.found, self.plan) = (view.end, Plan::Ignore);
        }
        if matches!(self.plan, Plan::Extend) {
            self.session.keep_to_cap(&mut view, txn).await?;
        }
        self.extras.adopted = self.merged_info(&view);
        self.extras.copies = self.later_documents().await?;

        let (cursor, added) = match self.plan {
            Plan::Take => (self.through, self.through.seq.saturating_sub(self.info.base())),
            Plan::Extend => (self.through, self.through.seq - actual.seq),
            _ => (actual, 0),
        };
        let outcome = match () {
            () if !view.exists() => ImportOutcome::Created,
            () if self.replaces => ImportOutcome::Replaced,
            () if added == 0 && self.extras.is_empty() => ImportOutcome::Unchanged,
            () => ImportOutcome::Updated,
        };
        if outcome != ImportOutcome::Unchanged {
            self.commit(&view, joined, txn).await?;
        }
        Ok(ImportedSession { id: self.id().clone(), outcome, added, cursor })
    }

    /// The text of the info as it should be, unless it is that already.
    fn merged_info(&self, view: &View) -> Option<String> {
        let Some(stored) = view.info.as_ref().filter(|_| !self.replaces) else {
            let mut info = self.info.clone();
            if !matches!(self.plan, Plan::Take) {
                // Its own `base` is lost with its info, and the archive's may not be its.
                info.set("base", None);
            }
            return Some(info.text);
        };
        let is_later = self.info.time("changed") >= stored.time("changed");
        let mut info = if is_later { self.info.clone() } else { stored.clone() };
        let base = if matches!(self.plan, Plan::Take) { self.info.base() } else { stored.base() };
        info.set_number("base", &base);
        info.set_number("revision", &stored.revision());
        let is_old =
            matches!(self.plan, Plan::Ignore) && self.info.time("stamp") < stored.time("stamp");
        for name in ["lastActive", "stamp"] {
            let latest = stored.time(name).max(self.info.time(name).filter(|_| !is_old));
            info.set_number(name, &latest.unwrap_or_default());
        }
        let [text, old] = [info, stored.clone()].map(|info| info.portable(self.id()));
        let is_same = text.len() == old.len()
            && json::members(&text).all(|new| {
                json::members(&old).any(|old| (old.name, old.value) == (new.name, new.value))
            });
        (!is_same).then_some(text)
    }

    async fn later_documents(&self) -> Result<Vec<Document>> {
        let mut later = Vec::new();
        for document in &self.documents {
            let key = self.session.keys().document(&document.name);
            match self.session.store().read_document(&key).await {
                Ok(Some((_, stored))) if self.replaces || document.is_later_than(&stored) => {
                    later.push(document.clone().keeping_secrets_of(&stored));
                }
                Ok(Some(_)) => {}
                // A damaged one is what a backup is for.
                Ok(None) | Err(Error::Unreadable { .. }) => later.push(document.clone()),
                Err(error) => return Err(error),
            }
        }
        Ok(later)
    }

    async fn commit(&self, view: &View, joined: &mut Staging, txn: &Txn) -> Attempt<()> {
        let (session, key) = (&self.session, self.session.keys().log.clone());
        let now = session.store().backend.now();
        let mut commit = session.prepare(view, &self.extras, self.through, now).await?.commit;
        if self.replaces {
            self.remove_others(&mut commit).await?;
        }
        let (keep, newline) =
            (view.end.torn().start, if view.end.lacks_newline() { "\n" } else { "" });
        match (&self.plan, self.log.in_memory()) {
            (Plan::Take, _) => self.log.publish(key, &mut commit).await?,
            (Plan::Extend, Some(rest)) => {
                let bytes = [newline.as_bytes(), rest].concat();
                commit.writes.push(Write::Log { key, keep, bytes, landing: Landing::Whole });
            }
            // A backend can publish staged bytes as an object, but not append them to one.
            (Plan::Extend, None) => {
                if joined.len() != keep + newline.len() as u64 + self.log.len() {
                    joined.clear().await?;
                    joined.push_range(&view.log, 0..keep).await?;
                    joined.push(newline.as_bytes()).await?;
                    joined.push_all(&self.log).await?;
                    joined.finish().await?;
                }
                joined.publish(key, &mut commit).await?;
            }
            _ => return session.store().commit(commit, txn).await.map(drop),
        }
        session.commit_setting_aside(commit, Some(view), txn).await.map(drop)
    }

    /// Makes `commit` remove the documents and attachments that it doesn't write.
    async fn remove_others(&self, commit: &mut Commit) -> Result<()> {
        let keys = self.session.keys();
        for folder in [keys.documents(), keys.attachments()] {
            for key in self.session.store().keys_in(&folder).await? {
                if !commit.writes.iter().any(|write| *write.key() == key) {
                    commit.writes.push(Write::Remove(key));
                }
            }
        }
        Ok(())
    }
}
