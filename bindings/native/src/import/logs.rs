//! The first reading of a log, and of the files beside it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use logkeel_core::model::RunMetrics;
use logkeel_core::{Json, Result, Timestamp, ToJson};
use serde_json::Value;

use super::dialects::{Observer, text};
use super::summary::{Fingerprint, Summary, modified, read_json, time, title_from};
use super::{Format, Source, detect, lines, name_above, reading, stem};

/// The file that names a source. Telos can leave metrics with no log, and may add the log later.
pub(super) fn main_path(source: &Source) -> PathBuf {
    let log = detect::log_beside(&source.path).filter(|_| source.format == Format::Telos);
    log.unwrap_or_else(|| source.path.clone())
}

/// The file that holds a log's lines, if there is one.
pub(super) fn log_path(source: &Source) -> Option<&Path> {
    (main_path(source) == source.path).then_some(&source.path)
}

pub(super) fn summarise(source: &Source, mut progress: impl FnMut(u64)) -> Result<Summary> {
    let (mut summary, mut observer, mut fingerprint) =
        (Summary::default(), Observer::default(), Fingerprint::default());
    let (mut times, mut misnumbered): (Option<(Timestamp, Timestamp)>, _) = (None, None);
    let mut visit = |lines: Vec<lines::Line>, position| {
        for line in lines {
            summary.origin.lines += 1;
            fingerprint.add(line.event.raw());
            let (stated, _) = observer.observe(source.format, &line.event);
            if let Some(time) = line.ts.or(stated) {
                times = Some(
                    times.map_or((time, time), |(first, last)| (first.min(time), last.max(time))),
                );
            }
            let number = summary.origin.lines;
            misnumbered =
                misnumbered.or(line.seq.filter(|&seq| seq != number).map(|seq| (number, seq)));
        }
        progress(position);
        Ok(true)
    };
    let read = log_path(source).map(|path| lines::read(path, source, &mut visit));
    let lines::LeftOut { torn, skipped } = read.transpose()?.unwrap_or_default();

    summary.warnings.extend(skipped.notes());
    if let Some((number, seq)) = misnumbered {
        summary
            .warnings
            .push(format!("record {number} had seq {seq}, so the records were renumbered"));
    }
    if summary.origin.lines == 0 && source.format == Format::JsonLines {
        summary.warnings.push("it has no lines".into());
    }
    if torn > 0 {
        summary.warnings.push(format!("left out a torn tail of {torn} bytes"));
    }
    let modified = modified(&source.path)?;
    (summary.created, summary.last_active) = times.unwrap_or((modified, modified));
    summary.first_time = summary.created;
    summary.origin.sha256 = fingerprint.hex();
    summary.origin.title =
        observer.title().or_else(|| observer.first_prompt.as_deref().and_then(title_from));
    if let Some(cwd) = &observer.cwd {
        summary.info = summary.info.custom("cwd", cwd);
    }
    add_surroundings(source, observer, &mut summary)?;
    Ok(summary)
}

/// Adds what the file's name and its neighbours say.
fn add_surroundings(source: &Source, observer: Observer, summary: &mut Summary) -> Result<()> {
    let path = &*main_path(source);
    let (name, stated_id) = (stem(path), observer.id.clone());
    let mut metrics = Some(observer.into_metrics().to_json()?);
    let origin = &mut summary.origin;
    origin.id.clone_from(&name);
    match source.format {
        Format::Telos => {
            metrics = read_sidecar(&detect::metrics_beside(path), &mut summary.warnings);
            let nanos =
                name.strip_prefix("session-").and_then(|rest| rest.split('-').next()?.parse().ok());
            let started =
                nanos.filter(|&nanos: &u64| nanos > 10_u64.pow(18)).map(Duration::from_nanos);
            summary.created = started.map_or(summary.created, Timestamp::from_duration);
        }
        Format::Vtcode => {
            let manifest =
                read_sidecar(&path.with_file_name("manifest.json"), &mut summary.warnings);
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
        // A subagent's lines carry its parent's ID.
        Format::ClaudeCode if name.starts_with("agent-") => {
            origin.scope = stated_id.unwrap_or_default();
        }
        Format::Codex => {
            // A thread that was reverted goes on in another file.
            origin.id = stated_id.unwrap_or_else(|| name.clone());
            origin.scope = name;
            origin.title = codex_title(path, &origin.id)?.or(origin.title.take());
        }
        Format::Pi => origin.id = stated_id.unwrap_or(name),
        Format::Logkeel | Format::JsonLines => {
            metrics = None;
            if source.format == Format::Logkeel && name == "events" {
                origin.id = name_above(path, 1);
            }
        }
        _ => {}
    }
    summary.document = metrics.map(|metrics| (RunMetrics::DOCUMENT, metrics));
    Ok(())
}

/// `None` if the file is absent, empty or damaged. Its log is worth having without it.
fn read_sidecar(path: &Path, warnings: &mut Vec<String>) -> Option<Json> {
    path.metadata().ok().filter(|metadata| metadata.len() > 0)?;
    read_json(path)
        .map_err(|error| warnings.push(format!("left out {}: {error}", name_above(path, 0))))
        .ok()
}

/// Codex keeps titles in an index beside its folders of rollouts. The last line for an ID wins.
fn codex_title(rollout: &Path, id: &str) -> Result<Option<String>> {
    let mut indexes =
        rollout.ancestors().skip(1).take(5).map(|folder| folder.join("session_index.jsonl"));
    let Some(index) = indexes.find(|index| index.is_file()) else { return Ok(None) };
    let lines = String::from_utf8_lossy(&reading(&index, std::fs::read(&index))?).into_owned();
    let entries = lines.lines().rev().filter(|line| line.contains(id));
    let mut entries =
        entries.filter_map(|line| Json::from_raw(line).ok()?.parse_lossy::<Value>().ok());
    Ok(entries.find(|entry| entry["id"] == id).and_then(|entry| text(&entry["thread_name"])))
}
