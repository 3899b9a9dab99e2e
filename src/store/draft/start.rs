//! Becoming a draft's writer.

use super::side_log::{Extent, Header};
use super::{Draft, DraftStatus};
use crate::backend::{Capability, Guard, Landing, Write};
use crate::log::Encoder;
use crate::store::Session;
use crate::store::prepare::LogNote;
use crate::store::txn::{Attempt, Txn, transact};
use crate::{Cursor, Details, Error, Result};

impl Session {
    pub(in crate::store) async fn begin_draft(&self) -> Result<Draft> {
        self.store().require(Capability::Drafts)?;
        self.store().check_writable()?;
        let id = self.store().backend.unique();
        // Taken first, so that the new draft never looks interrupted.
        let lock = self.lock_draft(id).await?;
        let extent = transact!(self.store(), |txn| self.try_begin_draft(id, txn).await)?;
        Ok(Draft::new(self, lock, extent))
    }

    async fn try_begin_draft(&self, id: u64, txn: &Txn) -> Attempt<Extent> {
        let (store, key, (era, _)) = (self.store(), self.keys().draft(), self.known_head());
        if store.version(&key).await?.is_some()
            && let Some(draft) = self.load_draft().await?
        {
            return Err(match draft.state {
                DraftStatus::Running => Error::Busy(Details::none()).into(),
                DraftStatus::Interrupted => Error::Interrupted(Details::none()).into(),
            });
        }
        let (view, now) = (self.look().await?, store.backend.now());
        let header = Header { id, after: view.end.cursor() };
        let note = LogNote { active: view.ttl().map(|_| now), base: None };
        let mut prepared = self.prepare_log(&view, note, now).await?;
        let mut encoder = Encoder::after(Cursor::START)?;
        header.encode(&mut encoder, now)?;
        prepared.commit.checks.push((key.clone(), None));
        prepared.commit.writes.push(Write::Log {
            key,
            keep: 0,
            bytes: encoder.take(),
            landing: Landing::ANY,
        });
        let version = store.commit(prepared.commit, txn).await?;
        if version.is_some() {
            self.remember(era, prepared.instance, view.head());
        }
        let version = version.unwrap_or_default();
        Ok(Extent { header, version, last: encoder.cursor(), sound_len: version.len })
    }

    pub(in crate::store) async fn take_over_draft(&self) -> Result<Option<Draft>> {
        self.store().check_writable()?;
        let mut held = None;
        // Read again under the lock: until then its last writer could still add to it, or end it.
        while let Some((extent, _)) = self.look_at_draft(None).await? {
            match held {
                Some((id, lock)) if id == extent.header.id => {
                    return Ok(Some(Draft::new(self, lock, extent)));
                }
                _ => held = Some((extent.header.id, self.lock_draft(extent.header.id).await?)),
            }
        }
        Ok(None)
    }

    async fn lock_draft(&self, id: u64) -> Result<Guard> {
        self.store().backend.lock(id).await?.ok_or_else(|| Error::Busy(Details::none()))
    }
}
