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

    /// Waits until any of `watches` has hints, and gives them all as one.
    #[cfg(feature = "sync")]
    pub(crate) async fn next_of_any<T>(watches: &[Self], out: &FeedSender<T>) -> Hint {
        use core::task::Poll;

        let mut waits: alloc::vec::Vec<_> =
            watches.iter().map(|watch| watch.inbox.filled()).collect();
        let any = core::future::poll_fn(move |context| {
            let is_filled = waits.iter_mut().any(|wait| wait.as_mut().poll(context).is_ready());
            if is_filled { Poll::Ready(()) } else { Poll::Pending }
        });
        out.idle(alloc::boxed::Box::pin(any)).await;
        watches.iter().map(|watch| watch.inbox.take()).fold(Hint::default(), |mut all, hint| {
            all.keys.extend(hint.keys);
            Hint { is_unsure: all.is_unsure || hint.is_unsure, ..all }
        })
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
