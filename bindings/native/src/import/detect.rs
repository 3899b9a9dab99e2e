//! Finding sources, and telling their formats apart by what is in them.

use std::fs;
use std::path::{Path, PathBuf};

use logkeel_core::{Error, Json, Result, jsonl};
use serde_json::Value;

use super::lines::Chunks;
use super::summary::read_json;
use super::{Format, Found, Source, configs, dialects, name_above, reading, stem};

/// Claude Code's logs may start with any number of lines that say little.
const SNIFFED_LINES: usize = 64;
const METRICS_SUFFIX: &str = ".metadata.json";

enum Verdict {
    Is(Format),
    /// JSON Lines in no layout that we know.
    Plain,
    Skip(&'static str),
    /// Nothing of ours, or something that is read along with another file.
    Ignore,
}

pub(super) fn scan(path: &Path) -> Result<Vec<Found>> {
    let path = reading(path, path.canonicalize())?;
    let mut found = Vec::new();
    if path.is_dir() {
        walk(&path, &mut found);
    } else {
        // A sidecar stands for its log.
        let path = log_beside(&path).filter(|log| log.is_file()).unwrap_or(path);
        let verdict = match identify(&path) {
            Ok(Verdict::Ignore) => sniff_lines(&path),
            verdict => verdict,
        };
        let plain = |verdict| {
            if matches!(verdict, Verdict::Plain) { Verdict::Is(Format::JsonLines) } else { verdict }
        };
        found.extend(conclude(path, verdict.map(plain)));
    }
    Ok(found)
}

fn walk(folder: &Path, found: &mut Vec<Found>) {
    let marker = fs::read_to_string(folder.join("format.json"));
    if marker.is_ok_and(|marker| marker.starts_with("{\"logkeel\"")) {
        return;
    }
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match reading(folder, entries) {
        Ok(paths) => paths,
        Err(error) => return found.push(Found::Failed(folder.into(), error)),
    };
    paths.sort();
    for path in paths {
        if path.is_file() {
            let verdict = identify(&path);
            found.extend(conclude(path, verdict));
        } else if path.is_dir() && path.is_symlink() {
            found.push(Found::Skipped(path, "it is a symlink to a folder; name it to import it"));
        } else if path.is_dir() {
            walk(&path, found);
        }
    }
}

fn conclude(path: PathBuf, verdict: Result<Verdict>) -> Option<Found> {
    Some(match verdict {
        Ok(Verdict::Is(format)) => {
            let bytes = path.metadata().map_or(0, |metadata| metadata.len());
            Found::Source(Source { path, format, bytes, skips_bad_lines: false })
        }
        Ok(Verdict::Plain) => Found::Skipped(
            path,
            "its layout is unknown; name the file itself to import it as plain JSON Lines",
        ),
        Ok(Verdict::Skip(reason)) => Found::Skipped(path, reason),
        Ok(Verdict::Ignore) => return None,
        Err(error) => Found::Failed(path, error),
    })
}

/// Where telos keeps the metrics of the log at `path`.
pub(super) fn metrics_beside(path: &Path) -> PathBuf {
    path.with_file_name(stem(path) + METRICS_SUFFIX)
}

/// The log that `path` would be the telos metrics or the vtcode manifest of.
pub(super) fn log_beside(path: &Path) -> Option<PathBuf> {
    match name_above(path, 0).as_str() {
        "manifest.json" => Some(path.with_file_name("events.jsonl")),
        name => Some(path.with_file_name(format!("{}.jsonl", name.strip_suffix(METRICS_SUFFIX)?))),
    }
}

fn identify(path: &Path) -> Result<Verdict> {
    let name = name_above(path, 0).to_ascii_lowercase();
    match name.rsplit('.').next().unwrap_or_default() {
        // Codex's titles are read along with each rollout.
        "jsonl" if name == "session_index.jsonl" => sniff_lines(path).map(|verdict| {
            if matches!(verdict, Verdict::Plain) { Verdict::Ignore } else { verdict }
        }),
        "zst" if !name.ends_with(".jsonl.zst") => Ok(Verdict::Ignore),
        "zst" if path.with_extension("").is_file() => {
            Ok(Verdict::Skip("the uncompressed file beside it is the one in use"))
        }
        "jsonl" | "zst" => sniff_lines(path),
        "snapshot" if name.starts_with("v1-") || name.starts_with("v2-") => Ok(snapshot(path)),
        "json" => sniff_document(path, &name),
        "db" | "sqlite" | "sqlite3"
            if Chunks::open(path)?.next()?.starts_with(b"SQLite format 3\0") =>
        {
            Ok(Verdict::Skip("a SQLite database is not imported, even that of ai-agents"))
        }
        _ => Ok(Verdict::Ignore),
    }
}

fn snapshot(path: &Path) -> Verdict {
    if configs::is_superseded(path) {
        Verdict::Skip("a newer snapshot of its session is beside it")
    } else {
        Verdict::Is(Format::AiAgents)
    }
}

fn sniff_document(path: &Path, name: &str) -> Result<Verdict> {
    if name_above(path, 1) == "sessions" && name_above(path, 3) == "teams" {
        return Ok(Verdict::Is(Format::AgentTeams));
    }
    let start = String::from_utf8_lossy(&Chunks::open(path)?.next()?).into_owned();
    // The start may be cut short or damaged, and is then judged by its words alone.
    let parsed = Json::from_raw(&start).and_then(|json| json.parse_lossy::<Value>()).ok();
    let log = log_beside(path).filter(|_| name.ends_with(METRICS_SUFFIX));
    let is_sidecar = parsed.as_ref().is_none_or(|value| value.get("agent_id").is_none());
    if is_sidecar && log.as_ref().is_some_and(|log| log.exists()) {
        // Its log is imported without it, but a damaged one is still a failure.
        return if start.is_empty() {
            Ok(Verdict::Ignore)
        } else {
            read_json(path).map(|_| Verdict::Ignore)
        };
    }
    let has = |member: &str| {
        parsed.as_ref().map_or_else(
            || start.contains(&format!("\"{member}\":")),
            |value| value.get(member).is_some(),
        )
    };
    Ok(if has("backendType") && has("name") {
        Verdict::Is(Format::AgentTeams)
    } else if has("agent_id") && has("timestamp") && (has("memory") || parsed.is_none()) {
        snapshot(path)
    } else if has("next_turn_id") && log.is_some_and(|log| !log.exists()) {
        Verdict::Is(Format::Telos)
    } else if parsed.is_none() && is_among_snapshots(path) && read_json(path).is_err() {
        // ai-agents overwrites in place, so a crash can leave any start of a snapshot.
        snapshot(path)
    } else {
        Verdict::Ignore
    })
}

fn is_among_snapshots(path: &Path) -> bool {
    let mut siblings =
        path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    siblings.any(|entry| entry.path().extension().is_some_and(|extension| extension == "snapshot"))
}

fn sniff_lines(path: &Path) -> Result<Verdict> {
    let (mut chunks, mut decoder, mut lines) =
        (Chunks::open(path)?, jsonl::Decoder::new(None), Vec::new());
    let (mut cleaner, mut has_fault) = (jsonl::Cleaner::new(), false);
    while lines.len() < SNIFFED_LINES {
        let mut text = Vec::new();
        let read = chunks.next_lines(&mut cleaner, &mut text);
        lines.extend(decoder.push(&text)?.lines);
        has_fault = matches!(read, Err(Error::InvalidEvent { .. } | Error::LimitExceeded { .. }));
        if has_fault || read? {
            lines.extend(decoder.finish()?.lines);
            break;
        }
    }
    lines.truncate(SNIFFED_LINES);
    let is_empty = lines.is_empty() && !has_fault;

    let name = name_above(path, 0);
    let format = match lines
        .iter()
        .flatten()
        .enumerate()
        .find_map(|(index, entry)| dialects::recognise(entry, index))
    {
        Some(format) => format,
        None if metrics_beside(path).is_file() => Format::Telos,
        None if name == "events.jsonl" && path.with_file_name("manifest.json").is_file() => {
            Format::Vtcode
        }
        None if name.starts_with("rollout-") => Format::Codex,
        None if is_empty && name == "transcript.jsonl" => Format::AiApp,
        None if is_empty && name_above(path, 1) == "sessions" => Format::Telos,
        None if is_empty && !cleaner.has_content() && name != "session_index.jsonl" => {
            return Ok(Verdict::Skip("it is empty"));
        }
        // It may have been anything, so importing it is what names its fault.
        None if lines.iter().all(Result::is_err) && (has_fault || !lines.is_empty()) => {
            Format::JsonLines
        }
        None => return Ok(Verdict::Plain),
    };
    Ok(Verdict::Is(format))
}
