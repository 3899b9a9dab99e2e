//! Operations across all of a store's sessions.

pub(crate) mod check;
mod describe;
pub(crate) mod expiry;
mod list;
mod live_list;
pub(crate) mod search;

pub use list::{List, Listing};
pub use search::Hit;
