//! The operations of a store, each written once over [`Backend`].

mod actor;
mod append;
mod archive;
mod attachment;
mod batch;
mod commit;
mod delete;
mod describe;
mod document;
mod draft;
mod erase;
mod expiry;
mod extras;
mod facts;
mod feed;
mod fork;
mod handle;
mod import;
mod info;
mod info_change;
mod layout;
mod list;
mod live_list;
mod open;
mod page;
mod prefix;
mod prepare;
mod read;
mod repair;
mod retry;
mod search;
mod session;
mod source;
mod staging;
mod strays;
mod survey;
mod sweep;
mod tail;
mod task;
mod times;
mod torn;
mod trim;
mod txn;
mod update;
mod view;
mod watch;

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::fmt;
use core::time::Duration;

pub use actor::{Actor, Agent};
pub use append::Append;
pub use archive::{ArchiveImport, Export, ImportOutcome, ImportedArchive, ImportedSession};
pub use attachment::{Attachment, StoredAttachment, Upload, check_attachment_size};
pub use batch::{Batch, Receipt};
#[cfg(feature = "model")]
pub(crate) use document::SPAWN_DOCUMENT;
pub use document::{Document, DocumentChange};
pub use draft::{Draft, DraftState, DraftStatus};
pub use erase::Erased;
pub use facts::Facts;
pub use feed::{Feed, Next};
pub use fork::Fork;
pub use import::{Import, Imported};
pub use info::{Parent, SessionInfo};
pub use info_change::InfoChange;
pub use list::{List, Listing};
pub use open::Open;
pub use page::Page;
pub use read::Read;
pub use repair::{Checkup, Repair, Repaired};
pub use search::Hit;
pub use session::Session;
pub use tail::Tail;
pub use task::Task;
pub use torn::SetAside;
pub use trim::Trim;
pub use update::{Update, Updated};

use crate::backend::{Backend, Capability, Commit, Durability, Key, Slice, Span, Version};
use crate::{Details, Error, Result, SessionId};

/// All of any info or document that is within the limits. A longer one reads as cut short.
const WHOLE_VALUE: Span = Span::Range(0..2 * crate::limits::LINE_BYTES as u64);

/// A set of sessions on one backend. Cloning it is cheap.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    durability: Durability,
    read_only: bool,
    timeout: Duration,
}

impl Store {
    /// Opens the store on `backend`. This checks its format version, and writes nothing.
    pub fn open(backend: impl Backend) -> Open {
        Self::open_shared(Arc::new(backend))
    }

    /// [`open`](Self::open), for a backend that is chosen at run time or used elsewhere too.
    pub fn open_shared(backend: Arc<dyn Backend>) -> Open {
        Open::new(backend)
    }

    /// A handle on the session with this ID, which need not exist yet.
    pub fn session(&self, id: impl AsRef<str>) -> Result<Session> {
        Ok(Session::new(self.clone(), SessionId::new(id.as_ref())?))
    }

    /// Lists the sessions, most recently active first.
    pub fn list(&self) -> List {
        List::new(self.clone())
    }

    /// Finds `text` in every session. [`List::search`] says how, and can take filters.
    pub fn search(&self, text: &str) -> Feed<Hit> {
        self.list().search(text)
    }

    /// Makes an archive of the whole store, unless options choose sessions.
    pub fn export(&self) -> Export {
        Export::new(self.clone())
    }

    /// Starts taking in an archive that [`export`](Self::export) made, on any backend.
    pub fn import(&self) -> ArchiveImport {
        ArchiveImport::new(self.clone())
    }

    /// What an agent knows of its actors. Its name may be any text. A session that names an actor
    /// and no agent belongs to the agent named "".
    pub fn agent(&self, name: &str) -> Agent {
        Agent { store: self.clone(), name: name.into() }
    }

    /// Removes the sessions that have been idle for longer than their TTL, and counts them. One that
    /// is written meanwhile stays. Nothing expires unless this is called. It also removes what
    /// imports and other large jobs had staged when they were killed.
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
        let mut slices = self.read_all(&reads).await?.into_iter();
        Ok(core::array::from_fn(|_| slices.next().flatten()))
    }

    async fn read_all(&self, reads: &[(&Key, Span)]) -> Result<Vec<Option<Slice>>> {
        let slices = self.backend.read(reads).await?;
        if slices.len() != reads.len() {
            return Err(Error::io("the backend answered the wrong number of reads"));
        }
        Ok(slices)
    }

    async fn version(&self, key: &Key) -> Result<Option<Version>> {
        let [found] = self.read([(key, Span::Last(0))]).await?;
        Ok(found.map(|found| found.version))
    }

    fn check_writable(&self) -> Result<()> {
        if self.read_only { Err(Error::ReadOnly(Details::none())) } else { Ok(()) }
    }

    fn new_commit(&self) -> Commit {
        Commit { durability: self.durability, ..Commit::default() }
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
