//! Choosing the session for a source, so that one source keeps its session and two never share one.

use std::path::Path;

use logkeel_core::{Error, Result, Session, SessionId, SessionInfo, Store};

use super::chunks::Chunks;
use super::summary::{Fingerprint, Origin, Summary, usual_id};
use super::{Format, Layout, Source, has_unique_ids, lines, logs, name_above};

/// How a session stands to a source.
pub(super) enum Standing {
    /// It doesn't exist.
    Free,
    /// It holds the source as it is now, or a start of it.
    Behind(Origin),
    /// It holds more than the source, which is an older copy.
    Ahead,
    /// It holds the source as it was before a rewrite.
    Diverged(Origin),
    /// It holds a chat that its program has since copied to this source, in another layout.
    Superseded(Origin),
    /// It holds something else.
    Taken,
}

pub(super) struct Place {
    pub(super) session: Session,
    pub(super) info: Option<SessionInfo>,
    pub(super) standing: Standing,
}

pub(super) fn choose(
    store: &Store,
    source: &Source,
    summary: &Summary,
    asked: Option<&SessionId>,
) -> Result<Place> {
    if let Some(id) = asked {
        return examine(store.session(id)?, source, summary, true);
    }
    let Origin { format, id, scope, path, .. } = &summary.origin;
    let mut candidates = vec![
        usual_id(id),
        SessionId::from_text(&format!("{id}\n{scope}\n{format}")),
        SessionId::from_text(&format!("{id}\n{scope}\n{format}\n{path}")),
    ];
    if source.format == Format::Vtcode {
        // It went by its folder's name if it had no manifest yet.
        candidates.extend(
            SessionId::new(&name_above(&source.path, 1)).ok().filter(|id| *id != candidates[0]),
        );
    }
    let mut places = Vec::new();
    for candidate in &candidates {
        places.push(examine(store.session(candidate)?, source, summary, false)?);
    }
    // Every candidate is looked at, since an earlier one may have become free since the last import.
    let preference = |place: &Place| match &place.standing {
        Standing::Behind(prior) | Standing::Diverged(prior) => u8::from(prior.path != *path),
        Standing::Ahead | Standing::Superseded(_) => 1,
        Standing::Free => 2,
        Standing::Taken => 3,
    };
    let best = places.into_iter().min_by_key(preference).filter(|place| preference(place) < 3);
    best.ok_or_else(|| Error::already_exists(&candidates[0]))
}

fn examine(session: Session, source: &Source, summary: &Summary, was_asked: bool) -> Result<Place> {
    let info = match session.info().wait() {
        Ok(None) => return Ok(Place { session, info: None, standing: Standing::Free }),
        Err(Error::Unreadable { .. }) if !was_asked => None,
        info => info?,
    };
    let standing = match info.as_ref().and_then(Origin::of) {
        Some(prior) => compare(&session, source, summary, prior, was_asked)?,
        None => Standing::Taken,
    };
    Ok(Place { session, info, standing })
}

/// How `session`, which was imported from `prior`, stands to a source.
fn compare(
    session: &Session,
    source: &Source,
    summary: &Summary,
    prior: Origin,
    was_asked: bool,
) -> Result<Standing> {
    let origin = &summary.origin;
    let is_namesake =
        (&prior.format, &prior.id, &prior.scope) == (&origin.format, &origin.id, &origin.scope);
    let (old_path, path) = (Path::new(&prior.path), Path::new(&origin.path));
    if source.layout == Layout::Chats {
        // A later copy of a chat may differ anywhere, and importing it appends what is new.
        return Ok(match is_namesake {
            true if prior.updated.is_none() || prior.updated > origin.updated => Standing::Ahead,
            true => Standing::Behind(prior),
            false => Standing::Taken,
        });
    } else if is_namesake && prior.updated.is_some() {
        return Ok(Standing::Superseded(prior));
    }
    // ai-agents renames a snapshot's file when it first saves it again.
    let is_renamed =
        source.format == Format::AiAgents && is_namesake && old_path.parent() == path.parent();
    // All sessions of a database have one path.
    let is_one_file = source.layout == Layout::Log || source.layout == Layout::Document;
    let (is_same_file, is_gone) =
        ((old_path == path && is_one_file) || is_renamed, !old_path.exists());
    let is_same_session = is_namesake && has_unique_ids(source.format);
    // A program's logs may start alike, but hardly as far as the prompt that gave the title.
    let is_plain = matches!(source.format, Format::JsonLines | Format::Logkeel);
    let is_distinctive = prior.title.is_some()
        || source.layout != Layout::Log
        || (prior.lines > 0 && is_plain)
        || (prior.lines > 0 && prior.lines == origin.lines);
    let may_have_moved = is_namesake && is_gone && is_distinctive;

    Ok(
        if (is_same_file || was_asked || is_same_session || may_have_moved)
            && continues(source, summary, &prior)?
        {
            Standing::Behind(prior)
        } else if !is_same_file
            && is_same_session
            && origin.lines < prior.lines
            && starts_with(session, origin)?
        {
            Standing::Ahead
        } else if is_same_file || (is_same_session && is_gone) {
            Standing::Diverged(prior)
        } else {
            Standing::Taken
        },
    )
}

/// Whether the session's first records are the source's lines.
fn starts_with(session: &Session, origin: &Origin) -> Result<bool> {
    let mut reader = session.read().limit(origin.lines.try_into().unwrap_or(usize::MAX)).stream();
    let mut fingerprint = Fingerprint::default();
    while let Some(page) = reader.try_next().wait()? {
        page.records.iter().for_each(|record| fingerprint.add(record.raw()));
    }
    Ok(fingerprint.hex() == origin.sha256)
}

/// Whether the source starts with all that was taken as `prior`.
fn continues(source: &Source, summary: &Summary, prior: &Origin) -> Result<bool> {
    let origin = &summary.origin;
    let Some(path) = logs::log_path(source).filter(|_| prior.lines < origin.lines) else {
        return Ok(prior.sha256 == origin.sha256);
    };
    let (mut fingerprint, mut left) = (Fingerprint::default(), prior.lines);
    let mut add = |lines: &[lines::Line]| {
        for line in lines.iter().take(left.try_into().unwrap_or(usize::MAX)) {
            fingerprint.add(line.event.raw());
            left -= 1;
        }
        left > 0
    };
    match &summary.lines {
        Some(held) => drop(add(held)),
        None => drop(lines::read(Chunks::open(path)?, source, |lines, _| Ok(add(&lines)))?),
    }
    Ok(fingerprint.hex() == prior.sha256)
}
