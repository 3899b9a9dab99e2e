//! Sources that hold whole chats, each as one JSON value. They are read a chat at a time.

use std::fs::File;
use std::io;
use std::path::Path;

use logkeel_core::{Error, Json, Result, Timestamp};
use logkeel_reader::{Chat, Outline};
use zip::ZipArchive;

use super::chunks::Chunks;
use super::lines::{self, Line};
use super::summary::{Fingerprint, Summary, modified};
use super::{Format, Layout, Source, reading};

pub(super) fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

/// The format of the first chat in the file, if it starts with one.
pub(super) fn format_of(path: &Path) -> Result<Option<Format>> {
    let mut format = None;
    read_values(&Source::new(path.into(), Format::JsonLines, Layout::Chats), |value, _| {
        format = Chat::of(value.raw())
            .map(|chat| chat.format)
            .filter(|&format| format != Format::AiAgents);
        false
    })?;
    Ok(format)
}

/// Gives `visit` each chat, and how far into the file it ended. It gives warnings about the whole file.
pub(super) fn summarise_each(
    source: &Source,
    mut visit: impl FnMut(Result<Summary>, u64),
) -> Result<Vec<String>> {
    let (modified, mut number) = (modified(&source.path)?, 0);
    read_values(source, |value, position| {
        number += 1;
        let chat = Chat::of(value.raw()).filter(|chat| chat.format == source.format);
        drop(value);
        let no_chat = || {
            Error::invalid_argument(format!("its value number {number} is no chat like the first"))
        };
        visit(chat.ok_or_else(no_chat).and_then(|chat| summarise(chat, modified)), position);
        true
    })
}

fn summarise(chat: Chat, modified: Timestamp) -> Result<Summary> {
    let (mut summary, mut lines) = (Summary::default(), Vec::new());
    let (mut outline, mut fingerprint) = (Outline::new(Some(chat.format)), Fingerprint::default());
    for event in chat.events {
        let mut line = Line::bare(Json::from_raw(&event)?);
        fingerprint.add(&event);
        line.observe(&mut outline);
        lines.push(line);
    }
    let facts = outline.finish();
    summary.take_facts(&facts, modified)?;
    let origin = &mut summary.origin;
    origin.id = facts.id.ok_or_else(|| Error::invalid_argument("it has a chat with no ID"))?;
    origin.parent.take_if(|parent| parent.is_empty());
    (origin.lines, origin.sha256) = (lines.len() as u64, fingerprint.hex());
    origin.updated = facts.times.map(|(_, last)| last.since_epoch().as_millis());
    Ok(Summary { lines: Some(lines), ..summary })
}

/// Gives `visit` the values of the file, or of the files of chats in it if it is zipped, for as long as it asks.
fn read_values(source: &Source, mut visit: impl FnMut(Json, u64) -> bool) -> Result<Vec<String>> {
    let (path, mut warnings, mut wants_more) = (&*source.path, Vec::new(), true);
    let mut read = |chunks: Chunks<'_>| {
        let left_out = lines::read(chunks, source, |lines, position| {
            wants_more = lines.into_iter().all(|line| visit(line.event, position));
            Ok(wants_more)
        })?;
        if left_out.torn > 0 && wants_more {
            return Err(Error::invalid_event("the file ends in the middle of a chat"));
        }
        warnings.extend(left_out.warnings());
        Ok(wants_more)
    };
    if !is_zip(&Chunks::open(path)?.next()?) {
        return read(Chunks::open(path)?).map(|_| warnings);
    }
    let file = reading(path, File::open(path))?;
    let mut archive = reading(path, ZipArchive::new(&file).map_err(io::Error::from))?;
    for index in 0..archive.len() {
        if !archive
            .name_for_index(index)
            .is_some_and(|name| name.is_ok_and(|name| holds_chats(&name)))
        {
            continue;
        }
        let entry = reading(path, archive.by_index(index).map_err(io::Error::from))?;
        if !read(Chunks::of(path, &file, entry)?)? {
            break;
        }
    }
    Ok(warnings)
}

/// A large download is split into `conversations-000.json` and so on.
fn holds_chats(path_in_zip: &str) -> bool {
    let name = path_in_zip.rsplit(['/', '\\']).next().unwrap_or_default();
    let part = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
    part.is_some_and(|part| part.chars().all(|c| c.is_ascii_digit() || c == '-'))
}
