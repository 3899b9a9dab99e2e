//! The operations of a store, each written once over [`Backend`].

mod actor;
mod append;
mod delete;
mod document;
mod erase;
mod expiry;
mod extras;
mod facts;
mod import;
mod info;
mod info_change;
mod layout;
mod list;
mod open;
mod page;
mod read;
mod session;
mod source;
mod staging;
mod survey;
mod tail;
mod task;
mod torn;
mod trim;
mod update;
mod view;

use alloc::{boxed::Box, sync::Arc};
use core::fmt;

pub use actor::{Actor, Agent};
pub use append::{Append, Batch, Receipt};
#[cfg(feature = "model")]
pub(crate) use document::SPAWN_DOCUMENT;
pub use document::{Document, DocumentChange};
pub use erase::Erased;
pub use facts::Facts;
pub use import::{Import, Imported};
pub use info::SessionInfo;
pub use info_change::InfoChange;
pub use list::{List, Listing};
pub use open::Open;
pub use page::Page;
pub use read::{NextPage, Read, Reader};
pub use session::Session;
pub use tail::Tail;
pub use task::Task;
pub use torn::SetAside;
pub use trim::Trim;
pub use update::{Update, Updated};

use self::source::{Attempt, Interrupt};
use crate::backend::{
    Backend, Capability, Commit, Durability, Key, Outcome, Slice, Span, Turn, Version,
};
use crate::{Error, Result, SessionId};

/// A set of sessions on one backend. Cloning it is cheap.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    durability: Durability,
    read_only: bool,
}

impl Store {
    /// Opens the store on `backend`. This checks its format version, and writes nothing.
    pub fn open(backend: impl Backend) -> Open {
        Self::open_shared(Arc::new(backend))
    }

    /// [`open`](Self::open), for a backend that is chosen at run time or used elsewhere too.
    pub fn open_shared(backend: Arc<dyn Backend>) -> Open {
        Open::new(Self { backend, durability: Durability::Strict, read_only: false })
    }

    /// A handle on the session with this ID, which need not exist yet.
    pub fn session(&self, id: impl AsRef<str>) -> Result<Session> {
        Ok(Session::new(self.clone(), SessionId::new(id.as_ref())?))
    }

    /// Lists the sessions, most recently active first.
    pub fn list(&self) -> List {
        List::new(self.clone())
    }

    /// What an agent knows of its actors. Its name may be any text. A session that names an actor
    /// and no agent belongs to the agent named "".
    pub fn agent(&self, name: &str) -> Agent {
        Agent { store: self.clone(), name: name.into() }
    }

    /// Removes the sessions that have been idle for longer than their TTL, and counts them. One that
    /// is written meanwhile stays. Nothing expires unless this is called.
    pub fn remove_expired(&self) -> Task<u64> {
        let store = self.clone();
        Task::on(self.backend.clone(), Box::pin(async move { store.expire().await }))
    }

    /// Whether the backend offers a group of operations.
    pub fn supports(&self, capability: Capability) -> bool {
        self.backend.supports(capability)
    }

    fn require(&self, capability: Capability) -> Result<()> {
        if self.supports(capability) { Ok(()) } else { Err(Error::unsupported(capability)) }
    }

    async fn read<const N: usize>(&self, reads: [(&Key, Span); N]) -> Result<[Option<Slice>; N]> {
        let slices = self.backend.read(&reads).await?;
        slices.try_into().map_err(|_| Error::io("the backend answered the wrong number of reads"))
    }

    fn check_writable(&self) -> Result<()> {
        if self.read_only { Err(Error::ReadOnly { subject: crate::Subject::NONE }) } else { Ok(()) }
    }

    fn new_commit(&self) -> Commit {
        Commit { durability: self.durability, ..Commit::default() }
    }

    /// Commits, using up `turn`. A conflict refills it, and interrupts the attempt.
    async fn commit(&self, commit: Commit, turn: &mut Option<Turn>) -> Attempt<Option<Version>> {
        self.check_writable()?;
        match self.backend.commit(Commit { turn: turn.take(), ..commit }).await? {
            Outcome::Applied(version) => Ok(version),
            Outcome::Conflict(next) => {
                *turn = next;
                Err(Interrupt::Changed)
            }
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("durability", &self.durability)
            .field("read_only", &self.read_only)
            .finish_non_exhaustive()
    }
}
