//! The commands.

mod append;
mod export;
mod import;
mod import_stream;
mod read;
mod remove;
mod repair;
mod search;
mod sessions;

pub(crate) use append::append;
pub(crate) use export::export;
pub(crate) use import::import;
pub(crate) use read::{read, tail};
pub(crate) use remove::{erase, gc, rm};
pub(crate) use repair::{check, repair};
pub(crate) use search::search;
pub(crate) use sessions::{ls, show};
