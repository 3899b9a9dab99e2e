//! The methods of an [`Agent`] and of an [`Actor`].

use alloc::{string::String, vec::Vec};

use crate::backend::Capability;
use crate::store::actor::values::{related_actors, rewrite};
use crate::store::actor::{Actor, Agent, Erased, Facts, erase, facts};
use crate::store::runtime::Task;
use crate::store::schema::ActorKeys;
use crate::{Json, Result, ToJson};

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
        self.store.task(|_| related_actors(self.clone()))
    }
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
        let added: Result<Vec<_>> = facts.into_iter().map(|fact| fact.to_json()).collect();
        self.task(Capability::Facts, |actor| async move {
            let added = added?;
            rewrite(&actor, &actor.keys.facts, &|old| facts::merged(old, &added, &actor.name))
                .await
                .map(drop)
        })
    }

    /// Removes a fact, and tells whether there was one.
    pub fn delete_fact(&self, id: &str) -> Task<bool> {
        let id = String::from(id);
        self.task(Capability::Facts, |actor| async move {
            rewrite(&actor, &actor.keys.facts, &|old| Ok(facts::without(old, &id))).await
        })
    }

    /// Reads the relationship, as it was saved.
    pub fn relationship(&self) -> Task<Option<Json>> {
        self.task(Capability::Relationships, |actor| async move {
            let found = actor.agent.store.read_document(&actor.keys.relationship).await?;
            Ok(found.map(|(_, document)| document.value))
        })
    }

    /// Creates or replaces the relationship, which is any JSON value.
    pub fn set_relationship(&self, value: &(impl ToJson + ?Sized)) -> Task<()> {
        let value = value.to_json();
        self.task(Capability::Relationships, |actor| async move {
            let text = value?.text;
            rewrite(&actor, &actor.keys.relationship, &|_| Ok(Some(text.clone()))).await.map(drop)
        })
    }

    /// Removes the relationship, and tells whether there was one.
    pub fn delete_relationship(&self) -> Task<bool> {
        self.task(Capability::Relationships, |actor| async move {
            rewrite(&actor, &actor.keys.relationship, &|_| Ok(None)).await
        })
    }

    /// Removes its facts, its relationship and the sessions that it owns, in one step. Sessions that
    /// only list it among their other actors stay. So do those of another agent, and those that name
    /// none belong to the agent "".
    pub fn erase(&self) -> Task<Erased> {
        self.agent
            .store
            .task(|store| erase::erase(store, Some(self.agent.name.clone()), self.name.clone()))
    }
}
