//! A store for AI agents' sessions, on files. Each session is a JSON Lines log that survives a
//! crash and a second writer, and opens at once however long it has grown.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Debug, PartialEq, Serialize, Deserialize)]
//! struct Said {
//!     text: String,
//! }
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let store = logkeel::open(&folder).wait()?;
//! let chat = store.session("chat-1")?;
//! let asked = chat.append(&Said { text: "hi".into() }).wait()?;
//! chat.append(&Said { text: "hello".into() }).wait()?;
//!
//! let page = chat.read().after(asked.cursor).wait()?;
//! assert_eq!(page.records.events::<Said>()?, [Said { text: "hello".into() }]);
//! # Ok::<(), logkeel::Error>(())
//! ```
//!
//! In async code, write `.await` for `.wait()`. It needs no particular runtime.
//!
//! Everything but [`open`], [`Files`], [`import`] and [`JsonLinesFile`] comes from [`logkeel_core`], whose first
//! page explains the design.

mod files;
#[cfg(feature = "import")]
pub mod import;
mod in_place;
mod notifier;
mod threads;

use std::path::Path;

pub use files::Files;
pub use in_place::JsonLinesFile;
pub use logkeel_core::*;

/// Opens the store in the folder `root`. Nothing is created until the first write.
pub fn open(root: impl AsRef<Path>) -> op::Open {
    Store::open(Files::new(root))
}

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")))]
struct Readme;
