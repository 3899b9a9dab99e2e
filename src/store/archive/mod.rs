//! Archives: sessions and actors as one stream of JSON Lines. `docs/format.md` specifies them.

mod actor;
mod export;
mod import;
mod lines;
mod session;

pub use self::export::Export;
pub use self::import::{ArchiveImport, ImportOutcome, ImportedArchive, ImportedSession};
use crate::{Details, Error};

fn invalid(cause: &'static str) -> Error {
    Error::InvalidArchive(Details::new(&cause))
}

/// For what no export writes. The next hash would refuse it too.
fn altered() -> Error {
    invalid("has been altered")
}
