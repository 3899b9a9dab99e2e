//! Importing other programs' stores.
#![cfg(feature = "import")]

mod again;
#[cfg(feature = "sqlite")]
mod database;
mod downloads;
mod fixtures;
mod odd;
mod rig;
