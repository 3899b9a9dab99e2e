//! What the root does with its namespaces: listing them, and removing one.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{backend, marker};
use crate::backend::Capability;
use crate::sort::sorted;
use crate::store::schema::{NamespaceKeys, layout};
use crate::store::txn::{Attempt, Store, Txn, WHOLE_VALUE, is_damage};
use crate::{Error, Result};

/// How many markers one call to the backend reads.
const BATCH: usize = 64;

/// A namespace that the root found.
pub(crate) struct StoredNamespace {
    pub(crate) keys: NamespaceKeys,
    /// `None` if only its damaged marker had the name.
    pub(crate) name: Option<String>,
    pub(crate) has_sound_marker: bool,
}

impl StoredNamespace {
    pub(crate) fn open(&self, root: &Store) -> Store {
        backend::open_folder(root, self.keys.clone(), self.name.clone())
    }

    pub(crate) fn known_name(&self) -> Result<String> {
        self.name.clone().ok_or_else(|| Error::unreadable(&self.keys.marker))
    }
}

/// The namespaces of `store`, in the order of their folders. A namespace has none of its own.
pub(crate) async fn all(store: &Store) -> Result<Vec<StoredNamespace>> {
    if store.namespace.is_some() {
        return Ok(Vec::new());
    }
    let folders = store.keys_in(&layout::namespaces(), layout::is_storage_name).await?;
    let folders: Vec<_> = folders.into_iter().map(NamespaceKeys::in_folder).collect();
    let mut all = Vec::new();
    for batch in folders.chunks(BATCH) {
        match read_markers(store, batch).await {
            // One namespace that can't be opened must not hide the others, so each is read alone.
            Err(error) if is_damage(&error) => {
                for keys in batch {
                    match read_markers(store, core::slice::from_ref(keys)).await {
                        Err(error) if is_damage(&error) => all.push(StoredNamespace {
                            keys: keys.clone(),
                            name: None,
                            has_sound_marker: false,
                        }),
                        found => all.extend(found?),
                    }
                }
            }
            found => all.extend(found?),
        }
    }
    Ok(all)
}

async fn read_markers(root: &Store, folders: &[NamespaceKeys]) -> Result<Vec<StoredNamespace>> {
    let reads: Vec<_> = folders.iter().map(|keys| (&keys.marker, WHOLE_VALUE)).collect();
    let mut found = Vec::new();
    for (keys, stored) in folders.iter().zip(root.read_all(&reads).await?) {
        if marker::exists(root, keys, stored.is_some()).await? {
            let stated = marker::parse(keys, stored.as_ref()).map(|marker| marker.name);
            let has_sound_marker = stated.is_some();
            let name = stated.or_else(|| keys.plain_name().map(String::from));
            found.push(StoredNamespace { keys: keys.clone(), name, has_sound_marker });
        }
    }
    Ok(found)
}

pub(crate) async fn names(store: Store) -> Result<Vec<String>> {
    store.require(Capability::Listing)?;
    // A namespace whose name is lost must not hide the others. A check or an export reports it.
    let names = all(&store).await?.into_iter().filter_map(|stored| stored.name);
    Ok(sorted(names.collect(), Ord::cmp))
}

pub(crate) async fn remove(root: Store, name: String) -> Result<bool> {
    backend::check_is_root(&root)?;
    root.require_writable(Capability::Erasure)?;
    let keys = NamespaceKeys::new(&name);
    // The note keeps a device from bringing the namespace back. It counts only once the namespace is gone, so
    // it can come first, in a commit of its own.
    if root.version(&keys.folder.join(&layout::erasures())).await?.is_some() {
        let note = layout::removed_namespace(&keys.folder);
        root.txn().run(note, |note, txn| Box::pin(txn.put(note, Vec::new()).commit())).await?;
    }
    root.txn().run(keys, |keys, txn| Box::pin(try_remove(keys, txn))).await
}

async fn try_remove(keys: &NamespaceKeys, txn: &mut Txn) -> Attempt<bool> {
    let version = txn.store.version(&keys.marker).await?;
    let exists = marker::exists(&txn.store, keys, version.is_some()).await?;
    if exists {
        txn.check(&keys.marker, version).remove(&keys.folder).commit().await?;
    }
    Ok(exists)
}

/// For an operation that goes through every namespace, and passes over one that is removed meanwhile.
pub(crate) fn unless_removed<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Deleted { .. }) => Ok(T::default()),
        result => result,
    }
}
