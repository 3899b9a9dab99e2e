//! The start of a conversation that is in other sessions, as that of a fork of Codex's may be.

use logkeel::{Session, SessionInfo, Store, wire};
use logkeel_reader::Base;

use crate::failure::Result;

/// Calls `take` with each event that `session` goes on from, oldest first, as far as the store has those.
pub(crate) fn for_each_event(
    store: &Store,
    session: &Session,
    mut take: impl FnMut(&str) -> Result,
) -> Result {
    let (mut bases, mut sessions, mut later) = (Vec::new(), None, session.clone());
    while let Some(base) = base_of(&later)?.filter(|_| bases.len() < Base::MOST_IN_A_ROW) {
        let sessions: &Vec<SessionInfo> = match &mut sessions {
            Some(sessions) => sessions,
            None => sessions.insert(store.list().wait()?.items),
        };
        let is_base = |info: &&SessionInfo| {
            info.id != later.id().as_str() && base.is_named(&file_name_of(info))
        };
        let Some(info) = sessions.iter().find(is_base) else { break };
        later = store.session(&info.id)?;
        bases.push((base, later.clone()));
    }
    for (depth, (_, session)) in bases.iter().enumerate().rev() {
        // A fork may have been made inside the part that its base took over.
        let is_included =
            |event: &&str| bases[..=depth].iter().all(|(base, _)| base.includes(event));
        let mut pages = session.read().salvage().stream();
        while let Some(page) = pages.try_next().wait()? {
            page.records
                .iter()
                .map(|record| record.raw())
                .filter(is_included)
                .try_for_each(&mut take)?;
        }
    }
    Ok(())
}

fn base_of(session: &Session) -> Result<Option<Base>> {
    let page = session.read().limit(1).salvage().wait()?;
    Ok(page.records.first().and_then(|record| Base::of(record.raw())))
}

/// An import keeps the name of a rollout's file as its `scope`. A session with none goes by its ID.
fn file_name_of(info: &SessionInfo) -> String {
    let scope =
        info.source.as_ref().and_then(|source| wire::string(wire::get(source.raw(), "scope")?));
    scope.unwrap_or_else(|| info.id.clone())
}
