//! The SQLite database of ai-agents, with the columns of its version 1.1.2.

use logkeel::ImportOutcome::{Created, Replaced, Unchanged};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::rig::Rig;

const DATABASE: &str = r#"
    PRAGMA journal_mode = WAL;
    CREATE TABLE sessions (session_id, agent_id, created_at, updated_at, message_count, current_state, data, metadata);
    INSERT INTO sessions VALUES
        ('order', 'baker', '2026-01-01T00:00:00+00:00', '2026-01-02T00:00:00+00:00', 1, NULL,
         '{"agent_id":"baker","memory":{"messages":[{"role":"user","content":"Two loaves"}]}}',
         '{"actor_id":"ana","tags":["shop"],"ttl_seconds":4000000000,"custom":{"till":3}}'),
        ('a/b', 'baker', '2026-01-01T00:00:00+00:00', '2026-01-01T00:00:00+00:00', 0, NULL,
         '{"agent_id":"baker","memory":{"messages":[]}}', NULL);
    CREATE TABLE actor_facts (id, agent_id, actor_id, category, content, confidence, salience, extracted_at,
        last_accessed, source_message_id, source_language);
    INSERT INTO actor_facts VALUES
        ('f1', 'baker', 'ana', 'preference', 'Likes rye', 0.8999999761581421, 1.0, '2026-01-01T00:00:00+00:00', NULL, NULL, 'en');
    CREATE TABLE actor_relationships (agent_id, actor_id, actor_name, dimensions_json, notable_events_json,
        interaction_count, first_interaction, last_interaction, metadata_json);
    INSERT INTO actor_relationships VALUES
        ('baker', 'ana', 'Ana', '{"trust":0.5}', '[]', 4, '2026-01-01T00:00:00+00:00', '2026-01-02T00:00:00+00:00',
         '{"__relationship_model":"two_sided","regular":true}');"#;

#[test]
fn sessions_facts_and_relationships_come_over_while_the_database_is_in_use() {
    let rig = Rig::new();
    let database = Connection::open(rig.path("agents 100%.db")).unwrap();
    database.execute_batch(DATABASE).unwrap();
    let import = || {
        let first = rig.import().remove(0);
        [first.outcome, first.others[0].outcome]
    };
    assert_eq!((import(), import()), ([Created; 2], [Unchanged; 2]));

    let info = rig.info("order");
    assert_eq!(
        (info.title.as_deref(), info.agent.as_deref(), info.actor.as_deref()),
        (Some("Two loaves"), Some("baker"), Some("ana"))
    );
    assert_eq!((info.tags, info.custom.raw()), (vec!["shop".to_owned()], r#"{"till":3}"#));
    assert_eq!(info.ttl.map(|ttl| ttl.as_secs()), Some(4_000_000_000));
    assert_eq!(rig.document("order", "snapshot")["memory"]["messages"][0]["content"], "Two loaves");

    let ana = rig.store.agent("baker").actor("ana");
    let facts: Vec<Value> =
        ana.facts().wait().unwrap().iter().map(|fact| fact.parse().unwrap()).collect();
    let fact = json!({
        "id": "f1", "actor_id": "ana", "category": "user_preference", "content": "Likes rye", "confidence": 0.9,
        "salience": 1.0, "extracted_at": "2026-01-01T00:00:00+00:00", "source_language": "en",
    });
    assert_eq!(facts, [fact]);
    let relationship: Value = ana.relationship().wait().unwrap().unwrap().parse().unwrap();
    assert_eq!(
        ["model", "dimensions", "metadata"].map(|name| relationship[name].clone()),
        [json!("two_sided"), json!({ "trust": 0.5 }), json!({ "regular": true })]
    );

    let change = "UPDATE sessions SET data = replace(data, 'Two', 'Six'), updated_at = '2026-02-01T00:00:00Z'
        WHERE session_id = 'order'";
    database.execute_batch(change).unwrap();
    let found = logkeel::import::scan(rig.path("agents 100%.db")).wait().unwrap().remove(0);
    let logkeel::import::Found::Source(source) = found else { panic!("{found:?}") };
    assert_eq!(source.import(&rig.store).replace().wait().unwrap().outcome, Replaced);
    assert_eq!(rig.info("order").title.as_deref(), Some("Six loaves"));
}

#[test]
fn a_closed_database_is_left_as_it_was() {
    let rig = Rig::new();
    Connection::open(rig.path("agents.db")).unwrap().execute_batch(DATABASE).unwrap();
    assert_eq!(rig.import().len(), 1);
    assert!(!rig.path("agents.db-wal").exists() && !rig.path("agents.db-shm").exists());
}
