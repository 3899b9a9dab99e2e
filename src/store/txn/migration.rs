//! Raising a store to format 2, which version 1.0 refuses.
//!
//! 1.0 would export a store without its namespaces and branches, and delete without a removal marker. It reads
//! `format.json` only on opening and before it creates something, so a process that is already running must also
//! be shut out of each session.

use alloc::{boxed::Box, vec::Vec};

use super::attempt::Attempt;
use super::store::{Store, WHOLE_VALUE, is_damage};
use super::together::{Step, commit_together};
use super::transaction::Txn;
use crate::Result;
use crate::backend::{BoxFuture, Span};
use crate::store::schema::{Format, Info, SessionKeys, info, layout};

/// How many sessions are marked in one commit.
const BATCH: usize = 64;

/// A namespace counts as raised, since its first write raises the root.
pub(crate) async fn is_raised(store: &Store) -> Result<bool> {
    Ok(store.namespace.is_some() || store.stated_format().await? == Some(Format::Second))
}

/// Every step can be repeated, so this also finishes a migration that was killed, or runs beside another.
pub(crate) async fn raise_format(store: &Store) -> Result<()> {
    if is_raised(store).await? {
        return Ok(());
    }
    // This comes first, so that a database which refuses it is left in format 1.
    store.backend.prepare_for_namespaces().await?;
    state_at_least(store, Format::MigratingToSecond).await?;
    let mut marks: Vec<_> =
        store.session_folders().await?.into_iter().map(|one| Mark(one.keys)).collect();
    for batch in marks.chunks_mut(BATCH) {
        for result in commit_together(store, batch).await {
            // No version can write to a session whose objects can't be opened.
            result.or_else(|error| if is_damage(&error) { Ok(()) } else { Err(error) })?;
        }
    }
    state_at_least(store, Format::Second).await
}

async fn state_at_least(store: &Store, format: Format) -> Result<()> {
    store.txn().run(format, |format, txn| Box::pin(try_state(*format, txn))).await
}

async fn try_state(format: Format, txn: &mut Txn) -> Attempt<()> {
    let key = layout::format_marker();
    let [marker] = txn.store.read([(&key, WHOLE_VALUE)]).await?;
    let stated = marker.as_ref().map(|marker| Format::parse(&marker.bytes)).transpose()?;
    if stated < Some(format) {
        txn.check(&key, marker.map(|marker| marker.version));
        txn.put(&key, format.marker()).commit().await?;
    }
    Ok(())
}

/// Shuts version 1.0 out of one session.
struct Mark(SessionKeys);

impl Step for Mark {
    type Output = ();

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(mark_session(&self.0, txn))
    }
}

async fn mark_session(keys: &SessionKeys, txn: &mut Txn) -> Attempt<()> {
    let [log, stored] =
        txn.store.read([(&keys.log, Span::Last(1)), (&keys.info, WHOLE_VALUE)]).await?;
    let info = stored.as_ref().and_then(|stored| Info::parse(&stored.bytes));
    let is_marked = info.as_ref().is_some_and(|info| info.get(info::FORMAT) > Some(1));
    if is_marked || (log.is_none() && info.is_none()) {
        return Ok(());
    }
    txn.check(&keys.log, log.as_ref().map(|log| log.version));
    txn.check(&keys.info, stored.map(|stored| stored.version));
    if let Some(mut info) = info {
        info.set(info::FORMAT, Format::Second.number());
        txn.put(&keys.info, info.encode());
    }
    // A handle that remembers the log's version appends without reading the info. Writing the log's last
    // byte again gives it a new version, however long it is.
    match log {
        Some(last) if last.version.len > 0 => {
            txn.write_log(&keys.log, last.version.len - 1, last.bytes)
        }
        Some(_) => txn.put(&keys.log, Vec::new()),
        None => txn,
    };
    Ok(())
}
