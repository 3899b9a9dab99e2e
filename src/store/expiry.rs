//! Removing sessions that have been idle for too long.

use super::Store;
use super::layout::SessionKeys;
use super::survey::is_of_one_session;
use super::txn::{Attempt, Txn, transact};
use super::view::View;
use crate::Result;
use crate::backend::{Capability, Write};
use crate::log::FIRST_READ;

impl Store {
    pub(super) async fn expire(&self) -> Result<u64> {
        self.require(Capability::Expiry)?;
        self.check_writable()?;
        let mut count = 0;
        for folder in self.folders().await? {
            let expired = transact!(self, |txn| self.try_expire(&folder.keys, txn).await);
            match self.sweep(&folder.keys).await.and(expired) {
                Ok(was_removed) => count += u64::from(was_removed),
                // Its TTL is unknown, so it stays. The list marks it.
                Err(error) if is_of_one_session(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(count)
    }

    async fn try_expire(&self, keys: &SessionKeys, txn: &Txn) -> Attempt<bool> {
        if self.read_info(keys).await?.is_none_or(|(_, info)| info.ttl().is_none()) {
            return Ok(false);
        }
        let view = View::of(self, keys, FIRST_READ, None).await?;
        let idle = self.backend.now().since(view.last_active());
        if view.ttl().is_none_or(|ttl| idle <= ttl) {
            return Ok(false);
        }
        let (is_answering, draft) = self.draft_is_running(&keys.draft()).await?;
        if is_answering {
            return Ok(false);
        }
        let mut commit = self.new_commit();
        // Every write changes one of these, and so spares the session.
        commit.checks.push((keys.log.clone(), view.log.version));
        commit.checks.push((keys.info.clone(), view.info_version));
        commit.checks.push((keys.draft(), draft));
        commit.writes.push(Write::Remove(keys.folder.clone()));
        self.commit(commit, txn).await.map(|_| true)
    }
}
