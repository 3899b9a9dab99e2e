//! The rules of sync, one at a time, and what a hub makes of bad requests. `src/store/sync/simulation/` has
//! them all at once, under faults.

mod guards;
mod records;
mod rig;
mod values;
