//! Storing an actor of an archive.

use alloc::{format, vec::Vec};

use super::altered;
use crate::backend::{Capability, Key, Write};
use crate::id::storage_name;
use crate::store::layout::{self, ActorKeys};
use crate::store::txn::{Attempt, Txn, transact};
use crate::store::{Document, Store, facts};
use crate::{Json, Result, json};

#[derive(Debug)]
pub(super) struct IncomingActor {
    keys: ActorKeys,
    /// In the order of [`ActorKeys::documents`].
    documents: [Option<Document>; 2],
}

impl IncomingActor {
    pub(super) fn new(folder: &str) -> Result<Self> {
        let key = Key::new(&format!("{}/{folder}", layout::agents()));
        let key = key.filter(|_| folder.split('/').count() == 2).ok_or_else(altered)?;
        Ok(Self { keys: ActorKeys::in_folder(key), documents: [None, None] })
    }

    pub(super) fn add_document(&mut self, name: &str, document: Document) -> Result<()> {
        let is_its_own =
            self.keys.folder.as_str().rsplit('/').next() == Some(&storage_name(&document.name));
        let index = self.keys.documents().iter().position(|&(known, _)| known == name);
        self.documents[index.filter(|_| is_its_own).ok_or_else(altered)?] = Some(document);
        Ok(())
    }

    pub(super) async fn store(&self, store: &Store, replaces: bool) -> Result<()> {
        store.require(Capability::Facts)?;
        store.require(Capability::Relationships)?;
        transact!(store, |txn| self.try_store(store, replaces, txn).await)
    }

    async fn try_store(&self, store: &Store, replaces: bool, txn: &Txn) -> Attempt<()> {
        let mut commit = store.new_commit();
        for ((_, key), incoming) in self.keys.documents().into_iter().zip(&self.documents) {
            let Some(mut document) = incoming.clone() else {
                commit.writes.extend(replaces.then(|| Write::Remove(key.clone())));
                continue;
            };
            if !replaces {
                let (version, stored) = store.read_document(key).await?.unzip();
                commit.checks.push((key.clone(), version));
                if let Some(stored) = &stored {
                    document = combine(stored, &document, *key == self.keys.facts)?;
                }
                if stored.as_ref() == Some(&document) {
                    continue;
                }
            }
            commit.writes.push(Write::Blob { key: key.clone(), bytes: document.encode()? });
        }
        if !commit.writes.is_empty() {
            store.mark(&mut commit).await?;
            store.commit(commit, txn).await?;
        }
        Ok(())
    }
}

/// The later of the two. If they are facts, it also gets those that only the earlier has.
fn combine(stored: &Document, incoming: &Document, are_facts: bool) -> Result<Document> {
    let (earlier, later) =
        if incoming.is_later_than(stored) { (stored, incoming) } else { (incoming, stored) };
    if !are_facts {
        return Ok(later.clone());
    }
    let known: Vec<_> = json::elements(later.value.raw()).map(facts::id).collect();
    let others =
        json::elements(earlier.value.raw()).filter(|fact| !known.contains(&facts::id(fact)));
    let all: Vec<_> = json::elements(later.value.raw()).chain(others).collect();
    Ok(Document { value: Json::from_raw(&json::array(&all))?, ..later.clone() })
}
