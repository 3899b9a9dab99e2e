//! What a log's name and the files beside it say.

use std::path::{Path, PathBuf};
use std::time::Duration;

use logkeel_core::model::RunMetrics;
use logkeel_core::{Json, Result, Timestamp};
use serde_json::Value;

use super::summary::{Summary, read_json, time};
use super::{Format, name_above, reading, stem};

pub(super) const METRICS_SUFFIX: &str = ".metadata.json";
pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const CODEX_INDEX: &str = "session_index.jsonl";

/// Where telos keeps the metrics of the log at `path`.
pub(super) fn metrics_beside(path: &Path) -> PathBuf {
    path.with_file_name(stem(path) + METRICS_SUFFIX)
}

/// The log that `path` would be the telos metrics or the vtcode manifest of.
pub(super) fn log_beside(path: &Path) -> Option<PathBuf> {
    match name_above(path, 0).as_str() {
        MANIFEST => Some(path.with_file_name("events.jsonl")),
        name => Some(path.with_file_name(format!("{}.jsonl", name.strip_suffix(METRICS_SUFFIX)?))),
    }
}

/// Adds the session's ID, which is usually the one that its lines state, and whatever else they don't.
pub(super) fn add(
    path: &Path,
    format: Format,
    stated_id: Option<String>,
    summary: &mut Summary,
) -> Result<()> {
    let (name, origin) = (stem(path), &mut summary.origin);
    origin.id = stated_id.clone().unwrap_or_else(|| name.clone());
    // Gemini keeps a subagent's log in a folder that is named after its parent.
    origin.parent =
        origin.parent.take().map(|id| if id.is_empty() { name_above(path, 1) } else { id });
    match format {
        Format::Telos => {
            let metrics = read_sidecar(&metrics_beside(path), &mut summary.warnings);
            summary.document = metrics.map(|metrics| (RunMetrics::DOCUMENT, metrics));
            let nanos =
                name.strip_prefix("session-").and_then(|rest| rest.split('-').next()?.parse().ok());
            let started =
                nanos.filter(|&nanos: &u64| nanos > 10_u64.pow(18)).map(Duration::from_nanos);
            summary.created = started.map_or(summary.created, Timestamp::from_duration);
        }
        Format::Vtcode => {
            let manifest = read_sidecar(&path.with_file_name(MANIFEST), &mut summary.warnings);
            let manifest: Value =
                manifest.and_then(|json| json.parse_lossy().ok()).unwrap_or_default();
            origin.id =
                manifest["session_id"].as_str().map_or_else(|| name_above(path, 1), String::from);
            summary.created = time(&manifest["created_at"]).unwrap_or(summary.created);
            if let Some(updated) = time(&manifest["updated_at"]) {
                (summary.last_active, summary.first_time) =
                    (updated, summary.first_time.min(summary.created));
            }
        }
        Format::AiApp if name == "transcript" => origin.id = name_above(path, 1),
        // A subagent's lines carry its parent's ID, and those of a resumed session may carry an earlier one.
        Format::ClaudeCode => {
            origin.scope = stated_id.filter(|_| name.starts_with("agent-")).unwrap_or_default();
            origin.parent.take_if(|parent| *parent == name);
            origin.id = name;
        }
        Format::Codex => {
            // A thread that was reverted goes on in another file.
            origin.scope = name;
            origin.title = codex_title(path, &origin.id)?.or(origin.title.take());
        }
        Format::Logkeel | Format::JsonLines => {
            summary.document = None;
            origin.id = if format == Format::Logkeel && name == "events" {
                name_above(path, 1)
            } else {
                name
            };
        }
        _ => {}
    }
    Ok(())
}

/// `None` if the file is absent, empty or damaged. Its log is worth having without it.
fn read_sidecar(path: &Path, warnings: &mut Vec<String>) -> Option<Json> {
    path.metadata().ok().filter(|metadata| metadata.len() > 0)?;
    read_json(path)
        .map_err(|error| warnings.push(format!("left out {}: {error}", name_above(path, 0))))
        .ok()
}

/// Codex keeps titles in an index beside its folders of rollouts.
pub(super) fn codex_index(rollout: &Path) -> Option<PathBuf> {
    rollout
        .ancestors()
        .skip(1)
        .take(5)
        .map(|folder| folder.join(CODEX_INDEX))
        .find(|index| index.is_file())
}

/// The last line for an ID wins.
pub(super) fn codex_title(rollout: &Path, id: &str) -> Result<Option<String>> {
    let Some(index) = codex_index(rollout) else { return Ok(None) };
    let lines = String::from_utf8_lossy(&reading(&index, std::fs::read(&index))?).into_owned();
    let entries = lines.lines().rev().filter(|line| line.contains(id));
    let mut entries =
        entries.filter_map(|line| Json::from_raw(line).ok()?.parse_lossy::<Value>().ok());
    let entry = entries.find(|entry| entry["id"] == id);
    Ok(entry.and_then(|entry| {
        entry["thread_name"].as_str().filter(|name| !name.is_empty()).map(String::from)
    }))
}
