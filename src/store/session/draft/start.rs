//! Becoming a draft's writer.

use alloc::boxed::Box;

use super::state::{self, DraftStatus};
use super::stored::{Header, StoredDraft};
use super::writer::Draft;
use crate::backend::{Capability, Guard};
use crate::log::Encoder;
use crate::store::session::handle::Session;
use crate::store::session::side_changes::SideChanges;
use crate::store::txn::{Attempt, Txn};
use crate::{Cursor, Details, Error, Result};

pub(crate) async fn start(session: Session) -> Result<Draft> {
    session.store().require_writable(Capability::Drafts)?;
    let id = session.store().backend.unique();
    // The lock comes first, so that the new draft never looks interrupted.
    let (lock, mut txn) = (lock(&session, id).await?, session.store().txn());
    let stored =
        txn.run((&session, id), |(session, id), txn| Box::pin(create(session, *id, txn))).await?;
    Ok(Draft::new(&session, lock, stored))
}

async fn create(session: &Session, id: u64, txn: &mut Txn) -> Attempt<StoredDraft> {
    let (key, known) = (session.keys().draft(), session.known());
    if txn.store.version(&key).await?.is_some()
        && let Some((_, draft)) = state::read_state(session, None).await?
    {
        return Err(match draft.state {
            DraftStatus::Running => Error::Busy(Details::none()).into(),
            DraftStatus::Interrupted => Error::Interrupted(Details::none()).into(),
        });
    }
    let (view, now) = (session.view().await?, txn.store.now());
    let (header, mut encoder) =
        (Header { id, after: view.end.cursor() }, Encoder::after(Cursor::START)?);
    let changes = SideChanges { is_activity: view.ttl().is_some(), ..SideChanges::default() };
    let prepared = changes.add_to(txn, session, &view, header.after, now).await?;
    header.encode(&mut encoder, now)?;
    let version = txn.check(&key, None).write_log(&key, 0, encoder.take()).commit().await?;
    if version.is_some() {
        session.remember(&known, prepared.instance, view.log_end());
    }
    let version = version.unwrap_or_default();
    Ok(StoredDraft { header, version, last: encoder.cursor(), sound_len: version.len })
}

pub(crate) async fn resume(session: Session) -> Result<Option<Draft>> {
    session.store().check_writable()?;
    let mut held = None;
    // The draft is read again under its lock. Until then, its last writer could still add to it or end it.
    while let Some((stored, _)) = state::read_state(&session, None).await? {
        match held {
            Some((id, lock)) if id == stored.header.id => {
                return Ok(Some(Draft::new(&session, lock, stored)));
            }
            _ => held = Some((stored.header.id, lock(&session, stored.header.id).await?)),
        }
    }
    Ok(None)
}

async fn lock(session: &Session, id: u64) -> Result<Guard> {
    session.store().backend.lock(id).await?.ok_or_else(|| Error::Busy(Details::none()))
}
