//! A draft as its readers see it.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::side_log::Extent;
use crate::backend::Capability;
use crate::store::{Feed, Session};
use crate::{Cursor, Json, Result};

/// Whether a draft has a writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DraftStatus {
    /// It has one, in some process or tab.
    Running,
    /// Its writer died or let it go. [Resume](Session::resume_draft) it to go on, commit or discard.
    Interrupted,
}

/// A session's draft.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DraftState {
    /// Tells it from the session's earlier and later drafts.
    pub id: String,
    /// Whether it has a writer.
    pub state: DraftStatus,
    /// The session's last record when it was started.
    pub after: Cursor,
    /// Its chunks, oldest first, except for the `skipped` ones.
    pub chunks: Vec<Json>,
    /// How many first chunks a [follower](Session::follow_draft) was given before. Otherwise 0.
    pub skipped: u64,
    /// How many bytes follow the last sound chunk. A crash can leave some, and resuming drops them.
    pub torn: u64,
}

impl Session {
    /// Reads the draft, less the chunks that are `known`.
    pub(super) async fn look_at_draft(
        &self,
        known: Option<Extent>,
    ) -> Result<Option<(Extent, DraftState)>> {
        let (store, key) = (self.store(), self.keys().draft());
        store.require(Capability::Drafts)?;
        loop {
            let Some((extent, chunks)) = store.read_draft(&key, known).await? else {
                return self.view().await.map(|_| None);
            };
            if known.is_none_or(|known| known.header != extent.header) {
                // It may be the draft of a session that has replaced this one.
                self.view().await?;
            }
            let state = if store.backend.is_locked(extent.header.id).await? {
                DraftStatus::Running
            } else if store.version(&key).await? == Some(extent.version) {
                DraftStatus::Interrupted
            } else {
                // Its writer went on, and may have let go of the lock by committing.
                continue;
            };
            let draft = DraftState {
                id: format!("{:016x}", extent.header.id),
                state,
                after: extent.header.after,
                skipped: extent.chunks() - chunks.len() as u64,
                chunks,
                torn: extent.version.len - extent.sound_len,
            };
            return Ok(Some((extent, draft)));
        }
    }

    pub(in crate::store) async fn load_draft(&self) -> Result<Option<DraftState>> {
        Ok(self.look_at_draft(None).await?.map(|(_, draft)| draft))
    }

    pub(in crate::store) fn draft_feed(&self) -> Feed<Option<DraftState>> {
        let session = self.detached();
        self.feed(|out| {
            Box::pin(async move {
                let watch = session.store().watch(&session.keys().folder).await?;
                let (mut known, mut told) = (None, None);
                loop {
                    let draft;
                    (known, draft) = session.look_at_draft(known).await?.unzip();
                    let now =
                        known.zip(draft.as_ref()).map(|(extent, draft)| (extent.last, draft.state));
                    if told.replace(now) != Some(now) {
                        out.send(draft).await;
                    }
                    watch.next(&out, |_| false).await;
                }
            })
        })
    }
}
