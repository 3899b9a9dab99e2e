//! Hints: a backend's word that something may have changed, so that a follower looks again.

use alloc::sync::{Arc, Weak};
use alloc::{boxed::Box, vec::Vec};
use core::future::poll_fn;
use core::task::{Poll, Waker};

use spin::Mutex;

use super::{BoxFuture, Key};

/// A follower that is further behind than this looks at everything instead.
const MOST_KEYS: usize = 256;

/// Where a backend sends the hints for one [watch](super::Backend::watch). No call blocks, and
/// hints that nobody has collected are merged, so they can't pile up.
#[derive(Clone, Debug)]
pub struct Hints(Weak<Mutex<Waiting>>);

impl Hints {
    /// An object, or a folder with all that is in it, may have changed. It is ignored unless it
    /// concerns the watched folder.
    pub fn changed(&self, key: &Key) {
        self.send(|folder, hint| {
            if key.inside(folder).is_none() {
                hint.is_unsure |= folder.is_within(key);
            } else if hint.keys.len() == MOST_KEYS {
                hint.is_unsure = true;
            } else if !hint.keys.contains(key) {
                hint.keys.push(key.clone());
            }
        });
    }

    /// Anything may have changed: hints were lost, or can't be had.
    pub fn unsure(&self) {
        self.send(|_, hint| hint.is_unsure = true);
    }

    /// About a second has passed. Followers catch up by this with what no hint tells of, such as
    /// a writer's death.
    pub fn tick(&self) {
        self.send(|_, hint| hint.ticks = hint.ticks.saturating_add(1));
    }

    pub(super) fn is_heard(&self) -> bool {
        self.0.strong_count() > 0
    }

    fn send(&self, note: impl FnOnce(&Key, &mut Hint)) {
        let waker = self.0.upgrade().and_then(|waiting| {
            let Waiting { folder, hint, waker } = &mut *waiting.lock();
            note(folder, hint);
            waker.take_if(|_| !hint.is_empty())
        });
        // With the lock released, since a waker may run its task at once.
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

/// The hints since a follower last looked.
#[derive(Debug, Default)]
pub(crate) struct Hint {
    pub(crate) keys: Vec<Key>,
    pub(crate) is_unsure: bool,
    pub(crate) ticks: u32,
}

impl Hint {
    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && !self.is_unsure && self.ticks == 0
    }
}

#[derive(Debug)]
struct Waiting {
    folder: Key,
    hint: Hint,
    waker: Option<Waker>,
}

/// The follower's end of [`Hints`].
pub(crate) struct Inbox(Arc<Mutex<Waiting>>);

impl Inbox {
    pub(crate) fn new(folder: &Key) -> (Self, Hints) {
        let waiting = Waiting { folder: folder.clone(), hint: Hint::default(), waker: None };
        let inbox = Self(Arc::new(Mutex::new(waiting)));
        let hints = Hints(Arc::downgrade(&inbox.0));
        (inbox, hints)
    }

    /// Ends once there is a hint to take.
    pub(crate) fn filled(&self) -> BoxFuture<'static, ()> {
        let waiting = self.0.clone();
        Box::pin(poll_fn(move |context| {
            let mut waiting = waiting.lock();
            if !waiting.hint.is_empty() {
                return Poll::Ready(());
            }
            waiting.waker = Some(context.waker().clone());
            Poll::Pending
        }))
    }

    pub(crate) fn take(&self) -> Hint {
        core::mem::take(&mut self.0.lock().hint)
    }
}
