//! Agents and their actors: the people or programs that an agent deals with.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::layout::{self, ActorKeys};
use super::txn::{Attempt, Txn, transact};
use super::{Document, Facts, Store, Task};
use crate::backend::{BoxFuture, Capability, Key, Write};
use crate::{Json, Result, ToJson};

/// What one agent knows of its actors.
#[derive(Clone, Debug)]
pub struct Agent {
    pub(super) store: Store,
    pub(super) name: String,
}

impl Agent {
    /// One actor of this agent. Its name may be any text.
    pub fn actor(&self, name: &str) -> Actor {
        Actor { keys: ActorKeys::new(&self.name, name), agent: self.clone(), name: name.into() }
    }

    /// Reads the facts of all of its actors, highest priority first.
    pub fn facts(&self) -> Facts {
        Facts::new(self.clone(), None)
    }

    /// Lists the actors that it has a relationship with, in order of name.
    pub fn relationships(&self) -> Task<Vec<String>> {
        let agent = self.clone();
        let work = async move {
            agent.store.require(Capability::Relationships)?;
            let mut names: Vec<String> = Vec::new();
            for keys in agent.actors().await? {
                if let Some((_, Document { name, .. })) =
                    agent.store.read_document(&keys.relationship).await?
                {
                    names.insert(names.partition_point(|other| *other < name), name);
                }
            }
            Ok(names)
        };
        Task::on(self.store.backend.clone(), Box::pin(work))
    }

    pub(super) async fn actors(&self) -> Result<Vec<ActorKeys>> {
        self.store.actors_in(&layout::agent(&self.name)).await
    }
}

impl Store {
    /// The actors in an agent's folder.
    pub(super) async fn actors_in(&self, agent: &Key) -> Result<Vec<ActorKeys>> {
        let folders = self.keys_named(agent, layout::is_storage_name).await?;
        Ok(folders.into_iter().map(ActorKeys::in_folder).collect())
    }
}

/// One actor of an agent: its facts, its relationship, and the sessions that it owns.
#[derive(Clone, Debug)]
pub struct Actor {
    pub(super) agent: Agent,
    pub(super) name: String,
    pub(super) keys: ActorKeys,
}

impl Actor {
    /// Reads its facts, highest priority first.
    pub fn facts(&self) -> Facts {
        Facts::new(self.agent.clone(), Some(self.keys.clone()))
    }

    /// Adds facts, all or none. Each is an object with a string `id`.
    ///
    /// A fact replaces the one with its `id`, but keeps that one's `extracted_at`. Its `actor_id`
    /// becomes this actor's name.
    pub fn merge_facts(&self, facts: impl IntoIterator<Item: ToJson>) -> Task<()> {
        let facts: Result<Vec<_>> = facts.into_iter().map(|fact| fact.to_json()).collect();
        self.task(Capability::Facts, |actor| {
            Box::pin(async move {
                let facts = facts?;
                let name = &actor.name;
                actor
                    .rewrite(&actor.keys.facts, &|old| super::facts::merged(old, &facts, name))
                    .await
                    .map(drop)
            })
        })
    }

    /// Removes a fact, and tells whether there was one.
    pub fn delete_fact(&self, id: &str) -> Task<bool> {
        let id = String::from(id);
        self.task(Capability::Facts, |actor| {
            Box::pin(async move {
                actor.rewrite(&actor.keys.facts, &|old| Ok(super::facts::without(old, &id))).await
            })
        })
    }

    /// Reads the relationship, as it was saved.
    pub fn relationship(&self) -> Task<Option<Json>> {
        self.task(Capability::Relationships, |actor| {
            Box::pin(async move {
                let found = actor.agent.store.read_document(&actor.keys.relationship).await?;
                Ok(found.map(|(_, document)| document.value))
            })
        })
    }

    /// Creates or replaces the relationship, which is any JSON value.
    pub fn set_relationship(&self, value: &(impl ToJson + ?Sized)) -> Task<()> {
        let value = value.to_json();
        self.task(Capability::Relationships, |actor| {
            Box::pin(async move {
                let text = value?.text;
                actor.rewrite(&actor.keys.relationship, &|_| Ok(Some(text.clone()))).await.map(drop)
            })
        })
    }

    /// Removes the relationship, and tells whether there was one.
    pub fn delete_relationship(&self) -> Task<bool> {
        self.task(Capability::Relationships, |actor| {
            Box::pin(async move { actor.rewrite(&actor.keys.relationship, &|_| Ok(None)).await })
        })
    }

    /// Removes its facts, its relationship and the sessions that it owns, in one step. Sessions that
    /// only list it among their other actors stay. So do those of another agent, and those that name
    /// none belong to the agent "".
    pub fn erase(&self) -> Task<super::Erased> {
        self.task(Capability::Erasure, |actor| Box::pin(async move { actor.remove().await }))
    }

    fn task<T: 'static>(
        &self,
        capability: Capability,
        start: impl FnOnce(Self) -> BoxFuture<'static, Result<T>>,
    ) -> Task<T> {
        let (supported, work) = (self.agent.store.require(capability), start(self.clone()));
        let work = async move {
            supported?;
            work.await
        };
        Task::on(self.agent.store.backend.clone(), Box::pin(work))
    }

    /// Replaces the value at `key` by what `change` makes of it, and tells whether that differs.
    async fn rewrite(&self, key: &Key, change: Change<'_>) -> Result<bool> {
        self.agent.store.check_writable()?;
        transact!(self.agent.store, |txn| self.try_rewrite(key, change, txn).await)
    }

    async fn try_rewrite(&self, key: &Key, change: Change<'_>, txn: &Txn) -> Attempt<bool> {
        let store = &self.agent.store;
        let (stored, old) = store.read_document(key).await?.unzip();
        let old_value = old.as_ref().map(|old| old.value.raw());
        let new_value = change(old_value)?;
        if new_value.as_deref() == old_value {
            return Ok(false);
        }
        let mut commit = store.new_commit();
        commit.checks.push((key.clone(), stored));
        store.mark(&mut commit).await?;
        let (name, version) = (self.name.clone(), old.as_ref().map_or(1, |old| old.version + 1));
        commit.writes.push(match new_value.map(Json::from_checked) {
            Some(value) => {
                let ts = store.backend.now();
                let stamp = ts.later_than(old.map(|old| old.stamp));
                let document = Document { name, version, ts, cursor: None, value, after: 0, stamp };
                Write::Blob { key: key.clone(), bytes: document.encode()? }
            }
            None => Write::Remove(key.clone()),
        });
        store.commit(commit, txn).await.map(|_| true)
    }
}

/// From the JSON text that is stored, if any, to what should be.
type Change<'a> = &'a (dyn Fn(Option<&str>) -> Result<Option<String>> + Sync);
