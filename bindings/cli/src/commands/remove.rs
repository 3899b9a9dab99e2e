//! `rm`, `gc` and `erase`.

use std::io::{self, IsTerminal};

use logkeel::wire::Object;

use crate::args::{Erase, Rm};
use crate::failure::{Failure, Result};
use crate::location::Location;
use crate::output::{Output, counted};
use crate::progress::Measure;

pub(crate) fn rm(store: &Location, args: &Rm, output: &mut Output) -> Result {
    let session = store.open().wait()?.session(&args.id)?;
    if !args.yes
        && io::stdin().is_terminal()
        && session.info().wait().map_or(true, |info| info.is_some())
    {
        confirm(&format!("Delete the session {}?", args.id), output)?;
    }
    if !session.delete().wait()? {
        output.note(format_args!("session {}: not found in {store}", args.id));
    }
    Ok(())
}

pub(crate) fn gc(store: &Location, output: &mut Output) -> Result {
    output.start_work("Removing", &Measure::Time);
    let removed = store.open().wait()?.remove_expired().wait()?;
    output.item(&Object(&[("removed", &removed)]), || {
        format!("Removed {}.", counted(removed, "expired session"))
    })
}

pub(crate) fn erase(store: &Location, args: &Erase, output: &mut Output) -> Result {
    let Erase { agent, actor, yes } = args;
    if !yes {
        confirm(
            &format!(
                "Erase the facts, relationship and sessions of {actor:?} with the agent {agent:?}?"
            ),
            output,
        )?;
    }
    output.start_work("Erasing", &Measure::Time);
    let erased = store.open().wait()?.agent(agent).actor(actor).erase().wait()?;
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

fn confirm(question: &str, output: &mut Output) -> Result {
    if !io::stdin().is_terminal() {
        return Err(Failure::Refused("erasing can't be undone; pass --yes to go on".into()));
    }
    output.note(format_args!("{question} It can't be undone. [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Failure::input("standard input".as_ref()))?;
    let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if agrees { Ok(()) } else { Err(Failure::Refused("nothing was erased".into())) }
}
