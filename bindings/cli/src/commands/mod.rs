//! The commands.

mod append;
mod import;
mod read;
mod remove;
mod sessions;

pub(crate) use append::append;
pub(crate) use import::import;
pub(crate) use read::{read, tail};
pub(crate) use remove::{erase, gc, rm};
pub(crate) use sessions::{ls, show};
