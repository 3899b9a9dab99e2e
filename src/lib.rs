//! The core of logkeel, a store for AI agents' sessions that works the same in a browser and on
//! disk. It does no I/O and has no clock, randomness or runtime. Applications use it through
//! `logkeel` (files) or `logkeel-web` (IndexedDB), which re-export it.
//!
//! ```
//! use logkeel_core::{Store, backend::Memory};
//! use serde_json::{Value, json};
//!
//! let store = Store::open(Memory::new()).wait()?;
//! let chat = store.session("chat-1")?;
//! let asked = chat.append(&json!({ "text": "hi" })).wait()?;
//! chat.append(&json!({ "text": "hello" })).expect(asked.cursor).wait()?;
//!
//! let page = chat.read().after(asked.cursor).wait()?;
//! assert_eq!(page.records.events::<Value>()?, [json!({ "text": "hello" })]);
//! # Ok::<(), logkeel_core::Error>(())
//! ```
//!
//! # The layers
//!
//! Each one uses only those above it.
//!
//! 1. [`log`] is the format, as pure functions over bytes. A session is JSON Lines, each line a
//!    [`Json`] event with a `seq`, a [`Timestamp`] and a checksum that is seeded with the one before.
//!    So a [`Cursor`], which is a `seq` and a checksum, names a whole history. [`jsonl`] reads
//!    other programs' JSON Lines in the same manner.
//! 2. [`backend`] is the boundary: read byte ranges, list names, and commit writes if some checks
//!    still hold. It also supplies the time, locks and change hints. A backend knows nothing of the format.
//! 3. [`Store`] and [`Session`] are the operations. Each reads, decides and commits, and starts
//!    over if another writer came between. Each is an [operation](op) that runs on `.await` or
//!    `.wait()`, or a [`Feed`] of many results. Beside its log, a session has [info](SessionInfo),
//!    [documents](Document), [attachments](Attachment) and perhaps a [`Draft`]. An [`Agent`]'s
//!    [`Actor`] has facts and a relationship, and owns sessions.
//!
//! Bad input and bad bytes give an [`Error`]. A panic marks a bug in this crate.
//!
//! What is `#[doc(hidden)]` serves the project's own crates, and may change in any version.

#![no_std]

extern crate alloc;

pub mod backend;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod hash;
mod id;
mod json;
pub mod jsonl;
pub mod limits;
pub mod log;
#[cfg(feature = "model")]
pub mod model;
mod sort;
mod store;
mod time;
#[doc(hidden)]
pub mod wire;

pub use backend::{Capability, Durability};
pub use error::{Details, Error, Result};
pub use id::SessionId;
pub use json::{Json, ToJson};
pub use jsonl::clean::Skipped;
pub use log::{Cursor, Damage, DamageKind, Record, Records};
pub use store::{
    Actor, Agent, ArchiveImport, Attachment, Batch, Branch, Checkup, Document, DocumentChange,
    Draft, DraftState, DraftStatus, Erased, Feed, Hit, Import, ImportOutcome, Imported,
    ImportedArchive, ImportedSession, InfoChange, Listing, Page, Parent, Receipt, Repaired,
    Session, SessionInfo, SetAside, Store, StoredAttachment, Updated, Upload,
};
pub use time::Timestamp;

/// Keeping copies of a store in step, over any transport. `docs/sync.md` has the rules and the protocol.
///
/// A [`Device`](sync::Device) makes requests, and a [`Hub`](sync::Hub) answers them. Any store can be either.
/// Both take and give bytes, which the caller carries.
///
/// ```
/// use logkeel_core::sync::{Device, Hub};
/// # use logkeel_core::{Store, backend::Memory};
/// # let (laptop, server) = (Store::open(Memory::new()).wait()?, Store::open(Memory::new()).wait()?);
/// laptop.session("chat")?.append("hi").wait()?;
///
/// let (hub, mut round) = (Hub::new(&server), Device::new(&laptop).round());
/// while let Some(request) = round.next_request().wait()? {
///     round.receive(hub.answer(request).wait()?.body);
/// }
/// assert_eq!(round.report().sent, 1);
/// assert_eq!(server.session("chat")?.read().wait()?.records.len(), 1);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[cfg(feature = "sync")]
pub mod sync {
    pub use crate::store::sync::{
        Answer, Conflict, Device, Hub, MEDIA_TYPE, Problem, Report, Round,
    };
}

/// Operations: what a [`Store`] or [`Session`] method returns.
///
/// An operation takes its options through chained calls and does nothing until it is run, by
/// `.await` or, natively, by `.wait()`. `.await` never blocks the executor; `.wait()` works on the
/// calling thread. The two can be mixed. A write whose future is dropped is whole or absent.
pub mod op {
    pub use crate::store::{
        Append, Export, Facts, Fork, List, Next, Open, Read, Repair, Switch, Tail, Task, Trim,
        Update,
    };
}
