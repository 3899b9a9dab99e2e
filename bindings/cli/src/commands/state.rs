//! `set` and `doc`: a session's info and its documents.

use logkeel::{Cursor, DocumentChange, InfoChange, Json, Session};

use super::sessions::masked;
use crate::args::{Doc, Set};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::Output;

pub(crate) fn set(store: &Location, args: &Set, output: &mut Output) -> Result {
    let session = store.open()?.session(&args.id)?;
    let change = match &*args.json {
        "-" => Input::stdin().one_value()?,
        text => Json::from_raw(text)?,
    };
    session.update().info(InfoChange::from_json(&change)).wait()?;
    let info = session.info().wait()?.ok_or_else(|| Failure::no_session(&args.id, store))?;
    output.item(&info, || format!("Updated {}.", args.id))
}

pub(crate) fn doc(store: &Location, args: &Doc, output: &mut Output) -> Result {
    match args {
        Doc::Put { id, name, if_version, at } => {
            let session = store.open()?.session(id)?;
            let put = DocumentChange::put(name, &Input::stdin().one_value()?);
            let put = match at.as_deref() {
                None => put,
                Some("end") => put.at_end(),
                Some(cursor) => put.at(cursor.parse::<Cursor>()?),
            };
            let updated = change(&session, put, *if_version)?;
            output.item(&updated, || {
                format!("Stored {name:?} as version {}.", updated.version.unwrap_or(0))
            })
        }
        Doc::Get { id, name, secrets } => {
            let missing = || {
                Failure::Refused(format!("session {id}: it has no document {name:?} in {store}"))
            };
            let document =
                store.open_read_only()?.session(id)?.document(name).wait()?.ok_or_else(missing)?;
            let document = if *secrets { document } else { masked(document)? };
            output.item(&document, || document.value.raw().into())
        }
        Doc::Rm { id, name, if_version } => {
            change(&store.open()?.session(id)?, DocumentChange::remove(name), *if_version).map(drop)
        }
    }
}

fn change(
    session: &Session,
    change: DocumentChange,
    if_version: Option<u64>,
) -> Result<logkeel::Updated> {
    Ok(session
        .update()
        .document(if_version.into_iter().fold(change, DocumentChange::if_version))
        .wait()?)
}
