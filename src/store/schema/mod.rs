//! The names and contents of the objects that a store keeps, as `docs/format.md` specifies them. Nothing
//! here does I/O.

mod attachment;
mod document;
pub(crate) mod format;
pub(crate) mod info;
mod info_change;
pub(crate) mod layout;
mod namespace;

pub(crate) use attachment::{AttachmentMeta, check_hash};
pub(crate) use document::TakenAt;
pub use document::{Document, DocumentChange};
pub(crate) use format::Format;
pub(crate) use info::Info;
pub use info::Parent;
pub use info_change::InfoChange;
pub(crate) use layout::{ActorKeys, NamespaceKeys, SessionFolder, SessionKeys};
pub(crate) use namespace::NamespaceMarker;
