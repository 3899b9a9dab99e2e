//! Reading and changing an actor's two documents: its facts and its relationship.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::handles::{Actor, Agent};
use crate::backend::{Capability, Key};
use crate::store::schema::Document;
use crate::store::txn::{Attempt, Txn};
use crate::{Json, Result};

/// Turns the JSON text that is stored, if any, into what should be stored.
type Change<'a> = &'a (dyn Fn(Option<&str>) -> Result<Option<String>> + Sync);

/// Applies `change` to the document at `key`, and tells whether that changed it.
pub(crate) async fn rewrite(actor: &Actor, key: &Key, change: Change<'_>) -> Result<bool> {
    actor.agent.store.check_writable()?;
    let (state, mut txn) = ((&*actor.name, key, change), actor.agent.store.txn());
    txn.run(state, |(name, key, change), txn| Box::pin(attempt(name, key, *change, txn))).await
}

async fn attempt(name: &str, key: &Key, change: Change<'_>, txn: &mut Txn) -> Attempt<bool> {
    let (stored, old) = txn.store.read_document(key).await?.unzip();
    let old_value = old.as_ref().map(|old| old.value.raw());
    let new_value = change(old_value)?;
    if new_value.as_deref() == old_value {
        return Ok(false);
    }
    txn.check(key, stored).mark_format().await?;
    if let Some(value) = new_value.map(Json::from_checked) {
        let (ts, version) = (txn.store.now(), old.as_ref().map_or(1, |old| old.version + 1));
        let (name, stamp) = (name.into(), ts.later_than(old.map(|old| old.stamp)));
        txn.put(
            key,
            Document { name, version, ts, cursor: None, value, after: 0, stamp }.encode()?,
        );
    } else {
        txn.remove(key);
    }
    txn.commit().await.map(|_| true)
}

/// The names of the actors that `agent` has a relationship with, in order.
pub(crate) async fn related_actors(agent: Agent) -> Result<Vec<String>> {
    agent.store.require(Capability::Relationships)?;
    let mut names = Vec::new();
    for keys in agent.actors().await? {
        names.extend(
            agent.store.read_document(&keys.relationship).await?.map(|(_, document)| document.name),
        );
    }
    Ok(crate::sort::sorted(names, Ord::cmp))
}
