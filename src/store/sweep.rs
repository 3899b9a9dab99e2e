//! Staged bytes whose job has died.
//!
//! A job holds a lock while it has anything staged, and the lock's ID is in the names of its objects.

use alloc::sync::Arc;

use super::layout::SessionKeys;
use super::{Session, Store};
use crate::Result;
use crate::backend::{Capability, Guard};

/// What shows that the jobs of one handle are alive. They share it, since each may stage many objects.
#[derive(Debug)]
pub(super) struct Lease {
    pub(super) id: u64,
    _lock: Option<Guard>,
}

impl Session {
    pub(super) async fn lease(&self) -> Result<Arc<Lease>> {
        if let Some(lease) = self.known_lease() {
            return Ok(lease);
        }
        let (store, id) = (self.store(), self.store().backend.unique());
        // This may be the same job again, and need the room that the last try took.
        store.sweep(self.keys()).await?;
        let lock =
            if store.supports(Capability::Drafts) { store.backend.lock(id).await? } else { None };
        let lease = Arc::new(Lease { id, _lock: lock });
        self.remember_lease(&lease);
        Ok(lease)
    }
}

impl Store {
    /// Removes a session's staged objects that no job has. Without locks it can't tell, and they stay.
    pub(super) async fn sweep(&self, keys: &SessionKeys) -> Result<()> {
        if !self.supports(Capability::Drafts) {
            return Ok(());
        }
        for key in self.keys_in(&keys.folder).await? {
            if let Some(id) = keys.lease_of(&key)
                && !self.backend.is_locked(id).await?
            {
                self.remove(&key).await?;
            }
        }
        Ok(())
    }
}
