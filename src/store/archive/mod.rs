//! Archives: sessions and actors as one stream of JSON Lines. `docs/format.md` specifies them.

mod actor;
mod branches;
mod export;
mod import;
mod lines;
mod outcome;
mod session;
mod unsent;

pub use self::export::Export;
pub use self::import::ArchiveImport;
pub use self::outcome::{ImportOutcome, ImportedArchive, ImportedSession};
