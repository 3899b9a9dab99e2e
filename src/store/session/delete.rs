//! Deleting a session.

use alloc::boxed::Box;

use super::handle::Session;
use crate::Result;
use crate::backend::{Capability, Span};
use crate::store::schema::info::HISTORY;
use crate::store::schema::{Info, SessionKeys};
use crate::store::txn::{Attempt, HistoryEdit, Txn, WHOLE_VALUE};

pub(crate) async fn delete(session: Session) -> Result<bool> {
    session.store().require_writable(Capability::Events)?;
    let existed =
        session.store().txn().run(&session, |session, txn| Box::pin(attempt(session, txn))).await?;
    Ok(existed.inspect(|_| session.forget()).unwrap_or(false))
}

/// Tells whether there was a session to remove. `None` if another session has taken the ID.
async fn attempt(session: &Session, txn: &mut Txn) -> Attempt<Option<bool>> {
    let (store, keys) = (session.store(), session.keys());
    let [log, info] = store.read([(&keys.log, Span::Last(0)), (&keys.info, WHOLE_VALUE)]).await?;
    let existed = log.is_some() || info.is_some();
    let stored = info.as_ref().map(|info| Info::parse(&info.bytes));
    if let Some(known) = session.known().instance {
        if stored.iter().flatten().any(|stored| stored.instance != known) {
            return Ok(None);
        }
        // A new session may yet take the ID before the commit.
        txn.check(&keys.log, log.map(|log| log.version));
    }
    // Only the info shows whether the session has synced, so a damaged one leaves that open.
    if stored.is_some_and(|stored| stored.is_none_or(|stored| stored.get(HISTORY).is_some())) {
        txn.keep_history(session.staging_area(), HistoryEdit::Delete)?.await?;
    }
    txn.check(&keys.info, info.map(|info| info.version));
    // A folder with nothing of ours in it is spared, since the store may have been opened on the wrong root.
    if existed
        || store.backend.list(&keys.folder).await?.iter().any(|name| SessionKeys::is_leftover(name))
    {
        txn.remove(&keys.folder).commit().await?;
    }
    Ok(Some(existed))
}
