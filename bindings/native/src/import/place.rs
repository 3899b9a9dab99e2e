//! Choosing the session for a source, so that one source keeps its session and two never share one.

use std::path::Path;

use logkeel_core::{Error, Result, Session, SessionId, SessionInfo, Store};

use super::summary::{Fingerprint, Origin};
use super::{Source, lines, logs};

/// How a session stands to a source.
pub(super) enum Standing {
    /// It doesn't exist.
    Free,
    /// It holds the source as it is now, or a start of it.
    Behind(Origin),
    /// It holds the source as it was before a rewrite.
    Diverged(Origin),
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
    origin: &Origin,
    asked: Option<&SessionId>,
) -> Result<Place> {
    if let Some(id) = asked {
        return examine(store.session(id)?, source, origin, true);
    }
    let Origin { format, id, scope, path, .. } = origin;
    let candidates = [
        SessionId::new(id).unwrap_or_else(|_| SessionId::from_text(id)),
        SessionId::from_text(&format!("{id}\n{scope}\n{format}")),
        SessionId::from_text(&format!("{id}\n{scope}\n{format}\n{path}")),
    ];
    let mut places = Vec::new();
    for candidate in &candidates {
        places.push(examine(store.session(candidate)?, source, origin, false)?);
    }
    // Every candidate is looked at, since an earlier one may have become free since the last import.
    let preference = |place: &Place| match &place.standing {
        Standing::Behind(prior) | Standing::Diverged(prior) => u8::from(prior.path != *path),
        Standing::Free => 2,
        Standing::Taken => 3,
    };
    let best = places.into_iter().min_by_key(preference).filter(|place| preference(place) < 3);
    best.ok_or_else(|| Error::already_exists(&candidates[0]))
}

fn examine(session: Session, source: &Source, origin: &Origin, was_asked: bool) -> Result<Place> {
    let info = match session.info().wait() {
        Ok(None) => return Ok(Place { session, info: None, standing: Standing::Free }),
        Err(Error::Unreadable { .. }) if !was_asked => None,
        info => info?,
    };
    let prior = info.as_ref().and_then(|info| info.source.as_ref()?.parse::<Origin>().ok());
    let is_namesake = |prior: &Origin| {
        (&prior.format, &prior.id, &prior.scope) == (&origin.format, &origin.id, &origin.scope)
    };
    let standing = match prior {
        Some(prior) if was_asked || is_namesake(&prior) || prior.path == origin.path => {
            let (is_same_file, is_gone) =
                (prior.path == origin.path, !Path::new(&prior.path).exists());
            let may_be_a_copy = was_asked || is_gone || source.format.has_unique_ids();
            if (is_same_file || may_be_a_copy) && continues(source, origin, &prior)? {
                Standing::Behind(prior)
            } else if is_same_file
                || (is_gone && source.format.has_unique_ids() && is_namesake(&prior))
            {
                Standing::Diverged(prior)
            } else {
                Standing::Taken
            }
        }
        _ => Standing::Taken,
    };
    Ok(Place { session, info, standing })
}

/// Whether the source starts with all that was taken as `prior`.
fn continues(source: &Source, origin: &Origin, prior: &Origin) -> Result<bool> {
    let Some(path) = logs::log_path(source).filter(|_| prior.lines < origin.lines) else {
        return Ok(prior.sha256 == origin.sha256);
    };
    let (mut fingerprint, mut left) = (Fingerprint::default(), prior.lines);
    lines::read(path, source.format, |lines, _| {
        for line in lines.iter().take(left.try_into().unwrap_or(usize::MAX)) {
            fingerprint.add(&line.event);
            left -= 1;
        }
        Ok(left > 0)
    })?;
    Ok(fingerprint.hex() == prior.sha256)
}
