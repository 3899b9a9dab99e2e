//! Keeping a device and a hub in step. `docs/sync.md` has the rules and the protocol.
//!
//! Sessions and actors are the *units* of sync, and each store has a *replica* of a unit. The device decides
//! and the hub checks: the device asks how the hub's replica differs, fetches what it lacks, merges that into
//! its own, and sends what the hub then lacks.
//!
//! | files | hold |
//! |---|---|
//! | `device`, `hub`, `report` | The public types. |
//! | `round`, `job`, `pull`, `plan`, `merge`, `push`, `link`, `cache` | The device's side of a round. |
//! | `calls`, `serve`, `accept` | The hub's answer to each call. |
//! | `replica`, `settle`, `edit`, `objects`, `extend`, `parcel`, `upload`, `erasures`, `watch` | What both sides do to their store. |
//! | `unit`, `value`, `session_values`, `actor_values` | What there is to sync. |
//! | `rules`, `summary`, `sketch`, `message`, `encoding` | Pure functions: the rules of merging, and the messages. |

mod accept;
mod actor_values;
mod cache;
mod calls;
mod device;
mod edit;
mod encoding;
mod erasures;
mod extend;
mod hub;
mod job;
mod link;
mod merge;
mod message;
mod objects;
mod parcel;
mod plan;
mod pull;
mod push;
mod replica;
mod report;
mod round;
mod rules;
mod serve;
mod session_values;
mod settle;
#[cfg(test)]
mod simulation;
mod sketch;
mod summary;
mod unit;
mod upload;
mod value;
mod watch;

pub use device::{Device, Round};
pub use hub::{Answer, Hub, MEDIA_TYPE};
pub use report::{Conflict, Problem, Report};
