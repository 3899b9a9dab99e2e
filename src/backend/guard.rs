//! What a backend hands out for the store to hold.

use alloc::boxed::Box;
use core::{any::Any, fmt};

use super::Shareable;

trait Held: Any + Shareable {}
impl<T: Any + Shareable> Held for T {}

/// A lock, a watch or a [`FairnessLock`], which lasts until this is dropped.
pub struct Guard(Box<dyn Held>);

/// The right to commit next. A backend may give it to a writer that lost a race, so that a busy writer can't
/// starve it. The store reads again, and then either passes the lock back in its next commit or drops it.
pub type FairnessLock = Guard;

/// Another name for a [`FairnessLock`]. It has nothing to do with the turns of a conversation.
pub type Turn = FairnessLock;

impl Guard {
    /// Wraps a value whose `Drop` ends whatever is held.
    pub fn new<T: Shareable + 'static>(held: T) -> Self {
        Self(Box::new(held))
    }

    /// Gives the value back, if it is a `T`.
    pub fn into_inner<T: 'static>(self) -> Option<T> {
        (self.0 as Box<dyn Any>).downcast().ok().map(|held| *held)
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Guard")
    }
}
