//! The methods of a [`Store`].

use alloc::{string::String, sync::Arc, vec::Vec};

use crate::Result;
use crate::backend::{Backend, Capability};
use crate::store::actor::{Agent, Erased, erase};
use crate::store::archive::{ArchiveImport, Export};
use crate::store::catalog::{Hit, List, check, expiry};
use crate::store::history::keep_history;
use crate::store::namespace;
use crate::store::runtime::{Feed, Task};
use crate::store::session::{Checkup, Session};
use crate::store::txn::{HistoryKeeper, Open, Store};

impl Store {
    /// Opens the store on `backend`. This checks its format version, and writes nothing.
    pub fn open(backend: impl Backend) -> Open {
        Self::open_shared(Arc::new(backend))
    }

    /// [`open`](Self::open), for a backend that is chosen at run time or used elsewhere too.
    pub fn open_shared(backend: Arc<dyn Backend>) -> Open {
        Open::new(backend, Some(&(keep_history as HistoryKeeper)))
    }

    /// [`open_shared`](Self::open_shared), without the code for branches and removal markers. An operation that
    /// needs that fails with `Unsupported`, and changes nothing.
    #[doc(hidden)]
    pub fn open_without_branches(backend: Arc<dyn Backend>) -> Open {
        Open::new(backend, None)
    }

    /// A handle on the session with this ID, which need not exist yet.
    pub fn session(&self, id: impl AsRef<str>) -> Result<Session> {
        Session::new(self, id.as_ref())
    }

    /// A whole store inside this one, such as one user's. Its name may be any text. Nothing in it sees anything
    /// outside it, and its operations cost only what it holds. It shares this store's connections and options.
    ///
    /// Its first write creates it. The first namespace raises the store to format 2, which version 1.0
    /// refuses. A namespace has no namespaces, so on one this fails with `InvalidArgument`.
    ///
    /// ```
    /// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
    /// let (ana, bo) = (store.namespace("ana")?, store.namespace("bo")?);
    /// ana.session("chat")?.append("hi").wait()?;
    /// assert!(!bo.session("chat")?.read().wait()?.exists);
    /// assert_eq!(store.namespaces().wait()?, ["ana"]);
    /// # Ok::<(), logkeel_core::Error>(())
    /// ```
    pub fn namespace(&self, name: &str) -> Result<Self> {
        namespace::open(self, name)
    }

    /// Lists the names of the namespaces, in order. One whose name was lost to damage is left to
    /// [`check`](Self::check).
    pub fn namespaces(&self) -> Task<Vec<String>> {
        self.task(namespace::names)
    }

    /// Removes a namespace and all that is in it, in one step, and tells whether there was one. Handles
    /// that have seen it then fail with `Deleted`. A new handle starts it anew.
    pub fn remove_namespace(&self, name: &str) -> Task<bool> {
        self.task(|store| namespace::remove(store, name.into()))
    }

    /// Lists the sessions, most recently active first.
    pub fn list(&self) -> List {
        List::new(self.clone())
    }

    /// Finds `text` in every session. [`List::search`] says how, and can take filters.
    pub fn search(&self, text: &str) -> Feed<Hit> {
        self.list().search(text)
    }

    /// Makes an archive of the whole store with its namespaces, unless options choose sessions.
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

    /// [Erases](crate::Actor::erase) the actor of this name under every agent, in one step. It doesn't reach
    /// into namespaces.
    pub fn erase_actor(&self, name: &str) -> Task<Erased> {
        self.task(|store| erase::erase(store, None, name.into()))
    }

    /// Removes the sessions that have been idle for longer than their TTL, here and in every namespace, and counts them. One that
    /// is written meanwhile stays, and on a device so does one that has synced, which its hub expires. Nothing expires unless this is called. It also removes what
    /// imports and other large jobs had staged when they were killed.
    pub fn remove_expired(&self) -> Task<u64> {
        self.task(expiry::remove_expired)
    }

    /// Whether the backend offers a group of operations.
    pub fn supports(&self, capability: Capability) -> bool {
        self.backend.supports(capability)
    }

    /// Verifies every checksum, document and attachment, and gives what it found in each session and
    /// then in each actor, and the same for each namespace. A folder above those is given only if something was found there. It changes
    /// nothing.
    pub fn check(&self) -> Feed<Checkup> {
        self.feed(check::check)
    }

    /// Repairs what [`check`](Self::check) finds in the backend's own files and in a namespace's marker, and no session. A copy of
    /// a folder that was being written may need it. It gives the paths of any bytes that it set aside.
    pub fn repair(&self) -> Task<Vec<String>> {
        self.task(|store| async move {
            store.check_writable()?;
            store.backend.repair().await
        })
    }
}
