//! The commands.

mod append;
mod import;
mod read;
mod sessions;

pub(crate) use append::append;
pub(crate) use import::import;
pub(crate) use read::{read, tail};
pub(crate) use sessions::{ls, rm};
