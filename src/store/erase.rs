//! Erasing an actor.

use alloc::{string::String, vec::Vec};

use super::Actor;
use super::source::{Attempt, persist};
use super::survey::is_of_one_session;
use crate::Result;
use crate::backend::{Turn, Write};

/// The result of [`Actor::erase`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Erased {
    /// The IDs of the sessions that were removed.
    pub sessions: Vec<String>,
    /// The folders of sessions whose info is damaged. Their owner is unknown, so they stay.
    pub unreadable: Vec<String>,
}

impl Actor {
    pub(super) async fn remove(&self) -> Result<Erased> {
        self.agent.store.check_writable()?;
        let mut turn = None;
        persist!(self.try_remove(&mut turn).await)
    }

    async fn try_remove(&self, turn: &mut Option<Turn>) -> Attempt<Erased> {
        let store = &self.agent.store;
        let (mut commit, mut erased) = (store.new_commit(), Erased::default());
        // Read before the sessions: one that joins after that changes it.
        commit.checks.push((self.keys.joined.clone(), store.version(&self.keys.joined).await?));

        let is_owner =
            |(agent, actor): (String, String)| agent == self.agent.name && actor == self.name;
        for folder in store.folders().await? {
            match store.read_info(&folder.keys).await {
                Ok(Some((version, info))) if info.owner().is_some_and(is_owner) => {
                    // It may pass to another owner meanwhile, and is then not ours to remove.
                    commit.checks.push((folder.keys.info.clone(), Some(version)));
                    commit.writes.push(Write::Remove(folder.keys.folder.clone()));
                    erased.sessions.push(folder.id(Some(&info)).unwrap_or(folder.name));
                }
                Ok(_) => {}
                Err(error) if is_of_one_session(&error) => erased.unreadable.push(folder.name),
                Err(error) => return Err(error.into()),
            }
        }
        if !erased.sessions.is_empty() || !store.backend.list(&self.keys.folder).await?.is_empty() {
            commit.writes.push(Write::Remove(self.keys.folder.clone()));
            store.commit(commit, turn).await?;
        }
        Ok(erased)
    }
}
