//! Sources that are one document: ai-agents' snapshots and agent-teams' spawn configs.

use std::path::Path;

use logkeel_core::model::{AgentSnapshot, SpawnConfig};
use logkeel_core::{Error, InfoChange, Json, Result};
use logkeel_reader::Outline;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::summary::{Origin, Summary, hex, modified, read_json, sha256, time};
use super::{Format, Source, name_above, stem};

#[derive(Deserialize)]
struct Envelope<'a> {
    version: u64,
    session_id: String,
    #[serde(borrow)]
    snapshot: &'a RawValue,
}

pub(super) fn summarise(source: &Source) -> Result<Summary> {
    let (path, mut json) = (&source.path, read_json(&source.path)?);
    let (mut origin, is_snapshot) = (Origin::default(), source.format == Format::AiAgents);
    if is_snapshot {
        (origin.id, json) = open_snapshot(path, json)?;
    }
    let value: Value = json.parse_lossy()?;
    let required = |name| {
        value[name].as_str().ok_or_else(|| Error::invalid_argument(format!("it has no \"{name}\"")))
    };

    let (document, info, stated) = if is_snapshot {
        origin.title = title_of(&json);
        (
            AgentSnapshot::DOCUMENT,
            InfoChange::new().agent(required("agent_id")?),
            &value["timestamp"],
        )
    } else {
        required("backendType")?;
        origin.id = required("name")?.into();
        origin.title = Some(origin.id.clone());
        let team = (name_above(path, 1) == "sessions").then(|| name_above(path, 2));
        origin.scope = team.clone().unwrap_or_default();
        (SpawnConfig::DOCUMENT, InfoChange::new().team(team.as_deref()), &value["createdAt"])
    };
    origin.sha256 = sha256(json.raw());
    let created = time(stated).map_or_else(|| modified(path), Ok)?;
    Ok(Summary {
        origin,
        info,
        created,
        last_active: created,
        document: Some((document, json)),
        lines: Some(Vec::new()),
        ..Summary::default()
    })
}

pub(super) fn title_of(snapshot: &Json) -> Option<String> {
    let mut outline = Outline::new(Some(Format::AiAgents));
    outline.push(snapshot.raw());
    outline.finish().title().map(String::from)
}

/// The session's ID and the bare snapshot.
fn open_snapshot(path: &Path, json: Json) -> Result<(String, Json)> {
    if let Some(id) = id_in_name(path) {
        return Ok((id, json));
    }
    let envelope: Envelope<'_> = json.parse()?;
    if envelope.version != 1 {
        return Err(Error::newer_format(format!("the snapshot (version {})", envelope.version)));
    }
    Ok((envelope.session_id, Json::from_raw(envelope.snapshot.get())?))
}

/// The ID in one of the two older file names, which hold a bare snapshot.
fn id_in_name(path: &Path) -> Option<String> {
    if path.extension()?.eq_ignore_ascii_case("json") {
        return Some(stem(path));
    }
    let digits = stem(path).strip_prefix("v1-")?.to_owned();
    let bytes =
        (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}

/// Whether ai-agents would load another file for this one's session.
pub(super) fn is_superseded(path: &Path) -> bool {
    id_in_name(path).is_some_and(|id| {
        let preferred =
            [format!("v2-{}.snapshot", sha256(&id)), format!("v1-{}.snapshot", hex(id.as_bytes()))];
        preferred
            .iter()
            .map(|name| path.with_file_name(name))
            .take_while(|other| other != path)
            .any(|other| other.is_file())
    })
}
