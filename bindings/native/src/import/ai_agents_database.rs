//! The SQLite database of ai-agents: snapshots with their metadata, and each actor's facts and relationship.

use std::path::Path;
use std::time::Duration;

use logkeel_core::model::AgentSnapshot;
use logkeel_core::{Error, InfoChange, Json, Result, Store, wire};
use logkeel_reader::parse_time;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Row};
use serde::Deserialize;

use super::configs::title_of;
use super::summary::{Origin, Summary, sha256};

/// Each actor's facts as ai-agents would give them. It has its own names for two categories.
const FACTS: &str = "
    SELECT agent_id, actor_id, json_group_array(json_patch('{}', json_object(
        'id', id, 'actor_id', actor_id,
        'category', CASE category WHEN 'preference' THEN 'user_preference' WHEN 'context' THEN 'user_context' ELSE category END,
        'content', content, 'confidence', round(confidence, 7), 'salience', round(salience, 7),
        'extracted_at', extracted_at, 'last_accessed', last_accessed,
        'source_message_id', source_message_id, 'source_language', source_language)))
    FROM actor_facts GROUP BY agent_id, actor_id";
/// Each relationship as ai-agents would give it. It keeps two members inside the metadata.
const RELATIONSHIPS: &str = "
    SELECT agent_id, actor_id, json_object(
        'actor_id', actor_id, 'actor_name', actor_name,
        'model', json(coalesce(metadata_json -> '__relationship_model', '\"one_sided\"')),
        'dimensions', json(dimensions_json),
        'perceived_actor_to_agent', json(coalesce(metadata_json -> '__perceived_actor_to_agent', '{}')),
        'notable_events', json(notable_events_json), 'interaction_count', interaction_count,
        'first_interaction', first_interaction, 'last_interaction', last_interaction,
        'metadata', json_remove(metadata_json, '$.__relationship_model', '$.__perceived_actor_to_agent'))
    FROM actor_relationships";
const SESSIONS: &str =
    "SELECT session_id, agent_id, created_at, updated_at, data, metadata FROM sessions";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    actor_id: Option<String>,
    actors: Vec<String>,
    tags: Vec<String>,
    ttl_seconds: Option<u64>,
}

struct Database(Connection);

pub(super) fn is_at(path: &Path) -> Result<bool> {
    Database::open(path)?.has_column("sessions", "current_state")
}

/// Gives `take` each session, and stores the actors. It gives a note of how many those had.
pub(super) fn import(
    path: &Path,
    store: &Store,
    mut take: impl FnMut(Result<Summary>, u64),
) -> Result<Vec<String>> {
    let database = Database::open(path)?;
    database.each_row(SESSIONS, |row| {
        take(summarise(row), 0);
        Ok(())
    })?;
    Ok(match database.import_actors(store)? {
        (0, 0) => Vec::new(),
        (facts, relationships) => {
            vec![format!("facts taken in: {facts}; relationships: {relationships}")]
        }
    })
}

fn failure(error: rusqlite::Error) -> Error {
    Error::io(format!("can't read the database: {error}")).with_source(error)
}

impl Database {
    fn open(path: &Path) -> Result<Self> {
        let mut wal = path.as_os_str().to_owned();
        wal.push("-wal");
        // With no WAL beside it, nothing has it open. Opening it in the usual way would leave two files there.
        let mode = if Path::new(&wal).exists() { "mode=ro" } else { "immutable=1" };
        let uri = format!(
            "file:{}?{mode}",
            percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri, flags).map_err(failure)?;
        // All tables are read as of one moment.
        connection.execute_batch("BEGIN").map_err(failure)?;
        Ok(Self(connection))
    }

    fn has_column(&self, table: &str, column: &str) -> Result<bool> {
        let query = self.0.prepare("SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2");
        query.and_then(|mut query| query.exists([table, column])).map_err(failure)
    }

    fn each_row(&self, sql: &str, mut visit: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        let mut statement = self.0.prepare(sql).map_err(failure)?;
        let mut rows = statement.query([]).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            visit(row)?;
        }
        Ok(())
    }

    /// Merges every actor's facts into `store` and sets their relationships, and tells how many of each it took.
    fn import_actors(&self, store: &Store) -> Result<(u64, u64)> {
        let (mut facts, mut relationships) = (0, 0);
        let actor_and_value = |row: &Row<'_>| -> Result<_> {
            let (agent, actor, text): (String, String, String) = row.try_into().map_err(failure)?;
            Ok((store.agent(&agent).actor(&actor), Json::from_raw(&text)?))
        };
        // Early versions have neither table.
        if self.has_column("actor_facts", "id")? {
            self.each_row(FACTS, |row| {
                let (actor, all) = actor_and_value(row)?;
                let all: Vec<_> =
                    wire::elements(all.raw()).map(Json::from_raw).collect::<Result<_>>()?;
                facts += all.len() as u64;
                actor.merge_facts(all).wait()
            })?;
        }
        if self.has_column("actor_relationships", "actor_id")? {
            self.each_row(RELATIONSHIPS, |row| {
                let (actor, relationship) = actor_and_value(row)?;
                relationships += 1;
                actor.set_relationship(&relationship).wait()
            })?;
        }
        Ok((facts, relationships))
    }
}

fn summarise(row: &Row<'_>) -> Result<Summary> {
    let (id, agent, created, updated, data, metadata): (
        String,
        String,
        String,
        String,
        String,
        Option<String>,
    ) = row.try_into().map_err(failure)?;
    let named = |error: Error| Error::invalid_argument(format!("its session {id:?}: {error}"));
    let time = |text: &str| {
        parse_time(text)
            .ok_or_else(|| named(Error::invalid_argument(format!("{text:?} is no time"))))
    };
    let (snapshot, mut warnings) = (Json::from_raw(&data).map_err(named)?, Vec::new());
    // ai-agents, too, goes on without metadata that it can't read.
    let parsed = metadata
        .as_deref()
        .map(|text| Json::from_raw(text).and_then(|json| Ok((json.parse_lossy()?, json))));
    let parsed = parsed.and_then(|one| {
        one.map_err(|error| warnings.push(format!("left out the metadata of {id:?}: {error}"))).ok()
    });
    let (fields, json): (Option<Metadata>, _) = parsed.unzip();
    let Metadata { actor_id, actors, tags, ttl_seconds } = fields.unwrap_or_default();
    let custom = json.as_ref().and_then(|json| wire::get(json.raw(), "custom"));
    let info = InfoChange::from_json(&Json::from_raw(&wire::with("{}", "custom", custom))?);
    Ok(Summary {
        info: info
            .agent(&*agent)
            .actor(actor_id.as_deref())
            .actors(actors)
            .tags(tags)
            .ttl(ttl_seconds.map(Duration::from_secs)),
        created: time(&created)?,
        last_active: time(&updated)?,
        origin: Origin {
            sha256: sha256(snapshot.raw()),
            title: title_of(&snapshot),
            metadata_sha256: metadata.as_deref().map(sha256),
            id,
            ..Origin::default()
        },
        document: Some((AgentSnapshot::DOCUMENT, snapshot)),
        warnings,
        lines: Some(Vec::new()),
        ..Summary::default()
    })
}
