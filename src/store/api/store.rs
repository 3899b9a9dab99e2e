//! The methods of a [`Store`].

use alloc::{string::String, sync::Arc, vec::Vec};

use crate::Result;
use crate::backend::{Backend, Capability};
use crate::store::actor::Agent;
use crate::store::archive::{ArchiveImport, Export};
use crate::store::catalog::{Hit, List, check, expiry};
use crate::store::runtime::{Feed, Task};
use crate::store::session::{Checkup, Session};
use crate::store::txn::{Open, Store};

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
        Session::new(self, id.as_ref())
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
        self.task(expiry::remove_expired)
    }

    /// Whether the backend offers a group of operations.
    pub fn supports(&self, capability: Capability) -> bool {
        self.backend.supports(capability)
    }

    /// Verifies every checksum, document and attachment, and gives what it found in each session and
    /// then in each actor. A folder above those is given only if something was found there. It changes
    /// nothing.
    pub fn check(&self) -> Feed<Checkup> {
        self.feed(check::check)
    }

    /// Repairs what [`check`](Self::check) finds in the backend's own files, and no session. A copy of
    /// a folder that was being written may need it. It gives the paths of any bytes that it set aside.
    pub fn repair(&self) -> Task<Vec<String>> {
        self.task(|store| async move {
            store.check_writable()?;
            store.backend.repair().await
        })
    }
}
