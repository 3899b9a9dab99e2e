//! Drafts: an answer that is being streamed, in a log of its own that any tab or process can follow.
//!
//! That log's first record is a header with the draft's ID, and each later one is a chunk. The ID also names
//! a lock. The writer takes the lock before it creates the draft, and loses it if it dies.

mod start;
mod state;
mod stored;
mod writer;

pub(crate) use self::start::{resume, start};
pub use self::state::{DraftState, DraftStatus};
pub(crate) use self::state::{follow, load, refuse_if_running};
pub(crate) use self::stored::read;
pub use self::writer::Draft;
