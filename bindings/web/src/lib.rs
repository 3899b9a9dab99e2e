//! A store for AI agents' sessions, on IndexedDB, for an agent written in Rust and compiled to wasm.
//! It works in a page or a worker, and stores the same bytes as `logkeel` does on disk.
//!
//! ```no_run
//! # #[cfg(target_family = "wasm")]
//! # async fn example() -> logkeel_web::Result<()> {
//! let store = logkeel_web::open("my-agent").await?;
//! let chat = store.session("chat-1")?;
//! let receipt = chat.append("hi").await?;
//! assert_eq!(chat.tail().limit(1).await?.cursor, receipt.cursor);
//! # Ok(())
//! # }
//! ```
//!
//! Everything but [`open`] and [`IndexedDb`] comes from [`logkeel_core`], whose first page explains
//! the design. On other targets than wasm this crate is empty.

#![cfg(target_family = "wasm")]
#![no_std]

extern crate alloc;

mod glue;
mod indexed_db;
mod tabs;

pub use indexed_db::IndexedDb;
#[doc(hidden)]
pub use indexed_db::now;
pub use logkeel_core::*;

/// Opens the store of this name in the current origin.
pub fn open(name: &str) -> op::Open {
    Store::open(IndexedDb::new(name))
}
