//! A store for AI agents' sessions, on files or in a database. Each session is a JSON Lines log that survives a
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
//! Everything but [`open`], [`backend_at`], [`Files`], [`import`] and [`JsonLinesFile`] comes from [`logkeel_core`], whose first
//! page explains the design.

#[cfg(any(feature = "sqlite", feature = "redis", feature = "postgres"))]
mod database;
mod files;
#[cfg(feature = "import")]
pub mod import;
mod in_place;
mod location;
mod notifier;
mod stripes;
mod system;
mod threads;
mod waiting;

use std::path::Path;

pub use files::Files;
pub use in_place::JsonLinesFile;
pub use location::backend_at;
pub use logkeel_core::*;
#[doc(hidden)]
pub use threads::spawn;
#[doc(hidden)]
pub use waiting::report_waits;

/// Opens the store in a folder, or at a URL. Nothing is created until the first write.
///
/// | `location` | feature |
/// |---|---|
/// | `/path/to/folder` | |
/// | `sqlite:///path/a.db` | `sqlite` |
/// | `redis://:password@host:6379/0`, or `rediss://` for TLS | `redis` |
/// | `postgres://user:password@host/database` | `postgres` |
///
/// `docs/backends.md` has the options of a URL, and what each database promises.
pub fn open(location: impl AsRef<Path>) -> op::Open {
    backend_at(location).map_or_else(op::Open::failing, Store::open_shared)
}

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")))]
struct Readme;
