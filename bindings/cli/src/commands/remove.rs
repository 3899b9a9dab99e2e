//! `rm`, `gc` and `erase`.

use logkeel::wire::Object;

use crate::args::{Erase, Rm};
use crate::confirm;
use crate::failure::Result;
use crate::location::Location;
use crate::output::{Output, counted};
use crate::progress::Measure;

pub(crate) fn rm(store: &Location, args: &Rm, output: &mut Output) -> Result {
    let session = store.open()?.session(&args.id)?;
    if !args.yes
        && confirm::is_possible()
        && session.info().wait().map_or(true, |info| info.is_some())
    {
        confirm::ask(&format!("Delete the session {}?", args.id), output)?;
    }
    if !session.delete().wait()? {
        output.note(format_args!("session {}: not found in {store}", args.id));
    }
    Ok(())
}

pub(crate) fn gc(store: &Location, output: &mut Output) -> Result {
    output.start_work("Removing", &Measure::Time);
    let removed = store.open()?.remove_expired().wait()?;
    output.item(&Object(&[("removed", &removed)]), || {
        format!("Removed {}.", counted(removed, "expired session"))
    })
}

pub(crate) fn erase(store: &Location, args: &Erase, output: &mut Output) -> Result {
    let Erase { agent, actor, yes, .. } = args;
    if !yes {
        let agents =
            agent.as_ref().map_or("every agent".into(), |agent| format!("the agent {agent:?}"));
        confirm::ask(
            &format!("Erase the facts, relationship and sessions of {actor:?} with {agents}?"),
            output,
        )?;
    }
    output.start_work("Erasing", &Measure::Time);
    let store = store.open()?;
    if !store.namespaces().wait()?.is_empty() {
        output.note(
            "this doesn't reach into the store's namespaces; for one of those, add --namespace",
        );
    }
    let erased = match agent {
        Some(agent) => store.agent(agent).actor(actor).erase().wait()?,
        None => store.erase_actor(actor).wait()?,
    };
    for folder in &erased.unreadable {
        output.problem(format_args!(
            "session {folder}: its info is damaged, so its owner is unknown and it stays"
        ));
    }
    for path in &erased.copies {
        output.problem(format_args!(
            "{path} may be a copy of what was erased; it is not logkeel's, so it stays"
        ));
    }
    output.item(&erased, || {
        format!("Erased {actor:?} and {}.", counted(erased.sessions.len() as u64, "session"))
    })
}
