//! An actor's facts and relationship, as values.

use alloc::{string::String, vec::Vec};

use super::value::Value;
use crate::backend::Version;
use crate::id::storage_name;
use crate::store::actor::facts;
use crate::store::schema::sync_state::{ValueKey, ValueKind};
use crate::store::schema::{ActorKeys, Document};
use crate::store::txn::Txn;
use crate::{Json, Result, json};

/// An actor's documents, in the order of [`ActorKeys::documents`].
#[derive(Default)]
pub(super) struct ActorDocuments(pub(super) [Option<(Version, Document)>; 2]);

impl ActorDocuments {
    pub(super) fn versions(&self) -> [Option<Version>; 2] {
        self.0.each_ref().map(|stored| Some(stored.as_ref()?.0))
    }

    pub(super) fn values(&self) -> Vec<Value> {
        let [facts, relationship] = self.0.each_ref().map(|stored| Some(&stored.as_ref()?.1));
        let of_actor =
            |document: &Document, value| Value { details: document.name.clone(), ..value };
        let facts = facts.into_iter().flat_map(|document| {
            let value = move |fact| {
                Some(of_actor(document, Value::new(ValueKind::Fact, &facts::id(fact)?, fact)))
            };
            json::elements(document.value.raw()).filter_map(value)
        });
        let relationship = relationship
            .map(|one| of_actor(one, Value::new(ValueKind::Relationship, "", one.value.raw())));
        facts.chain(relationship).collect()
    }

    /// Makes `txn` store each value, or remove it if it is `None`.
    pub(super) fn write(
        &self,
        keys: &ActorKeys,
        changes: &[(ValueKey, Option<Value>)],
        txn: &mut Txn,
    ) -> Result<()> {
        let mut values = self.values();
        for (key, change) in changes {
            change.as_ref().map_or(Ok(()), |value| check(keys, value))?;
            values.retain(|value| value.key() != *key);
            values.extend(change.clone());
        }
        let kinds = [ValueKind::Fact, ValueKind::Relationship];
        for ((kind, (_, key)), old) in kinds.into_iter().zip(keys.documents()).zip(&self.0) {
            if changes.iter().all(|(changed, _)| changed.kind != kind) {
                continue;
            }
            let own: Vec<_> = values.iter().filter(|value| value.kind == kind).collect();
            let Some(first) = own.first() else {
                txn.remove(key);
                continue;
            };
            let texts: Vec<_> = own.iter().map(|value| &value.json).collect();
            let text: String =
                if kind == ValueKind::Fact { json::array(&texts) } else { first.json.clone() };
            let (old, ts) = (old.as_ref().map(|(_, old)| old), txn.store.now());
            let (version, stamp) =
                (old.map_or(1, |old| old.version + 1), ts.later_than(old.map(|old| old.stamp)));
            let (name, value) = (first.details.clone(), Json::from_checked(text));
            txn.put(
                key,
                Document { name, version, ts, cursor: None, value, after: 0, stamp }.encode()?,
            );
        }
        Ok(())
    }
}

fn check(keys: &ActorKeys, value: &Value) -> Result<()> {
    let is_valid = match value.kind {
        ValueKind::Fact => {
            facts::id(&value.json).as_ref() == Some(&value.name)
                && facts::merged(None, &[Json::from_checked(&*value.json)], "").is_ok()
        }
        kind => kind == ValueKind::Relationship && value.name.is_empty(),
    };
    if is_valid && storage_name(&value.details) == keys.names().1 {
        Ok(())
    } else {
        Err(value.refusal())
    }
}
