//! The times and summaries that a commit gives to the backend's index of sessions.
//!
//! A session's log and its info each have a time there. One of the two is when the session was last active.

use alloc::{boxed::Box, vec::Vec};

use super::attempt::Attempt;
use super::log_reader::LogReader;
use super::store::{Store, is_damage};
use crate::Timestamp;
use crate::backend::{Commit, Key, Slice, Version, Write};
use crate::log::{Recovery, Sealed, Search, Step};
use crate::store::schema::summary::{self, LogSummary};
use crate::store::schema::{Info, SessionKeys, info};

pub(crate) async fn add_to(store: &Store, commit: &mut Commit) -> Attempt<()> {
    for write in &commit.writes {
        let key = write.key();
        let (time, summary) = match write {
            Write::Blob { bytes, .. } if SessionKeys::is_info(key) => {
                let info = Info::parse(bytes);
                let time = info.as_ref().and_then(|info| info_time(commit, key, info));
                let time = time.unwrap_or_default();
                (time, info.map(|info| summary::of_info(&info, time)))
            }
            _ if !SessionKeys::is_log(key) => continue,
            Write::Remove(_) => continue,
            Write::Log { keep, bytes, .. }
                if bytes.is_empty() && checked(commit, key).is_some_and(|v| v.len == *keep) =>
            {
                continue;
            }
            _ => {
                let log = match ending_in(write) {
                    Some(log) => log,
                    None => Box::pin(log_after(store, commit, write)).await?,
                };
                (log.ts, store.backend.keeps_summary_text().then(|| log.encode()))
            }
        };
        commit.times.push((key.clone(), time.as_millis()));
        commit.summaries.extend(summary.map(|summary| (key.clone(), summary)));
    }
    Ok(())
}

/// The log that `write` leaves, if its own bytes end in a record.
fn ending_in(write: &Write) -> Option<LogSummary> {
    let (keep, bytes) = match write {
        Write::Log { keep, bytes, .. } => (*keep, bytes),
        Write::Blob { bytes, .. } => (0, bytes),
        Write::Rename { .. } | Write::Remove(_) => return None,
    };
    let (cursor, ts) = Sealed::last_of(bytes)?;
    Some(LogSummary { len: keep + bytes.len() as u64, cursor, ts })
}

/// The log that any `write` leaves. With no record, its time is that of the session's creation.
async fn log_after(store: &Store, commit: &Commit, write: &Write) -> Attempt<LogSummary> {
    let (from, keep, added): (_, _, &[u8]) = match write {
        Write::Log { key, keep, bytes, .. } => (key, Some(*keep), bytes),
        Write::Blob { key, bytes } => (key, Some(0), bytes),
        Write::Rename { from: key, .. } | Write::Remove(key) => (key, None, &[]),
    };
    let kept = checked(commit, from).map(|version| Slice {
        bytes: Vec::new(),
        version: Version { len: keep.unwrap_or(version.len), ..version },
    });
    let mut kept = LogReader::new(store, from, kept);
    let keep = kept.len();
    let len = keep + added.len() as u64;
    let (mut search, mut bytes) = (Recovery::new(len), &[][..]);
    let end = loop {
        let index = |offset: u64| usize::try_from(offset - keep).unwrap_or(usize::MAX);
        bytes = match search.step(bytes) {
            Step::Read(range) if range.start >= keep => {
                &added[index(range.start)..index(range.end)]
            }
            Step::Read(range) => kept.bytes(range.start..range.end.min(keep)).await?,
            Step::Done(end) => break end,
        };
    };
    let log = LogSummary { len, cursor: end.cursor(), ts: end.ts() };
    if end.cursor().seq > 0 {
        return Ok(log);
    }
    let keys = SessionKeys::holding(write.key());
    let written = commit.writes.iter().find_map(|write| match write {
        Write::Blob { key, bytes } if *key == keys.info => Some(bytes),
        _ => None,
    });
    let info = match written {
        Some(bytes) => Info::parse(bytes),
        None => match store.read_info(&keys).await {
            Err(error) if !is_damage(&error) => return Err(error.into()),
            found => found.ok().flatten().map(|(_, info)| info),
        },
    };
    Ok(LogSummary { ts: info.and_then(|info| info.get(info::CREATED)).unwrap_or_default(), ..log })
}

/// The time of creation counts only while the session has no log. Otherwise every first page of the list
/// would have to read the sessions that were created lately but hold only old records.
fn info_time(commit: &Commit, key: &Key, info: &Info) -> Option<Timestamp> {
    let log = SessionKeys::holding(key).log;
    let has_log = commit.writes.iter().any(|write| *write.key() == log)
        || checked(commit, &log).is_some_and(|version| version.len > 0);
    info.get(info::LAST_ACTIVE).or(info.get(info::CREATED).filter(|_| !has_log))
}

fn checked(commit: &Commit, key: &Key) -> Option<Version> {
    commit.checks.iter().find(|(checked, _)| checked == key)?.1
}
