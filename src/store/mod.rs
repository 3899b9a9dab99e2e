//! The operations of a store, each written once over [`Backend`](crate::backend::Backend).
//!
//! Each folder imports only from those below it in this table. `scripts/layers.js` checks that.
//!
//! | folder | holds |
//! |---|---|
//! | `api` | The public methods of `Store`, `Session` and `Actor`. Each only starts an operation. |
//! | `sync` | Keeping a device and a hub in step. |
//! | `archive` | Export and import of whole sessions. |
//! | `catalog` | Operations across sessions: list, search, expiry and check. |
//! | `namespace` | Stores inside a store. |
//! | `actor` | Facts, relationships and erasure. |
//! | `session` | Operations on one session. |
//! | `history` | A session's records as a tree: its branches, and the markers of what was removed. |
//! | `txn` | Reading from the backend, committing to it in a transaction, and the migration to format 2. |
//! | `schema` | The names and contents of stored objects, with no I/O. |
//! | `runtime` | Tasks and feeds, which know nothing of sessions. |

mod actor;
mod api;
mod archive;
mod catalog;
mod history;
mod namespace;
mod runtime;
mod schema;
mod session;
#[cfg(feature = "sync")]
pub(crate) mod sync;
mod txn;

pub use actor::{Actor, Agent, Erased, Facts};
pub use archive::{ArchiveImport, Export, ImportOutcome, ImportedArchive, ImportedSession};
pub use catalog::{Hit, List, Listing};
pub use runtime::{Feed, Next, Task};
#[cfg(feature = "model")]
pub(crate) use schema::secrets::SPAWN_DOCUMENT;
pub use schema::{Document, DocumentChange, InfoChange, Parent};
pub use session::{
    Append, Attachment, Batch, Branch, Checkup, Draft, DraftState, DraftStatus, Fork, Import,
    Imported, Page, Read, Receipt, Repair, Repaired, Session, SessionInfo, SetAside,
    StoredAttachment, Switch, Tail, Trim, Update, Updated, Upload, check_attachment_size,
};
pub use txn::{Open, Store};
