//! Storing an actor of an archive.

use alloc::{boxed::Box, format, vec::Vec};

use super::lines::altered;
use crate::backend::{Capability, Key};
use crate::id::storage_name;
use crate::store::actor::facts;
use crate::store::schema::{ActorKeys, Document, layout};
use crate::store::txn::{Attempt, Store, Txn};
use crate::{Json, Result, json};

#[derive(Debug)]
pub(crate) struct IncomingActor {
    keys: ActorKeys,
    /// In the order of [`ActorKeys::documents`].
    documents: [Option<Document>; 2],
}

impl IncomingActor {
    pub(crate) fn new(folder: &str) -> Result<Self> {
        let key = Key::new(&format!("{}/{folder}", layout::agents()));
        let key = key.filter(|_| folder.split('/').count() == 2).ok_or_else(altered)?;
        Ok(Self { keys: ActorKeys::in_folder(key), documents: [None, None] })
    }

    pub(crate) fn add_document(&mut self, name: &str, document: Document) -> Result<()> {
        let is_its_own =
            self.keys.folder.as_str().rsplit('/').next() == Some(&storage_name(&document.name));
        let index = self.keys.documents().iter().position(|&(known, _)| known == name);
        self.documents[index.filter(|_| is_its_own).ok_or_else(altered)?] = Some(document);
        Ok(())
    }

    pub(crate) async fn store(&self, store: &Store, replaces: bool) -> Result<()> {
        store.require(Capability::Facts)?;
        store.require(Capability::Relationships)?;
        let (mut txn, state) = (store.txn(), (self, replaces));
        txn.run(state, |(this, replaces), txn| Box::pin(this.try_store(*replaces, txn))).await
    }

    async fn try_store(&self, replaces: bool, txn: &mut Txn) -> Attempt<()> {
        for ((_, key), incoming) in self.keys.documents().into_iter().zip(&self.documents) {
            let Some(mut document) = incoming.clone() else {
                if replaces {
                    txn.remove(key);
                }
                continue;
            };
            if !replaces {
                let (version, stored) = txn.store.read_document(key).await?.unzip();
                txn.check(key, version);
                if let Some(stored) = &stored {
                    document = combine(stored, &document, *key == self.keys.facts)?;
                }
                if stored.as_ref() == Some(&document) {
                    continue;
                }
            }
            txn.put(key, document.encode()?);
        }
        if !txn.pending.writes.is_empty() {
            txn.mark_format().await?;
            txn.commit().await?;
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
