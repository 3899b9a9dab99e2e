//! Importing other programs' stores.
#![cfg(feature = "import")]

mod again;
mod fixtures;
mod odd;
mod rig;
