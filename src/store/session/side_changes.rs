//! What a commit to a session changes beside the log: its info, documents, attachments and owner.

use alloc::{string::String, vec::Vec};

use super::handle::Session;
use super::upload::PendingAttachment;
use crate::backend::Capability;
use crate::store::schema::{
    ActorKeys, Document, DocumentChange, Format, Info, InfoChange, TakenAt, check_hash, info,
};
use crate::store::txn::{Txn, View};
use crate::{Cursor, Error, Result, Timestamp};

#[derive(Debug, Default)]
pub(crate) struct SideChanges {
    /// Another session's info, which takes the place of this one's.
    pub(crate) adopted: Option<Info>,
    pub(crate) info: InfoChange,
    pub(crate) documents: Vec<DocumentChange>,
    /// Documents from another session, with distinct names. They keep their times.
    pub(crate) copies: Vec<Document>,
    pub(crate) attachments: Vec<PendingAttachment>,
    /// The hashes of attachments to remove.
    pub(crate) detached: Vec<String>,
    /// Makes the commit count as activity, whatever the times of its records.
    pub(crate) is_activity: bool,
    /// The last `seq` of the records that the commit replaces or trims.
    pub(crate) base: Option<u64>,
    /// The info's next `history`, if the commit changes the branches or the removal markers.
    pub(crate) history: Option<u64>,
}

/// What the caller of [`SideChanges::add_to`] may need once the commit is made.
pub(crate) struct Prepared {
    /// The session's instance, unless its info is damaged.
    pub(crate) instance: Option<u64>,
    /// The version that the written documents get, if there are any.
    pub(crate) version: Option<u64>,
}

impl SideChanges {
    /// Of two changes to one document, the later wins.
    pub(crate) fn add_document(&mut self, change: DocumentChange) {
        self.documents.retain(|earlier| earlier.name != change.name);
        self.documents.push(change);
    }

    pub(crate) fn only_removes(&self) -> bool {
        self.info.is_empty()
            && self.attachments.is_empty()
            && self.documents.iter().all(|change| change.value == Ok(None))
    }

    fn has_objects(&self) -> bool {
        !(self.documents.is_empty()
            && self.copies.is_empty()
            && self.attachments.is_empty()
            && self.detached.is_empty())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.info.is_empty()
            && self.adopted.is_none()
            && !self.has_objects()
            && !self.is_activity
            && self.base.is_none()
            && self.history.is_none()
    }

    pub(crate) async fn discard_attachments(&mut self) {
        for attachment in &mut self.attachments {
            attachment.staging.discard().await;
        }
    }

    /// Adds these changes to `txn`, with checks that the session is still as `view` saw it. It creates the
    /// session if need be, so every commit to a log that follows a read starts here. `end` is where the
    /// commit will leave the log.
    pub(crate) async fn add_to(
        &self,
        txn: &mut Txn,
        session: &Session,
        view: &View,
        end: Cursor,
        now: Timestamp,
    ) -> Result<Prepared> {
        let (store, info_key) = (session.store(), &session.keys().info);
        session.check_unchanged(view, txn);
        if self.is_empty() && view.info_version.is_some() {
            let instance = view.info.as_ref().map(|info| info.instance);
            return Ok(Prepared { instance, version: None });
        }
        let mut info = match &view.info {
            Some(info) => info.clone(),
            None if view.has_damaged_info() && self.adopted.is_none() => {
                return Err(Error::unreadable(info_key));
            }
            None => {
                let mut info = Info::new(session.id(), store.backend.unique(), now);
                let format = txn.mark_format().await?;
                if format > Format::First {
                    info.set(info::FORMAT, format.number());
                }
                info
            }
        };
        let (owner, mut revision) = (info.owner(), info.revision());
        let stamp = store.now().later_than(info.get(info::STAMP));
        let marks = Marks { version: revision + 1, after: view.end.cursor().seq, end, now, stamp };
        if self.has_objects() {
            store.require(Capability::Documents)?;
            // Sync goes by the revision to tell that a document or an attachment has changed.
            revision = marks.version.max(self.write_documents(txn, session, &marks).await?);
            self.write_attachments(txn, session, marks.after).await?;
        }
        if !self.info.is_empty() {
            store.require(Capability::Info)?;
        }
        self.change_info(&mut info, revision, &marks, store.now())?;
        if let Some((agent, actor)) = info.owner().filter(|new| Some(new) != owner.as_ref()) {
            // An erasure checks this object, so it can't miss a session that joins while it is looking.
            txn.put(&ActorKeys::new(&agent, &actor).joined, Vec::new());
        }
        let puts = self.documents.iter().any(|change| change.value != Ok(None));
        let instance = Some(info.instance);
        txn.put(info_key, info.encode());
        Ok(Prepared { instance, version: puts.then_some(revision) })
    }

    /// `now` is the commit's time, which a caller may have set, and `clock` is the backend's.
    fn change_info(
        &self,
        info: &mut Info,
        revision: u64,
        &Marks { now, stamp, .. }: &Marks,
        clock: Timestamp,
    ) -> Result<()> {
        if let Some(adopted) = &self.adopted {
            info.adopt(adopted);
        }
        if revision > info.revision() {
            info.set(info::REVISION, revision);
        }
        if self.is_activity || !self.documents.is_empty() {
            // A caller's old time must not make a session expire while it is being written.
            let last_active = if info.get(info::TTL).is_some() { now.max(clock) } else { now };
            info.set(info::LAST_ACTIVE, last_active);
        }
        if let Some(base) = self.base {
            info.set_or_clear(info::BASE, base);
        }
        if let Some(history) = self.history {
            info.set(info::HISTORY, history);
            info.set(info::FORMAT, Format::Second.number());
        }
        if !self.info.is_empty() {
            self.info.apply(info, stamp)?;
            info.set_or_clear(info::CHANGED, stamp);
        }
        if !self.info.is_empty() || !self.documents.is_empty() {
            info.set_or_clear(info::STAMP, stamp);
        }
        Ok(())
    }

    /// Gives the highest version of a copy, or 0.
    async fn write_documents(
        &self,
        txn: &mut Txn,
        session: &Session,
        &Marks { version, after, end, now, stamp }: &Marks,
    ) -> Result<u64> {
        let mut highest = 0;
        for change in &self.documents {
            let (key, name) = (session.keys().document(&change.name), change.name.clone());
            let value = change.value.clone()?;
            if let Some(expected) = change.version {
                let (stored, document) = txn.store.read_document(&key).await?.unzip();
                let actual = document.map_or(0, |document| document.version);
                if actual != expected {
                    return Err(Error::version_conflict(&name, expected, actual));
                }
                txn.check(&key, stored);
            }
            let cursor = change.taken_at.map(|taken_at| match taken_at {
                TakenAt::Cursor(cursor) => cursor,
                TakenAt::End => end,
            });
            match value.map(|value| Document {
                name,
                version,
                ts: now,
                cursor,
                value,
                after,
                stamp,
            }) {
                Some(document) => txn.put(&key, document.encode()?),
                None => txn.remove(&key),
            };
        }
        for copy in &self.copies {
            let (version, after) = (copy.version.max(version), copy.after.max(after));
            let key = session.keys().document(&copy.name);
            txn.put(&key, Document { version, after, ..copy.clone() }.encode()?);
            highest = highest.max(version);
        }
        Ok(highest)
    }

    /// A commit may touch each object once, so attaching wins over detaching and over a second attaching.
    async fn write_attachments(&self, txn: &mut Txn, session: &Session, after: u64) -> Result<()> {
        let mut written: Vec<&str> = Vec::new();
        for attachment in &self.attachments {
            if written.contains(&&*attachment.meta.hash) {
                attachment.staging.remove_in(txn);
            } else {
                written.push(&attachment.meta.hash);
                attachment.publish(session.keys(), after, txn).await?;
            }
        }
        for hash in &self.detached {
            check_hash(hash)?;
            if !written.contains(&&**hash) {
                written.push(hash);
                let (bytes, meta) = session.keys().attachment(hash);
                txn.remove(&bytes).remove(&meta);
            }
        }
        Ok(())
    }
}

/// What the documents of one commit are marked with. The fields are those of a [`Document`].
struct Marks {
    version: u64,
    after: u64,
    /// The cursor for a document that is taken at the end of the log.
    end: Cursor,
    now: Timestamp,
    stamp: Timestamp,
}
