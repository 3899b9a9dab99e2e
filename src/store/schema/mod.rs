//! The names and contents of the objects that a store keeps, as `docs/format.md` specifies them. Nothing
//! here does I/O.

mod attachment;
mod branch;
mod document;
mod erasure;
pub(crate) mod format;
pub(crate) mod info;
pub(crate) mod info_change;
mod info_merge;
pub(crate) mod layout;
mod namespace;
mod removal;
pub(crate) mod secrets;
pub(crate) mod summary;
pub(crate) mod sync_state;

pub(crate) use attachment::{AttachmentMeta, check_hash};
pub(crate) use branch::BranchName;
pub(crate) use document::TakenAt;
pub use document::{Document, DocumentChange};
pub(crate) use erasure::Erasure;
pub(crate) use format::Format;
pub(crate) use info::Info;
pub use info::Parent;
pub use info_change::InfoChange;
pub(crate) use layout::{ActorKeys, NamespaceKeys, SessionFolder, SessionKeys};
pub(crate) use namespace::NamespaceMarker;
pub(crate) use removal::{CursorPath, Removal, RemovalKind};
pub(crate) use sync_state::SyncState;
