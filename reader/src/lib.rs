//! What other programs' logs mean, as pure functions over their events.
//!
//! The importer takes a log's [`Outline`], the command and the app show its [`Conversation`], and both
//! [`Search`] it. Each program has a file in `programs/`.
//!
//! The programs keep changing, so this crate is outside logkeel's promise of compatibility. Only [`Format`], which
//! `logkeel` exports, is inside it.
//!
//! An event is always valid JSON with no white space between its tokens, as a record's is.

mod chat;
mod colour;
mod content;
mod conversation;
mod entry;
mod facts;
mod json;
mod markup;
mod outline;
mod programs;
mod reader;
mod restated;
mod search;
mod transcript;
mod tree;

pub use chat::Chat;
pub use conversation::Conversation;
pub use entry::{Entry, Item, Place, Role};
pub use facts::{Facts, parse_time};
pub use outline::{Marks, Outline};
pub use programs::Format;
pub use programs::codex::Base;
pub use search::{Found, Query, Search};

/// Raise this when a log's [`Facts`] come out differently, so that the importer reads unchanged files again.
pub const REVISION: u32 = 1;

/// How many first lines may say nothing of their program. Claude Code's logs can start with any bookkeeping.
pub const SNIFFED_LINES: usize = 64;
