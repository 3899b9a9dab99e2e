//! The commands.

mod append;
mod branch;
mod export;
mod history;
mod import;
mod import_stream;
mod namespace;
mod read;
mod remove;
mod repair;
mod search;
mod serve;
mod sessions;
mod state;
mod sync;

pub(crate) use append::append;
pub(crate) use branch::branch;
pub(crate) use export::export;
pub(crate) use history::{fork, rewind, trim};
pub(crate) use import::import;
pub(crate) use namespace::namespace;
pub(crate) use read::{read, tail};
pub(crate) use remove::{erase, gc, rm};
pub(crate) use repair::{check, repair};
pub(crate) use search::search;
pub(crate) use serve::serve;
pub(crate) use sessions::{ls, show};
pub(crate) use state::{doc, set};
pub(crate) use sync::sync;
