//! The addon of the npm package `logkeel-node`: `logkeel-protocol`, with Node-API as its host and the native
//! crate's backends.
//!
//! The JavaScript thread only copies a request's values. All other work is a [job](jobs) on another thread.

mod answer;
mod handle;
mod jobs;
mod pieces;
mod scan;
mod values;

pub use answer::Failure;
pub use handle::{Handle, host};
pub use pieces::Pieces;
pub use scan::{ImportOptions, Scan, scan};
pub use values::Inspector;
