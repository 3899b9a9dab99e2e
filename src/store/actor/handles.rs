//! The handles on an agent and on an actor.

use alloc::{string::String, vec::Vec};

use crate::Result;
use crate::backend::Capability;
use crate::store::runtime::{Task, Work};
use crate::store::schema::{ActorKeys, layout};
use crate::store::txn::Store;

/// What one agent knows of its actors.
#[derive(Clone, Debug)]
pub struct Agent {
    pub(crate) store: Store,
    pub(crate) name: String,
}

impl Agent {
    pub(crate) async fn actors(&self) -> Result<Vec<ActorKeys>> {
        self.store.actors_in(&layout::agent(&self.name)).await
    }
}

/// One actor of an agent: its facts, its relationship, and the sessions that it owns.
#[derive(Clone, Debug)]
pub struct Actor {
    pub(crate) agent: Agent,
    pub(crate) name: String,
    pub(crate) keys: ActorKeys,
}

impl Actor {
    /// A task that fails with `Unsupported` unless the backend has `capability`.
    pub(crate) fn task<T, W: Work<T>>(
        &self,
        capability: Capability,
        start: impl FnOnce(Self) -> W,
    ) -> Task<T> {
        let work = start(self.clone());
        self.agent.store.task(|store| async move {
            store.require(capability)?;
            work.await
        })
    }
}
