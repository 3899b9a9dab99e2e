//! Reading and creating the marker of a namespace.

use alloc::boxed::Box;

use crate::Result;
use crate::backend::Slice;
use crate::store::schema::{NamespaceKeys, NamespaceMarker, layout};
use crate::store::txn::migration::raise_format;
use crate::store::txn::{Attempt, Store, Txn, WHOLE_VALUE};

/// The marker in `stored`, unless that is damaged or is another namespace's, as in a folder that was copied.
pub(super) fn parse(keys: &NamespaceKeys, stored: Option<&Slice>) -> Option<NamespaceMarker> {
    let marker = NamespaceMarker::parse(&stored?.bytes)?;
    (NamespaceKeys::new(&marker.name).folder == keys.folder).then_some(marker)
}

/// A namespace exists if it has a marker, sound or not. If that was lost, its sessions or agents still show it.
pub(super) async fn exists(root: &Store, keys: &NamespaceKeys, has_marker: bool) -> Result<bool> {
    let holds = async |folder| root.backend.list(&keys.folder.join(&folder)).await;
    Ok(has_marker
        || !holds(layout::sessions()).await?.is_empty()
        || !holds(layout::agents()).await?.is_empty())
}

/// Whether the namespace exists, and its marker is missing or damaged.
pub(super) async fn is_damaged(root: &Store, keys: &NamespaceKeys) -> Result<bool> {
    let [stored] = root.read([(&keys.marker, WHOLE_VALUE)]).await?;
    Ok(parse(keys, stored.as_ref()).is_none() && exists(root, keys, stored.is_some()).await?)
}

/// Gives the namespace `name` a marker, unless it has a sound one.
pub(crate) async fn create(root: &Store, name: &str) -> Result<()> {
    raise_format(root).await?;
    root.txn().run(name, |name, txn| Box::pin(try_create(name, txn))).await
}

async fn try_create(name: &str, txn: &mut Txn) -> Attempt<()> {
    let keys = NamespaceKeys::new(name);
    let [stored] = txn.store.read([(&keys.marker, WHOLE_VALUE)]).await?;
    if parse(&keys, stored.as_ref()).is_none() {
        let marker = NamespaceMarker { instance: txn.store.backend.unique(), name: name.into() };
        txn.check(&keys.marker, stored.map(|stored| stored.version));
        txn.put(&keys.marker, marker.encode()).commit().await?;
    }
    Ok(())
}
