//! Waiting for something in a folder to change.

use super::feed::FeedSender;
use crate::Result;
use crate::backend::{Backend, Guard, Hint, Inbox, Key};

/// A subscription to a folder's hints. Create it before the first read, so that no change is missed.
pub(crate) struct Watch {
    inbox: Inbox,
    _subscription: Guard,
}

impl Watch {
    pub(crate) async fn new(backend: &dyn Backend, folder: &Key) -> Result<Self> {
        let (inbox, hints) = Inbox::new(folder);
        Ok(Self { inbox, _subscription: backend.watch(folder, hints).await? })
    }

    /// Waits for a tick, or for a change to an object that is not `ignored`.
    pub(crate) async fn next<T>(&self, out: &FeedSender<T>, ignored: fn(&Key) -> bool) -> Hint {
        loop {
            out.idle(self.inbox.filled()).await;
            let mut hint = self.inbox.take();
            hint.keys.retain(|key| !ignored(key));
            if !hint.is_empty() {
                return hint;
            }
        }
    }
}
