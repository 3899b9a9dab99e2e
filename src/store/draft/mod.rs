//! Drafts: the answer being streamed, in a side log that any tab or process can follow.
//!
//! The log's first record is a header with the draft's ID, and each later one is a chunk. The ID
//! also names a lock, which the writer takes before the draft exists and which dies with it.

mod side_log;
mod start;
mod state;
mod writer;

pub use self::state::{DraftState, DraftStatus};
pub use self::writer::Draft;
