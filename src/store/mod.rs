//! The operations of a store, each written once over [`Backend`](crate::backend::Backend).
//!
//! Each folder imports only from those below it in this table. `scripts/layers.js` checks that.
//!
//! | folder | holds |
//! |---|---|
//! | `api` | The public methods of `Store`, `Session` and `Actor`. Each only starts an operation. |
//! | `archive` | Export and import of whole sessions. |
//! | `catalog` | Operations across sessions: list, search, expiry and check. |
//! | `namespace` | Stores inside a store, and the migration that the first one needs. |
//! | `actor` | Facts, relationships and erasure. |
//! | `session` | Operations on one session. |
//! | `txn` | Reading from the backend, and committing to it in a transaction. |
//! | `schema` | The names and contents of stored objects, with no I/O. |
//! | `runtime` | Tasks and feeds, which know nothing of sessions. |

mod actor;
mod api;
mod archive;
mod catalog;
mod namespace;
mod runtime;
mod schema;
mod session;
mod txn;

pub use actor::{Actor, Agent, Erased, Facts};
#[cfg(feature = "model")]
pub(crate) use archive::SPAWN_DOCUMENT;
pub use archive::{ArchiveImport, Export, ImportOutcome, ImportedArchive, ImportedSession};
pub use catalog::{Hit, List, Listing};
pub use runtime::{Feed, Next, Task};
pub use schema::{Document, DocumentChange, InfoChange, Parent};
pub use session::{
    Append, Attachment, Batch, Checkup, Draft, DraftState, DraftStatus, Fork, Import, Imported,
    Page, Read, Receipt, Repair, Repaired, Session, SessionInfo, SetAside, StoredAttachment, Tail,
    Trim, Update, Updated, Upload, check_attachment_size,
};
pub use txn::{Open, Store};
