//! The backends that store nothing.

use logkeel_core::backend::{Discard, Refuse};
use logkeel_core::{Capability, DocumentChange, Error, InfoChange, Result, Store};
use serde_json::json;

/// Runs every operation, and pairs each result with the capability that it needs.
fn everything(store: &Store) -> Vec<(Capability, Result<()>)> {
    let (chat, agent) = (store.session("chat").unwrap(), store.agent("baker"));
    let (actor, large) = (agent.actor("ana"), "[0]\n".repeat(100_000));
    vec![
        (Capability::Events, chat.append(&1).wait().map(drop)),
        (Capability::Events, chat.append(&2).wait().map(drop)),
        (Capability::Events, chat.read().wait().map(drop)),
        (Capability::Events, chat.tail().wait().map(drop)),
        (Capability::Events, chat.replace([1]).wait().map(drop)),
        (
            Capability::Events,
            chat.import().push(large).wait().and_then(|import| import.finish().wait()).map(drop),
        ),
        (Capability::Events, chat.delete().wait().map(drop)),
        (Capability::Info, chat.update().info(InfoChange::new().title("t")).wait().map(drop)),
        (Capability::Info, chat.info().wait().map(drop)),
        (
            Capability::Documents,
            chat.update().document(DocumentChange::put("a", &1)).wait().map(drop),
        ),
        (Capability::Documents, chat.document("a").wait().map(drop)),
        (Capability::Events, chat.rewind(0).append(&1).key("k").wait().map(drop)),
        (Capability::Documents, chat.attachments().wait().map(drop)),
        (Capability::Following, store.list().follow().try_next().wait().map(drop)),
        (
            Capability::Drafts,
            chat.start_draft().wait().and_then(|draft| draft.write(&1).and(draft.flush().wait())),
        ),
        (
            Capability::Drafts,
            chat.start_draft().wait().and_then(|draft| draft.commit([1]).wait().map(drop)),
        ),
        (Capability::Listing, store.list().wait().map(drop)),
        (Capability::Expiry, store.remove_expired().wait().map(drop)),
        (Capability::Facts, actor.merge_facts([json!({ "id": "a" })]).wait()),
        (Capability::Facts, agent.facts().wait().map(drop)),
        (Capability::Relationships, actor.set_relationship(&1).wait()),
        (Capability::Relationships, agent.relationships().wait().map(drop)),
        (Capability::Erasure, actor.erase().wait().map(drop)),
    ]
}

#[test]
fn discard_succeeds_and_keeps_nothing() {
    let store = Store::open(Discard).wait().unwrap();
    for (capability, result) in everything(&store) {
        assert_eq!((store.supports(capability), result), (true, Ok(())));
    }
    let chat = store.session("chat").unwrap();
    chat.append(&1).wait().unwrap();
    assert!(!chat.read().wait().unwrap().exists);
}

#[test]
fn refuse_names_the_capability_that_it_lacks() {
    let store = Store::open(Refuse).wait().unwrap();
    assert!(!Capability::ALL.iter().any(|&capability| store.supports(capability)));
    for (needed, result) in everything(&store) {
        assert!(
            matches!(&result, Err(Error::Unsupported(details)) if details.capability() == Some(needed)),
            "{needed:?}: {result:?}"
        );
    }
}
