//! Deleting a session.

use super::layout::SessionKeys;
use super::source::persist;
use super::{Session, Store};
use crate::Result;
use crate::backend::{Capability, Commit, Key, Span, Write};

impl Session {
    pub(super) async fn remove(&self) -> Result<bool> {
        let (store, keys) = (self.store(), self.keys());
        store.require(Capability::Events)?;
        store.check_writable()?;
        let found = store.read([(&keys.log, Span::Last(0)), (&keys.info, Span::Last(0))]).await?;
        let existed = found.iter().any(Option::is_some);
        // A folder with nothing of ours in it is someone else's: the root may be the wrong one.
        let is_ours = existed
            || store
                .backend
                .list(&keys.folder)
                .await?
                .iter()
                .any(|name| SessionKeys::is_leftover(name));
        if is_ours {
            store.remove(&keys.folder).await?;
        }
        self.forget();
        Ok(existed)
    }
}

impl Store {
    pub(super) async fn remove(&self, key: &Key) -> Result<()> {
        let removal =
            || Commit { writes: [Write::Remove(key.clone())].into(), ..self.new_commit() };
        let mut turn = None;
        persist!(self.commit(removal(), &mut turn).await).map(drop)
    }
}
