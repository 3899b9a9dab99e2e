//! Agents and their actors: the people or programs that an agent deals with.

pub(crate) mod erase;
mod erase_markers;
pub(crate) mod facts;
mod handles;
pub(crate) mod values;

pub use erase::Erased;
pub use facts::Facts;
pub use handles::{Actor, Agent};
