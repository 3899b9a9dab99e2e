//! Setting aside a torn tail: the unfinished write that a crash left at the end of a log.

use alloc::boxed::Box;

use super::batch::SetAside;
use super::handle::Session;
use crate::backend::Version;
use crate::store::txn::{Attempt, Staging, Txn, View};

/// Commits `txn`, whose last write is to the log. If `view` saw a torn tail, which that write overwrites,
/// the same commit saves those bytes in an object of their own.
///
/// Cutting the tail off in an earlier commit would be unsafe: damage just before it would become the end
/// of the log, and could then pass for a torn tail itself.
pub(crate) async fn commit_saving_any_torn_tail(
    session: &Session,
    view: Option<&View>,
    txn: &mut Txn,
) -> Attempt<(Option<Version>, Option<SetAside>)> {
    let set_aside = match view.filter(|view| !view.end.torn().is_empty()) {
        Some(view) => Some(Box::pin(set_aside(session, view, txn)).await?),
        None => None,
    };
    Ok((txn.commit().await?, set_aside))
}

/// The same, for a caller that commits later.
pub(crate) async fn save_any_torn_tail(
    session: &Session,
    view: &View,
    txn: &mut Txn,
) -> Attempt<Option<SetAside>> {
    if view.end.torn().is_empty() {
        Ok(None)
    } else {
        set_aside(session, view, txn).await.map(Some)
    }
}

async fn set_aside(session: &Session, view: &View, txn: &mut Txn) -> Attempt<SetAside> {
    let (torn, mut copy) = (view.end.torn(), Staging::within(txn, session.staging_area()));
    let key = session.keys().torn(torn.start, txn.store.backend.unique());
    copy.push_range(&view.log, torn).await?;
    copy.finish().await?;
    copy.publish(&key, txn).await?;
    // The write to the log must stay last, since a commit gives the version of its last write.
    txn.pending.writes.rotate_right(1);
    Ok(SetAside { bytes: copy.len(), path: key.as_str().into() })
}
