//! What a backend hands out for the store to hold.

use alloc::boxed::Box;
use core::{any::Any, fmt};

use super::Shareable;

trait Held: Any + Shareable {}
impl<T: Any + Shareable> Held for T {}

/// A lock, a watch or a [`Turn`], which lasts until this is dropped.
pub struct Guard(Box<dyn Held>);

/// The right to commit next, which keeps a writer that lost a race from losing for ever to a busy
/// one. The store reads again, then passes it back in its next commit, or drops it.
pub type Turn = Guard;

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
