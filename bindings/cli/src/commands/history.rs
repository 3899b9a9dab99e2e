//! `rewind`, `fork` and `trim`.

use logkeel::wire::Object;
use logkeel::{Cursor, Session, op};

use crate::args::{Fork, Rewind, Trim};
use crate::confirm;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::{Output, counted};
use crate::progress::Measure;

/// With a mistyped ID, a rewind or a trim would otherwise succeed and change nothing.
pub(super) fn existing(store: &Location, id: &str) -> Result<Session> {
    let session = store.open()?.session(id)?;
    if session.tail().limit(0).salvage().wait()?.exists {
        Ok(session)
    } else {
        Err(Failure::no_session(id, store))
    }
}

pub(crate) fn rewind(store: &Location, args: &Rewind, output: &mut Output) -> Result {
    let (to, expect) =
        (args.to.parse::<Cursor>()?, args.expect.as_deref().map(str::parse::<Cursor>).transpose()?);
    let session = existing(store, &args.id)?;
    if !args.yes && !args.keep && confirm::is_possible() {
        confirm::ask(&format!("Remove the records of {} after {to}?", args.id), output)?;
    }
    let events = if args.append { Input::stdin().all_events(session.id())? } else { Vec::new() };
    let rewind = expect.into_iter().fold(session.rewind(to), op::Update::expect).append_all(events);
    let rewind = if args.turn { rewind.turn() } else { rewind };
    let rewind = if args.keep { rewind.keep() } else { rewind };
    let updated = args.key.as_deref().into_iter().fold(rewind, op::Update::key).wait()?;
    output.note_set_aside(session.id(), updated.set_aside.as_ref());
    output.item(&updated, || format!("{} now ends at {}.", args.id, updated.cursor))
}

pub(crate) fn fork(store: &Location, args: &Fork, output: &mut Output) -> Result {
    let at = args.at.as_deref().map(str::parse::<Cursor>).transpose()?;
    let fork =
        at.into_iter().fold(store.open()?.session(&args.id)?.fork(&args.new_id), op::Fork::at);
    output.start_work("Copying", &Measure::Time);
    let info =
        fork.wait()?.info().wait()?.ok_or_else(|| Failure::no_session(&args.new_id, store))?;
    output.item(&info, || format!("Copied {} into {}.", counted(info.records, "record"), info.id))
}

pub(crate) fn trim(store: &Location, args: &Trim, output: &mut Output) -> Result {
    let mut trim = existing(store, &args.id)?.trim();
    if !args.yes && confirm::is_possible() {
        confirm::ask(&format!("Remove the oldest records of {}?", args.id), output)?;
    }
    trim = args.records.into_iter().fold(trim, op::Trim::records);
    trim = args.bytes.into_iter().fold(trim, op::Trim::bytes);
    output.start_work("Trimming", &Measure::Time);
    let removed = args.age.into_iter().fold(trim, op::Trim::age).wait()?;
    output.item(&Object(&[("removed", &removed)]), || {
        format!("Removed {}.", counted(removed, "record"))
    })
}
