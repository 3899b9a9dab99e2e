//! Storing the values of a session that have objects of their own.

use super::parcel::Contents;
use super::replica::SessionContent;
use super::session_values::{to_attachment, to_document};
use super::value::Value;
use crate::store::history::Tree;
use crate::store::schema::secrets::{self, SPAWN_DOCUMENT};
use crate::store::schema::sync_state::{ValueKey, ValueKind};
use crate::store::schema::{AttachmentMeta, Document};
use crate::store::txn::Txn;
use crate::{Result, Timestamp};

/// Stores or removes documents and attachments.
pub(super) async fn write_objects(
    content: &mut SessionContent,
    changes: &[&(ValueKey, Option<Value>)],
    contents: &Contents,
    (version, stamp): (u64, Timestamp),
    txn: &mut Txn,
) -> Result<()> {
    let session = content.session.clone();
    let after = content.tree.as_ref().map_or(content.view.end.cursor(), Tree::live_tip).seq;
    let (keys, objects) = (session.keys(), content.objects().await?);
    let local = |document: Document| Document { version, after, stamp, ..document }.encode();
    let spawn_key = keys.document(SPAWN_DOCUMENT);
    let (mut new_spawn, mut new_env) = (None, None);
    for (key, value) in changes {
        match (key.kind, value) {
            (ValueKind::Env, _) => new_env = Some(value.as_ref().map(|env| &*env.json)),
            (ValueKind::Document, _) if *key == key.kind.key(SPAWN_DOCUMENT) => {
                new_spawn = Some(value.as_ref().map(to_document).transpose()?);
            }
            (ValueKind::Document, Some(value)) => {
                txn.put(&keys.document(&value.name), local(to_document(value)?)?);
            }
            (_, Some(value)) => {
                let meta = AttachmentMeta { after, ..to_attachment(value)? };
                let (bytes_key, meta_key) = keys.attachment(&meta.hash);
                contents.attachment(&meta)?.publish(&bytes_key, txn);
                txn.put(&meta_key, meta.to_document().encode()?);
            }
            (_, None) => {
                for object in objects.iter().filter(|object| object.value == *key) {
                    let hash = object
                        .key
                        .inside(&keys.attachments())
                        .map(|name| name.trim_end_matches(".json"));
                    for key in hash.map(|hash| keys.attachment(hash).0).iter().chain([&object.key])
                    {
                        txn.remove(key);
                    }
                }
            }
        }
    }
    if new_spawn.is_some() || new_env.is_some() {
        let stored = txn.store.read_document(&spawn_key).await?.map(|(_, document)| document);
        let env = new_env.unwrap_or(stored.as_ref().and_then(secrets::env));
        match new_spawn.unwrap_or(stored.clone()) {
            Some(spawn) if spawn.value.raw().starts_with('{') => {
                txn.put(&spawn_key, local(secrets::with_env(spawn, env))?)
            }
            Some(spawn) => txn.put(&spawn_key, local(spawn)?),
            None => txn.remove(&spawn_key),
        };
    }
    Ok(())
}
