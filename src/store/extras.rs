//! The part of a session's commit that is not its log: info, documents and ownership.

use alloc::string::ToString;
use alloc::{format, vec::Vec};

use super::document::TakenAt;
use super::info::Info;
use super::layout::ActorKeys;
use super::view::View;
use super::{Document, DocumentChange, InfoChange, Session};
use crate::backend::{Capability, Commit, Write};
use crate::{Cursor, Error, Result, Subject, Timestamp};

/// What a commit changes beside the log.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub(super) info: InfoChange,
    pub(super) documents: Vec<DocumentChange>,
    /// Makes this commit count as activity, whatever its records say.
    pub(super) is_activity: bool,
    /// The last `seq` of the records that the commit replaces or trims.
    pub(super) base: Option<u64>,
}

/// A commit that lacks only its write to the log.
pub(super) struct Prepared {
    pub(super) commit: Commit,
    /// The session's, if it is known.
    pub(super) instance: Option<u64>,
    /// The version that the documents get.
    pub(super) revision: u64,
}

impl Extras {
    /// Of two changes to one document, the later wins.
    pub(super) fn add_document(&mut self, change: DocumentChange) {
        self.documents.retain(|earlier| earlier.name != change.name);
        self.documents.push(change);
    }

    pub(super) fn only_removes(&self) -> bool {
        self.info.is_empty() && self.documents.iter().all(|change| change.value == Ok(None))
    }

    fn is_empty(&self) -> bool {
        self.info.is_empty()
            && self.documents.is_empty()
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
        let (store, keys) = (self.store(), self.keys());
        let mut commit = store.new_commit();
        commit.checks.push((keys.log.clone(), view.log.version));
        commit.checks.push((keys.info.clone(), view.info_version));
        let mut info = match (&view.info, view.info_version) {
            (info, Some(_)) if extras.is_empty() => {
                let (instance, revision) =
                    info.as_ref().map(|info| (info.instance, info.revision())).unzip();
                return Ok(Prepared { commit, instance, revision: revision.unwrap_or(0) });
            }
            (Some(info), _) => info.clone(),
            (None, Some(_)) => return Err(Error::unreadable(&keys.info)),
            (None, None) => {
                store.mark(&mut commit).await?;
                Info::new(self.id(), store.backend.unique(), now)
            }
        };

        let (owner, mut revision) = (info.owner(), info.revision());
        if !extras.documents.is_empty() {
            store.require(Capability::Documents)?;
            revision += 1;
            info.set("revision", Some(&revision.to_string()));
        }
        for change in &extras.documents {
            self.change_document(change, revision, end, now, &mut commit).await?;
        }
        if extras.is_activity || !extras.documents.is_empty() {
            // A caller's old time must not make a session that is being written expire.
            let active = if info.ttl().is_some() { now.max(store.backend.now()) } else { now };
            info.set("lastActive", Some(&active.to_string()));
        }
        if let Some(base) = extras.base {
            info.set("base", Some(&base.to_string()));
        }
        if !extras.info.is_empty() {
            store.require(Capability::Info)?;
            extras.info.apply(&mut info)?;
        }
        if let Some((agent, actor)) = info.owner().filter(|new| Some(new) != owner.as_ref()) {
            // An erasure checks this, and so can't miss a session that joins while it looks.
            commit.writes.push(Write::Blob {
                key: ActorKeys::new(&agent, &actor).joined,
                bytes: Vec::new(),
            });
        }
        commit
            .writes
            .push(Write::Blob { key: keys.info.clone(), bytes: format!("{}\n", info.text).into() });
        Ok(Prepared { commit, instance: Some(info.instance), revision })
    }

    async fn change_document(
        &self,
        change: &DocumentChange,
        version: u64,
        end: Cursor,
        now: Timestamp,
        commit: &mut Commit,
    ) -> Result<()> {
        let key = self.keys().document(&change.name);
        let value = change.value.as_ref().map_err(Clone::clone)?;
        if let Some(expected) = change.version {
            let (stored, document) = self.store().read_document(&key).await?.unzip();
            let actual = document.map_or(0, |document| document.version);
            if actual != expected {
                let name = change.name.escape_default().to_string();
                return Err(Error::VersionConflict {
                    subject: Subject::NONE,
                    name,
                    expected,
                    actual,
                });
            }
            commit.checks.push((key.clone(), stored));
        }
        let cursor = change.taken_at.map(|taken_at| match taken_at {
            TakenAt::Cursor(cursor) => cursor,
            TakenAt::End => end,
        });
        commit.writes.push(match value {
            Some(value) => Write::Blob {
                key,
                bytes: Document::encode(&change.name, version, now, cursor, value.raw())?,
            },
            None => Write::Remove(key),
        });
        Ok(())
    }
}
