//! Waiting for something in a folder to change.

use super::Store;
use super::feed::Outlet;
use crate::Result;
use crate::backend::{Capability, Guard, Hint, Inbox, Key};

/// Made before the first look, so that no change falls between the two.
pub(super) struct Watch {
    inbox: Inbox,
    _guard: Guard,
}

impl Store {
    pub(super) async fn watch(&self, folder: &Key) -> Result<Watch> {
        self.require(Capability::Following)?;
        let (inbox, hints) = Inbox::new(folder);
        Ok(Watch { inbox, _guard: self.backend.watch(folder, hints).await? })
    }
}

impl Watch {
    /// Waits for a reason to look again. A change to an object that `is_beside_the_point` is none.
    pub(super) async fn next<T>(
        &self,
        out: &Outlet<T>,
        is_beside_the_point: fn(&Key) -> bool,
    ) -> Hint {
        loop {
            out.idle(self.inbox.filled()).await;
            let mut hint = self.inbox.take();
            hint.keys.retain(|key| !is_beside_the_point(key));
            if !hint.is_empty() {
                return hint;
            }
        }
    }
}
