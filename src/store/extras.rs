//! The part of a session's commit that is not its log: info, documents, attachments and ownership.

use alloc::string::String;
use alloc::vec::Vec;

use super::attachment::{Arriving, check_hash};
use super::document::TakenAt;
use super::layout::ActorKeys;
use super::prepare::{LogNote, Prepared};
use super::view::View;
use super::{Document, DocumentChange, InfoChange, Session};
use crate::backend::{Capability, Commit, Key, Write};
use crate::{Cursor, Error, Result, Timestamp};

/// What a commit changes beside the log.
#[derive(Debug, Default)]
pub(super) struct Extras {
    /// The text of another session's info, which takes the place of this one's.
    pub(super) adopted: Option<String>,
    pub(super) info: InfoChange,
    pub(super) documents: Vec<DocumentChange>,
    /// Documents from another session, each of another name. They keep their times.
    pub(super) copies: Vec<Document>,
    pub(super) attachments: Vec<Arriving>,
    /// The hashes of attachments to remove.
    pub(super) detached: Vec<String>,
    /// Makes this commit count as activity, whatever its records say.
    pub(super) is_activity: bool,
    /// The last `seq` of the records that the commit replaces or trims.
    pub(super) base: Option<u64>,
}

impl Extras {
    /// Of two changes to one document, the later wins.
    pub(super) fn add_document(&mut self, change: DocumentChange) {
        self.documents.retain(|earlier| earlier.name != change.name);
        self.documents.push(change);
    }

    pub(super) fn only_removes(&self) -> bool {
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

    pub(super) fn is_empty(&self) -> bool {
        self.info.is_empty()
            && self.adopted.is_none()
            && !self.has_objects()
            && !self.is_activity
            && self.base.is_none()
    }
}

impl Session {
    /// Prepares a commit that holds only if the session is still as `view` saw it, and creates it if
    /// need be. `end` is where the log will end.
    pub(super) async fn prepare(
        &self,
        view: &View,
        extras: &Extras,
        end: Cursor,
        now: Timestamp,
    ) -> Result<Prepared> {
        let is_activity = extras.is_activity || !extras.documents.is_empty();
        let note = LogNote { active: is_activity.then_some(now), base: extras.base };
        if extras.info.is_empty() && extras.adopted.is_none() && !extras.has_objects() {
            return self.prepare_log(view, note, now).await;
        }
        let (store, mut commit) = (self.store(), self.guarded_by(view));
        let mut info =
            self.info_to_change(view, extras.adopted.is_some(), now, &mut commit).await?;
        let (owner, mut revision) = (info.owner(), info.revision());
        let stamp = store.backend.now().later_than(info.time("stamp"));
        if extras.has_objects() {
            store.require(Capability::Documents)?;
            let moment = Moment { revision, last_seq: view.end.cursor().seq, end, now, stamp };
            revision = self.write_documents(extras, moment, &mut commit).await?;
            self.write_attachments(extras, moment.last_seq, &mut commit).await?;
        }
        if let Some(text) = &extras.adopted {
            info.adopt(text);
        }
        info.set_number("revision", &revision.max(info.revision()));
        self.note_log(note, &mut info);
        if !extras.info.is_empty() {
            store.require(Capability::Info)?;
            extras.info.apply(&mut info)?;
            info.set_number("changed", &stamp);
        }
        if !extras.info.is_empty() || !extras.documents.is_empty() {
            info.set_number("stamp", &stamp);
        }
        if let Some((agent, actor)) = info.owner().filter(|new| Some(new) != owner.as_ref()) {
            // An erasure checks this, and so can't miss a session that joins while it looks.
            commit.writes.push(Write::Blob {
                key: ActorKeys::new(&agent, &actor).joined,
                bytes: Vec::new(),
            });
        }
        let puts = extras.documents.iter().any(|change| change.value != Ok(None));
        Ok(Prepared { version: puts.then_some(revision), ..self.with_info(commit, info) })
    }

    /// Returns the version that documents have last got.
    async fn write_documents(
        &self,
        extras: &Extras,
        moment: Moment,
        commit: &mut Commit,
    ) -> Result<u64> {
        let (version, mut revision) = (moment.revision + 1, moment.revision);
        for change in &extras.documents {
            let (key, name) = (self.keys().document(&change.name), change.name.clone());
            let value = change.value.clone()?;
            self.check_version(change, &key, commit).await?;
            let cursor = change.taken_at.map(|taken_at| match taken_at {
                TakenAt::Cursor(cursor) => cursor,
                TakenAt::End => moment.end,
            });
            let (ts, after, stamp) = (moment.now, moment.last_seq, moment.stamp);
            commit.writes.push(match value {
                Some(value) => Write::Blob {
                    key,
                    bytes: Document { name, version, ts, cursor, value, after, stamp }.encode()?,
                },
                None => Write::Remove(key),
            });
            revision = version;
        }
        for copy in &extras.copies {
            let (version, after) = (copy.version.max(version), copy.after.max(moment.last_seq));
            let bytes = Document { version, after, ..copy.clone() }.encode()?;
            commit.writes.push(Write::Blob { key: self.keys().document(&copy.name), bytes });
            revision = revision.max(version);
        }
        Ok(revision)
    }

    async fn check_version(
        &self,
        change: &DocumentChange,
        key: &Key,
        commit: &mut Commit,
    ) -> Result<()> {
        let Some(expected) = change.version else { return Ok(()) };
        let (stored, document) = self.store().read_document(key).await?.unzip();
        let actual = document.map_or(0, |document| document.version);
        if actual != expected {
            return Err(Error::version_conflict(&change.name, expected, actual));
        }
        commit.checks.push((key.clone(), stored));
        Ok(())
    }

    /// Attaching wins over detaching, and each object is written once.
    async fn write_attachments(
        &self,
        extras: &Extras,
        last_seq: u64,
        commit: &mut Commit,
    ) -> Result<()> {
        let mut written: Vec<&str> = Vec::new();
        for arriving in &extras.attachments {
            if written.contains(&&*arriving.note.hash) {
                arriving.staging.remove_in(commit);
            } else {
                written.push(&arriving.note.hash);
                arriving.publish(self.keys(), last_seq, commit).await?;
            }
        }
        for hash in &extras.detached {
            check_hash(hash)?;
            if !written.contains(&&**hash) {
                written.push(hash);
                commit
                    .writes
                    .extend(<[_; 2]>::from(self.keys().attachment(hash)).map(Write::Remove));
            }
        }
        Ok(())
    }
}

/// The session's state around a commit.
#[derive(Clone, Copy)]
struct Moment {
    /// The version that documents last got before it.
    revision: u64,
    /// The log's last `seq` before it.
    last_seq: u64,
    /// Where it leaves the log.
    end: Cursor,
    now: Timestamp,
    stamp: Timestamp,
}
