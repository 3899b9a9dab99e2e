//! Namespaces: whole stores inside a store.
//!
//! A namespace's [`Store`](crate::Store) is an ordinary one, on a backend that puts each key into the
//! namespace's folder. So no other operation has to know of namespaces, or can reach outside one.

mod backend;
mod directory;
mod marker;

pub(crate) use backend::open;
pub(crate) use directory::{StoredNamespace, all, names, remove, unless_removed};
pub(crate) use marker::create;
