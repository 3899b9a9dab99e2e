//! How an operation that removes records has the session's branches and removal markers kept up to date.
//!
//! The `history` layer does that. A store reaches it through a function pointer, so that the wasm module which
//! every page downloads can do without it.

use alloc::sync::Arc;

use super::attempt::Attempt;
use super::staging::StagingArea;
use super::transaction::Txn;
use super::view::View;
use crate::backend::BoxFuture;
use crate::{Cursor, Details, Error};

/// What an operation is about to do to the live log.
#[derive(Clone, Copy)]
pub(crate) enum HistoryEdit<'a> {
    /// The records after `last` leave it. If the edit `keeps` them, they become a branch.
    Rewind { view: &'a View, last: Cursor, keeps: bool },
    /// An import puts a log that ends in `tip` in its place. That may have some of the same records.
    Import { view: &'a View, tip: Cursor },
    /// The records up to and including `through` are trimmed.
    Trim { view: &'a View, through: u64 },
    /// The whole session goes.
    Delete,
}

/// Adds to a transaction all that an edit changes beside the live log and the info. If that is anything, it
/// gives the info's next `history`.
pub(crate) type HistoryKeeper = for<'a> fn(
    &'a Arc<StagingArea>,
    HistoryEdit<'a>,
    &'a mut Txn,
) -> BoxFuture<'a, Attempt<Option<u64>>>;

impl Txn {
    /// Runs the store's [`HistoryKeeper`]. A store that has none fails with an `Unsupported` that names no
    /// capability, by which the TypeScript API knows to repeat the operation in its other module.
    pub(crate) fn keep_history<'a>(
        &'a mut self,
        area: &'a Arc<StagingArea>,
        edit: HistoryEdit<'a>,
    ) -> Result<BoxFuture<'a, Attempt<Option<u64>>>, Error> {
        let keeper = self.store.keeper.and_then(|keeper| keeper.downcast_ref::<HistoryKeeper>());
        let keeper = keeper.ok_or_else(|| Error::Unsupported(Details::new(&"branches")))?;
        Ok(keeper(area, edit, self))
    }
}
