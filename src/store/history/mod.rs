//! A session's history as a tree of records with one live tip.
//!
//! The log holds the path to that tip. Every other record is in one object of the session's `branches`
//! folder. Start with [`Tree`]: it is loaded, edited in memory, and written back in one commit.

mod branch_view;
mod keeper;
#[cfg(feature = "sync")]
mod reconcile;
pub(crate) mod removals;
mod segment;
mod splice;
mod tree;
mod union;
mod verify;
mod write;

pub(crate) use branch_view::store_on_branch;
pub(crate) use keeper::{keep_history, new_history_number};
#[cfg(feature = "sync")]
pub(crate) use reconcile::clip;
pub(crate) use segment::Segment;
#[cfg(feature = "sync")]
pub(crate) use splice::Splice;
pub(crate) use tree::{Tree, branch_names};
pub(crate) use verify::{Verified, verify};
