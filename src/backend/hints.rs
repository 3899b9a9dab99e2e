//! Hints: how a backend tells a follower that something may have changed, so that it reads again.

use alloc::sync::{Arc, Weak};
use alloc::{boxed::Box, vec::Vec};
use core::future::poll_fn;
use core::task::Poll;

use atomic_waker::AtomicWaker;
use spin::Mutex;

use super::{BoxFuture, Key};

/// The most changed keys that a hint lists. A follower that is further behind rechecks everything instead.
const MOST_KEYS: usize = 256;

/// Where a backend sends the hints for one [watch](super::Backend::watch). No call blocks, and
/// hints that nobody has collected are merged, so they can't pile up.
#[derive(Clone, Debug)]
pub struct Hints {
    mailbox: Weak<Mailbox>,
    /// The folder that the follower's keys are relative to, if it is in a namespace.
    namespace: Option<Key>,
}

impl Hints {
    /// An object, or a folder with all that is in it, may have changed. It is ignored unless it
    /// concerns the watched folder.
    pub fn changed(&self, key: &Key) {
        let Some(namespace) = &self.namespace else { return self.note_change(key) };
        match key.relative_to(namespace) {
            Some(inner) => self.note_change(&inner),
            None if namespace.is_within(key) => self.unsure(),
            None => {}
        }
    }

    /// The same hints, for a follower whose keys are relative to the folder `namespace`.
    pub(crate) fn within(self, namespace: &Key) -> Self {
        Self { namespace: Some(namespace.clone()), ..self }
    }

    fn note_change(&self, key: &Key) {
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

    /// About a second has passed. On a tick, followers check for changes that no hint reports, such as a
    /// writer's death.
    pub fn tick(&self) {
        self.send(|_, hint| hint.ticks = hint.ticks.saturating_add(1));
    }

    pub(super) fn is_heard(&self) -> bool {
        self.mailbox.strong_count() > 0
    }

    fn send(&self, note: impl FnOnce(&Key, &mut Hint)) {
        if let Some(mailbox) = self.mailbox.upgrade() {
            note(&mailbox.folder, &mut mailbox.hint.lock());
            if mailbox.has_hint() {
                mailbox.follower.wake();
            }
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
struct Mailbox {
    folder: Key,
    hint: Mutex<Hint>,
    follower: AtomicWaker,
}

impl Mailbox {
    fn has_hint(&self) -> bool {
        !self.hint.lock().is_empty()
    }
}

/// The follower's end of [`Hints`].
pub(crate) struct Inbox(Arc<Mailbox>);

impl Inbox {
    pub(crate) fn new(folder: &Key) -> (Self, Hints) {
        let mailbox = Arc::new(Mailbox {
            folder: folder.clone(),
            hint: Mutex::default(),
            follower: AtomicWaker::new(),
        });
        let hints = Hints { mailbox: Arc::downgrade(&mailbox), namespace: None };
        (Self(mailbox), hints)
    }

    /// Ends once there is a hint to take.
    pub(crate) fn filled(&self) -> BoxFuture<'static, ()> {
        let mailbox = self.0.clone();
        Box::pin(poll_fn(move |context| {
            mailbox.follower.register(context.waker());
            if mailbox.has_hint() { Poll::Ready(()) } else { Poll::Pending }
        }))
    }

    pub(crate) fn take(&self) -> Hint {
        core::mem::take(&mut self.0.hint.lock())
    }
}
