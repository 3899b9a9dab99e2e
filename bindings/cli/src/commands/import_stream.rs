//! `import` of what is read once, from start to end: an archive, or a pipe.

use logkeel::op::Task;
use logkeel::wire::Object;
use logkeel::{ArchiveImport, Import, SessionId, Store};

use crate::args;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Output, counted, in_namespace};
use crate::progress::Measure;

pub(super) fn import_archive(
    store: &Store,
    mut input: Input,
    id: Option<SessionId>,
    replaces: bool,
    output: &mut Output,
) -> Result {
    let import = id.into_iter().fold(store.import(), ArchiveImport::id);
    let import = if replaces { import.replace() } else { import };
    let import = fill(import, ArchiveImport::push, ArchiveImport::abort, &mut input, output)?;
    let imported = import.finish().wait().map_err(Failure::in_import(input.name()))?;
    for session in &imported.sessions {
        let (outcome, added) = (session.outcome.name(), counted(session.added, "new record"));
        let place = in_namespace(session.namespace.as_deref());
        output
            .item(session, || format!("{outcome:9}  {}{place}  (export, {added})", session.id))?;
    }
    if output.is_terminal() && (imported.actors > 0 || imported.sessions.is_empty()) {
        let sessions = counted(imported.sessions.len() as u64, "session");
        output.text(&format!(
            "The archive held {sessions} and {}.",
            counted(imported.actors, "actor")
        ))?;
    }
    Ok(())
}

/// A pipe can be read only once, so it is taken as plain lines and not remembered as a source.
pub(super) fn import_lines(
    store: &Store,
    mut input: Input,
    id: Option<SessionId>,
    args: &args::Import,
    output: &mut Output,
) -> Result {
    let id =
        id.ok_or_else(|| Failure::Refused("a pipe has no name to use as an ID; pass --id".into()))?;
    let import = store.session(&id)?.import();
    let import = if args.replace { import.replace() } else { import };
    let import = if args.skip_bad_lines { import.skip_bad_lines() } else { import };
    let import = fill(import, Import::push, Import::abort, &mut input, output)?;
    let imported = import.finish().wait().map_err(Failure::in_import(input.name()))?;
    for note in imported.skipped.notes() {
        output.note(format_args!("{}: {note}", input.name().display()));
    }
    if imported.torn > 0 {
        let torn = counted(imported.torn, "byte");
        output.note(format_args!("{}: left out a torn tail of {torn}", input.name().display()));
    }
    let json = Object(&[("id", &id.as_str()), ("records", &imported.records)]);
    output.item(&json, || format!("Imported {} into {id}.", counted(imported.records, "record")))
}

/// Gives `import` all of `input`, or aborts it if that can't be read.
fn fill<T>(
    mut import: T,
    push: fn(T, Vec<u8>) -> Task<T>,
    abort: fn(T) -> Task<()>,
    input: &mut Input,
    output: &mut Output,
) -> Result<T> {
    let progress = output.start_work("Importing", &Measure::Bytes);
    loop {
        match input.next_chunk() {
            Ok(Some(chunk)) => {
                progress.inc(chunk.len() as u64);
                import =
                    push(import, chunk.into()).wait().map_err(Failure::in_import(input.name()))?;
            }
            // Even with no bytes there was a file, which is then refused as empty.
            Ok(None) => {
                return push(import, Vec::new()).wait().map_err(Failure::in_import(input.name()));
            }
            Err(failure) => {
                abort(import).wait().unwrap_or_else(|error| output.problem(Failure::from(error)));
                return Err(failure);
            }
        }
    }
}
