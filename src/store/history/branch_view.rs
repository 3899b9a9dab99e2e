//! A backend on which one session's log is the history that ends in one of its branches.
//!
//! So reading, paging and seeking work on a branch as they do on the live log, and know nothing of branches.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};

use spin::Mutex;

use super::splice::Splice;
use super::tree::Tree;
use crate::backend::{
    Backend, BoxFuture, Capability, Commit, Guard, Hints, Key, Outcome, Slice, Span, Version,
};
use crate::store::txn::{Attempt, FIRST_READ_BYTES, Interrupt, StagingArea, Store, View};
use crate::{Cursor, Details, Error, Result, Timestamp};

/// A read-only store in which the log of the session of `area` ends at `tip`.
pub(crate) fn store_on_branch(area: &Arc<StagingArea>, tip: Cursor) -> Store {
    let backend = BranchView { area: area.clone(), tip, resolved: Mutex::default() };
    Store { backend: Arc::new(backend), read_only: true, ..area.store.clone() }
}

struct BranchView {
    area: Arc<StagingArea>,
    tip: Cursor,
    resolved: Mutex<Option<Resolved>>,
}

/// Where the history's bytes lie, for as long as the session's objects stay as they are.
struct Resolved {
    tree: Tree,
    splice: Splice,
    version: Version,
}

impl BranchView {
    fn inner(&self) -> &dyn Backend {
        &*self.area.store.backend
    }

    /// `None` if there is no such session.
    async fn resolve(&self) -> Attempt<Option<Resolved>> {
        let StagingArea { store, keys, .. } = &*self.area;
        let view = View::of(store, keys, FIRST_READ_BYTES, None).await?;
        if !view.exists() {
            return Ok(None);
        }
        let mut tree = Tree::load(&self.area, &view).await?;
        let mut path = tree.path_to(self.tip).await?;
        path.reverse();
        let splice = tree.splice_log(&path).await?;
        // A switch moves records between the log and the branches, so both must be of one moment.
        if store.version(&keys.info).await? != view.info_version {
            return Err(Interrupt::Changed);
        } else if path.is_empty() {
            return Err(Error::not_found(&format!("the branch {}", self.tip)).into());
        }
        let version = Version { generation: self.inner().unique(), len: splice.len() };
        Ok(Some(Resolved { tree, splice, version }))
    }

    async fn read_log(&self, span: &Span) -> Attempt<Option<Slice>> {
        // The value leaves its mutex while it is in use, and goes back only if it proved to be up to date.
        let known = self.resolved.lock().take();
        let resolved = if known.is_some() { known } else { self.resolve().await? };
        let Some(mut resolved) = resolved else { return Ok(None) };
        let version = resolved.version;
        let bytes = resolved.tree.read(&resolved.splice, span.within(version.len)).await?;
        *self.resolved.lock() = Some(resolved);
        Ok(Some(Slice { bytes, version }))
    }
}

impl Backend for BranchView {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async move {
            let (store, mut slices) = (&self.area.store, Vec::new());
            for (key, span) in reads {
                if **key == self.area.keys.log {
                    let state = (self, span);
                    slices.push(
                        store
                            .txn()
                            .run(state, |(this, span), _| Box::pin(this.read_log(span)))
                            .await?,
                    );
                } else {
                    slices.extend(store.read([(*key, span.clone())]).await?);
                }
            }
            Ok(slices)
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        self.inner().list(folder)
    }

    fn commit(&self, _: Commit) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(core::future::ready(Err(Error::ReadOnly(Details::none()))))
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.inner().lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.inner().is_locked(id)
    }

    fn watch<'a>(&'a self, _: &'a Key, _: Hints) -> BoxFuture<'a, Result<Guard>> {
        let cause = "a branch never grows, so it can't be followed; read it instead";
        Box::pin(core::future::ready(Err(Error::invalid_argument(cause))))
    }

    fn supports(&self, capability: Capability) -> bool {
        self.inner().supports(capability)
    }

    fn now(&self) -> Timestamp {
        self.inner().now()
    }

    fn unique(&self) -> u64 {
        self.inner().unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        self.inner().drive(operation)
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        self.inner().spawn(operation);
    }
}
