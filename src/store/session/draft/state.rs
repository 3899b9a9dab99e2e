//! A draft as its readers see it.

use alloc::{format, string::String, vec::Vec};

use super::stored::{self, StoredDraft};
use crate::backend::Capability;
use crate::store::runtime::Feed;
use crate::store::session::handle::Session;
use crate::store::txn::Txn;
use crate::{Cursor, Details, Error, Json, Result};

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

/// Reads the draft, less the chunks that are `known`.
pub(crate) async fn read_state(
    session: &Session,
    known: Option<StoredDraft>,
) -> Result<Option<(StoredDraft, DraftState)>> {
    let (store, key) = (session.store(), session.keys().draft());
    store.require(Capability::Drafts)?;
    loop {
        let Some((found, chunks)) = stored::read(store, &key, known).await? else {
            return session.current_view().await.map(|_| None);
        };
        if known.is_none_or(|known| known.header != found.header) {
            // This fails with `Deleted` if the draft is that of a later session with the same ID.
            session.current_view().await?;
        }
        let state = if store.backend.is_locked(found.header.id).await? {
            DraftStatus::Running
        } else if store.version(&key).await? == Some(found.version) {
            DraftStatus::Interrupted
        } else {
            // The draft has changed since it was read. Its writer may have released the lock by committing.
            continue;
        };
        let draft = DraftState {
            id: format!("{:016x}", found.header.id),
            state,
            after: found.header.after,
            skipped: found.chunks() - chunks.len() as u64,
            chunks,
            torn: found.version.len - found.sound_len,
        };
        return Ok(Some((found, draft)));
    }
}

pub(crate) async fn load(session: Session) -> Result<Option<DraftState>> {
    Ok(read_state(&session, None).await?.map(|(_, draft)| draft))
}

pub(crate) fn follow(session: &Session) -> Feed<Option<DraftState>> {
    session.detached().feed(|session, out| async move {
        let watch = session.store().watch(&session.keys().folder).await?;
        let (mut known, mut last_sent) = (None, None);
        loop {
            let draft;
            (known, draft) = read_state(&session, known).await?.unzip();
            let now = known.zip(draft.as_ref()).map(|(found, draft)| (found.last, draft.state));
            if last_sent.replace(now) != Some(now) {
                out.send(draft).await;
            }
            watch.next(&out, |_| false).await;
        }
    })
}

/// Fails with `Busy` while the session's draft has a writer. Otherwise the commit of `txn` depends on no
/// draft starting meanwhile.
pub(crate) async fn refuse_if_running(session: &Session, txn: &mut Txn) -> Result<()> {
    let (store, key) = (session.store(), session.keys().draft());
    let draft = stored::read(store, &key, None).await?.map(|(draft, _)| draft);
    if let Some(draft) = draft
        && store.backend.supports(Capability::Drafts)
        && store.backend.is_locked(draft.header.id).await?
    {
        return Err(Error::Busy(Details::none()));
    }
    txn.check(&key, draft.map(|draft| draft.version));
    Ok(())
}
