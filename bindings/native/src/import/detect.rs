//! Telling the formats of files apart by what is in them.

use std::path::{Path, PathBuf};

use logkeel_core::{Cursor, Error, Json, Result, jsonl, wire};
use logkeel_reader::{Chat, SNIFFED_LINES};
use serde_json::Value;

use super::chunks::Chunks;
use super::neighbours::{CODEX_INDEX, MANIFEST, METRICS_SUFFIX, log_beside, metrics_beside};
use super::summary::read_json;
use super::{Format, Found, Layout, Source, chats, configs, name_above};

const SQLITE_START: &[u8] = b"SQLite format 3\0";

/// Whether the user named a file, or only a folder above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Named,
    Found,
}

enum Verdict {
    Is(Format, Layout),
    /// JSON Lines in no layout that we know.
    Plain,
    Skip(&'static str),
    /// Nothing of ours, or something that is read along with another file.
    Ignore,
}

pub(super) fn examine(path: PathBuf, naming: Naming) -> Option<Found> {
    let verdict = match identify(&path) {
        Ok(Verdict::Ignore) if naming == Naming::Named => sniff_any(&path),
        verdict => verdict,
    };
    Some(match verdict {
        Ok(Verdict::Is(format, layout)) => Found::Source(Source::new(path, format, layout)),
        Ok(Verdict::Plain) if naming == Naming::Named => {
            Found::Source(Source::new(path, Format::JsonLines, Layout::Log))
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

/// Judges a file whose name says nothing.
fn sniff_any(path: &Path) -> Result<Verdict> {
    let start = Chunks::open(path)?.next()?;
    if start.starts_with(SQLITE_START) {
        sniff_database(path)
    } else if chats::is_zip(&start) {
        let no_download =
            Verdict::Skip("it is a zip file with no conversations.json of ChatGPT or Claude.ai");
        Ok(chats::format_of(path)?.map_or(no_download, |format| Verdict::Is(format, Layout::Chats)))
    } else {
        sniff_lines(path)
    }
}

#[cfg(feature = "sqlite")]
fn sniff_database(path: &Path) -> Result<Verdict> {
    Ok(if super::ai_agents_database::is_at(path)? {
        Verdict::Is(Format::AiAgents, Layout::Database)
    } else {
        Verdict::Skip("it is a SQLite database, but not that of ai-agents")
    })
}

#[cfg(not(feature = "sqlite"))]
#[expect(clippy::unnecessary_wraps, reason = "with the feature, it can fail")]
fn sniff_database(_: &Path) -> Result<Verdict> {
    Ok(Verdict::Skip(
        "it is a SQLite database; importing that of ai-agents needs a build with the feature sqlite",
    ))
}

fn identify(path: &Path) -> Result<Verdict> {
    let name = name_above(path, 0).to_ascii_lowercase();
    match name.rsplit('.').next().unwrap_or_default() {
        // Codex's titles are read along with each rollout.
        "jsonl" if name == CODEX_INDEX => sniff_lines(path).map(|verdict| {
            if matches!(verdict, Verdict::Plain) { Verdict::Ignore } else { verdict }
        }),
        "zst" if !name.ends_with(".jsonl.zst") => Ok(Verdict::Ignore),
        "zst" if path.with_extension("").is_file() => {
            Ok(Verdict::Skip("the uncompressed file beside it is the one in use"))
        }
        "jsonl" | "zst" => sniff_lines(path),
        "snapshot" if name.starts_with("v1-") || name.starts_with("v2-") => Ok(snapshot(path)),
        "json" => sniff_document(path, &name),
        "db" | "sqlite" | "sqlite3" if Chunks::open(path)?.next()?.starts_with(SQLITE_START) => {
            sniff_database(path)
        }
        // In a folder, a zip file that can't be read is most likely no download.
        "zip" => Ok(chats::format_of(path)
            .ok()
            .flatten()
            .map_or(Verdict::Ignore, |format| Verdict::Is(format, Layout::Chats))),
        _ => Ok(Verdict::Ignore),
    }
}

fn snapshot(path: &Path) -> Verdict {
    if configs::is_superseded(path) {
        Verdict::Skip("a newer snapshot of its session is beside it")
    } else {
        Verdict::Is(Format::AiAgents, Layout::Document)
    }
}

fn sniff_document(path: &Path, name: &str) -> Result<Verdict> {
    if name_above(path, 1) == "sessions" && name_above(path, 3) == "teams" {
        return Ok(Verdict::Is(Format::AgentTeams, Layout::Document));
    }
    let start = wire::start_of_file(&Chunks::open(path)?.next()?);
    if Chat::may_be_in(&start)
        && let Some(format) = chats::format_of(path)?
    {
        let is_resumed = format == Format::Gemini && path.with_extension("jsonl").is_file();
        return Ok(if is_resumed {
            Verdict::Skip("the chat goes on in the .jsonl file beside it")
        } else {
            Verdict::Is(format, Layout::Chats)
        });
    }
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
        Verdict::Is(Format::AgentTeams, Layout::Document)
    } else if has("agent_id") && has("timestamp") && (has("memory") || parsed.is_none()) {
        snapshot(path)
    } else if has("next_turn_id") && log.is_some_and(|log| !log.exists()) {
        Verdict::Is(Format::Telos, Layout::Log)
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
    let recognised = |lines: &[Result<jsonl::Entry, _>]| {
        lines
            .iter()
            .take(SNIFFED_LINES)
            .flatten()
            .enumerate()
            .find_map(|(index, entry)| recognise(entry, index))
    };
    while lines.len() < SNIFFED_LINES && recognised(&lines).is_none() {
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
    let format = match recognised(&lines) {
        Some(verdict) => return Ok(verdict),
        None if metrics_beside(path).is_file() => Format::Telos,
        None if name == "events.jsonl" && path.with_file_name(MANIFEST).is_file() => Format::Vtcode,
        None if name.starts_with("rollout-") => Format::Codex,
        None if is_empty && name == "transcript.jsonl" => Format::AiApp,
        None if is_empty && name_above(path, 1) == "sessions" => Format::Telos,
        None if is_empty && !cleaner.has_content() && name != CODEX_INDEX => {
            return Ok(Verdict::Skip("it is empty"));
        }
        // It may have been anything, so importing it is what names its fault.
        None if lines.iter().all(Result::is_err) && (has_fault || !lines.is_empty()) => {
            Format::JsonLines
        }
        None => return Ok(Verdict::Plain),
    };
    Ok(Verdict::Is(format, Layout::Log))
}

/// What a file's good line at `index` shows it to be, if anything.
fn recognise(entry: &jsonl::Entry, index: usize) -> Option<Verdict> {
    if entry.cursor.is_some_and(Cursor::is_checked) {
        Some(Verdict::Is(Format::Logkeel, Layout::Log))
    } else if index == 0 && entry.ts.is_some() && wire::get(&entry.raw, "type").is_some() {
        Some(Verdict::Is(Format::AiApp, Layout::Log))
    } else if let Some(chat) = Chat::of(&entry.raw) {
        // A snapshot is known by its file's name, and becomes a document.
        (chat.format != Format::AiAgents).then_some(Verdict::Is(chat.format, Layout::Chats))
    } else {
        Format::of_event(&entry.raw).map(|format| Verdict::Is(format, Layout::Log))
    }
}
