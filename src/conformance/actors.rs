//! Facts, relationships and erasure.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use serde_json::{Value, json};

use super::rig::{Rig, blob, fails, ids, join_all};
use crate::op::Facts;
use crate::{DocumentChange, InfoChange, Json, Session, Store};

async fn fact_ids(facts: Facts) -> Vec<String> {
    let id = |fact: &Json| fact.parse::<Value>().unwrap()["id"].as_str().unwrap().into();
    facts.await.unwrap().iter().map(id).collect()
}

pub(super) async fn facts_merge_by_id(rig: &Rig) {
    let ana = rig.open().await.agent("baker").actor("Ana/1");
    let first = [
        json!({ "id": "a", "content": "old", "extracted_at": "then", "gone": 1 }),
        json!({ "id": "b" }),
    ];
    ana.merge_facts(&first).await.unwrap();
    let newer = r#"{"id":"a","extracted_at":"now","actor_id":"someone","more":1.0}"#;
    ana.merge_facts([Json::from_raw(newer).unwrap()]).await.unwrap();
    for bad in [json!("a"), json!({ "id": 1 }), json!({ "id": "d", "salience": "high" })] {
        fails(ana.merge_facts([json!({ "id": "c" }), bad]).await, "InvalidArgument");
    }
    fails(
        ana.merge_facts([Json::from_raw(r#"{"id":"\ud83d"}"#).unwrap()]).await,
        "InvalidArgument",
    );
    let facts = ana.facts().await.unwrap();
    let expected = [
        r#"{"id":"a","extracted_at":"then","actor_id":"Ana/1","more":1.0}"#,
        r#"{"id":"b","actor_id":"Ana/1"}"#,
    ];
    assert!(facts.iter().map(Json::raw).eq(expected), "{facts:?}");

    assert_eq!((ana.delete_fact("a").await, ana.delete_fact("a").await), (Ok(true), Ok(false)));
    let stores = [rig.open().await, rig.open().await, rig.open().await];
    let merges = stores.iter().enumerate().map(|(n, store)| {
        store
            .agent("baker")
            .actor("Ana/1")
            .merge_facts([json!({ "id": format!("{n}") })])
            .into_future()
    });
    assert!(join_all(merges).await.iter().all(Result::is_ok));
    assert_eq!(fact_ids(ana.facts()).await, ["0", "1", "2", "b"]);
}

pub(super) async fn facts_come_by_priority_across_actors(rig: &Rig) {
    let store = rig.open().await;
    let agent = store.agent("baker");
    assert!(agent.facts().await.unwrap().is_empty());
    for (owner, id, category, confidence, salience) in [
        (agent.actor("ana"), "low", "decision", 0.9_f32, 0.1_f32),
        (agent.actor("ana"), "high", "user_context", 0.7, 1.0),
        (agent.actor("bo"), "middle", "decision", 0.5, 0.7),
        (store.agent("other").actor("ana"), "elsewhere", "decision", 1.0, 1.0),
    ] {
        let fact = format!(
            r#"{{"id":"{id}","category":"{category}","confidence":{confidence},"salience":{salience}}}"#
        );
        owner.merge_facts([Json::from_raw(&fact).unwrap()]).await.unwrap();
    }
    for (facts, expected) in [
        (agent.facts(), &["high", "middle", "low"][..]),
        (agent.actor("ana").facts(), &["high", "low"]),
        (agent.facts().limit(2), &["high", "middle"]),
        (agent.facts().category("decision"), &["middle", "low"]),
        (agent.facts().min_confidence(0.7), &["high", "low"]),
        (agent.facts().min_salience(0.7).category("decision"), &["middle"]),
    ] {
        assert_eq!(fact_ids(facts).await, expected);
    }
}

pub(super) async fn relationships_come_back_unchanged(rig: &Rig) {
    let agent = rig.open().await.agent("");
    let value = Json::from_raw(r#"{"z":1.0,"unknown":{"\ud83d":[]}}"#).unwrap();
    for name in ["bo", "Ana", "ana", ""] {
        agent.actor(name).set_relationship("first").await.unwrap();
        agent.actor(name).set_relationship(&value).await.unwrap();
    }
    agent.actor("only-facts").merge_facts([json!({ "id": "a" })]).await.unwrap();
    let bo = agent.actor("bo");
    assert_eq!(bo.relationship().await, Ok(Some(value)));
    assert_eq!(agent.relationships().await.unwrap(), ["", "Ana", "ana", "bo"]);

    assert_eq!(
        (bo.delete_relationship().await, bo.delete_relationship().await),
        (Ok(true), Ok(false))
    );
    assert_eq!(bo.relationship().await, Ok(None));
    assert_eq!(agent.relationships().await.unwrap(), ["", "Ana", "ana"]);
}

async fn owned(rig: &Rig, id: &str, owner: InfoChange) -> Session {
    let session = rig.session(id).await;
    session.update().append(id).info(owner).document(DocumentChange::put("doc", id)).await.unwrap();
    session
}

fn of(agent: &str, actor: &str) -> InfoChange {
    InfoChange::new().agent(agent).actor(actor)
}

pub(super) async fn erasing_removes_all_of_one_actor_and_no_more(rig: &Rig) {
    let store = rig.open().await;
    let (ana, bo) = (store.agent("baker").actor("ana"), store.agent("baker").actor("bo"));
    for actor in [&ana, &bo] {
        actor.merge_facts([json!({ "id": "a" })]).await.unwrap();
        actor.set_relationship(&1).await.unwrap();
    }
    let hers = owned(rig, "Hers", of("baker", "ana")).await;
    owned(rig, "guest", of("baker", "bo").actors(["ana"])).await;
    owned(rig, "other-agent", of("cook", "ana")).await;
    rig.apply(blob("sessions/damaged/info.json", "")).await;

    let erased = ana.erase().await.unwrap();
    assert_eq!(
        (erased.sessions, erased.unreadable),
        (["Hers".into()].into(), ["damaged".into()].into())
    );
    assert_eq!((ana.facts().await, ana.relationship().await), (Ok(Vec::new()), Ok(None)));
    fails(hers.append(&1).await, "Deleted");
    assert_eq!(rig.names("sessions").await, ["damaged", "guest", "other-agent"]);
    assert_eq!(rig.names("agents/baker").await, ["bo"]);
    assert!(bo.facts().await.unwrap().len() == 1 && bo.relationship().await.unwrap().is_some());
    assert!(ana.erase().await.unwrap().sessions.is_empty());
}

pub(super) async fn erasing_notices_sessions_that_join_or_leave(rig: &Rig) {
    for (id, becomes, left) in [("joins", "ana", &[][..]), ("hers", "bo", &["hers"])] {
        owned(rig, "hers", of("baker", "ana")).await;
        let update = rig.session(id).await.update().info(of("baker", becomes));
        let store =
            rig.open_with_interloper(Box::pin(async move { drop(update.await.unwrap()) })).await;
        store.agent("baker").actor("ana").erase().await.unwrap();
        assert_eq!(ids(&store.list().await.unwrap()), left);
    }
}

pub(super) async fn an_actor_is_erased_under_every_agent_at_once(rig: &Rig) {
    let store = rig.open().await;
    let own = |store: &Store, id: &str, agent: Option<&str>, actor: &str| {
        store.session(id).unwrap().update().info(InfoChange::new().agent(agent).actor(actor))
    };
    own(&store, "a", Some("baker"), "Ana").await.unwrap();
    own(&store, "b", None, "Ana").await.unwrap();
    own(&store, "c", Some("baker"), "ana").await.unwrap();
    store.agent("Tailor").actor("Ana").set_relationship(&1).await.unwrap();
    store.agent("Tailor").actor("bo").set_relationship(&1).await.unwrap();
    let elsewhere = store.namespace("other").unwrap();
    own(&elsewhere, "a", None, "Ana").await.unwrap();

    let (late, later) =
        (own(&store, "d", Some("baker"), "Ana"), own(&store, "e", Some("new"), "Ana"));
    let joining = Box::pin(async { drop((late.await.unwrap(), later.await.unwrap())) });
    let erased = rig.open_with_interloper(joining).await.erase_actor("Ana").await.unwrap();
    assert_eq!(erased.sessions, ["a", "b", "d", "e"]);
    assert_eq!(ids(&store.list().await.unwrap()), ["c"]);
    assert_eq!(store.agent("Tailor").relationships().await.unwrap(), ["bo"]);
    assert_eq!(ids(&elsewhere.list().await.unwrap()), ["a"]);
}
