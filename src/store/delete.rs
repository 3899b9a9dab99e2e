//! Deleting a session.

use alloc::string::String;

use super::info::Info;
use super::layout::SessionKeys;
use super::txn::{Attempt, Txn, transact};
use super::{Session, Store, WHOLE_VALUE};
use crate::Result;
use crate::backend::{Capability, Commit, Key, Span, Write};

impl Session {
    pub(super) async fn remove(&self) -> Result<bool> {
        self.store().require(Capability::Events)?;
        self.store().check_writable()?;
        let existed = transact!(self.store(), |txn| self.try_remove(txn).await)?;
        Ok(existed.inspect(|_| self.forget()).unwrap_or(false))
    }

    /// Whether there was a session to remove. `None` if it is not the one that this handle has seen.
    async fn try_remove(&self, txn: &Txn) -> Attempt<Option<bool>> {
        let (store, keys) = (self.store(), self.keys());
        let [log, info] =
            store.read([(&keys.log, Span::Last(0)), (&keys.info, WHOLE_VALUE)]).await?;
        let (existed, mut commit) = (log.is_some() || info.is_some(), store.removal(&keys.folder));
        if let Some(known) = self.known_instance() {
            // The ID may have gone to a new session since this handle saw its own, or may do so yet.
            let stored = info.as_ref().and_then(|info| Info::parse(&info.bytes));
            if stored.is_some_and(|stored| stored.instance != known) {
                return Ok(None);
            }
            commit.checks.push((keys.log.clone(), log.map(|log| log.version)));
            commit.checks.push((keys.info.clone(), info.map(|info| info.version)));
        }
        // A folder with nothing of ours in it is someone else's: the root may be the wrong one.
        let is_leftover = |name: &String| SessionKeys::is_leftover(name);
        if existed || store.backend.list(&keys.folder).await?.iter().any(is_leftover) {
            store.commit(commit, txn).await?;
        }
        Ok(Some(existed))
    }
}

impl Store {
    pub(super) async fn remove(&self, key: &Key) -> Result<()> {
        transact!(self, |txn| self.commit(self.removal(key), txn).await).map(drop)
    }

    fn removal(&self, key: &Key) -> Commit {
        Commit { writes: [Write::Remove(key.clone())].into(), ..self.new_commit() }
    }
}
