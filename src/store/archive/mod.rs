//! Archives: sessions and actors as one stream of JSON Lines. `docs/format.md` specifies them.

mod actor;
mod export;
mod import;
mod lines;
mod outcome;
mod secrets;
mod session;

pub use self::export::Export;
pub use self::import::ArchiveImport;
pub use self::outcome::{ImportOutcome, ImportedArchive, ImportedSession};
#[cfg(feature = "model")]
pub(crate) use self::secrets::SPAWN_DOCUMENT;
