//! `import`.

use logkeel::import::{self, Found, ImportedSource, Source};
use logkeel::wire::Object;
use logkeel::{ArchiveImport, SessionId, Store};

use super::import_stream as stream;
use crate::args::Import;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::{Output, counted};
use crate::progress::Measure;

pub(crate) fn import(store: &Location, args: &Import, output: &mut Output) -> Result {
    let id = args.id.as_deref().map(SessionId::new).transpose()?;
    let (store, path) = (store.open()?, &args.path);
    output.start_work("Looking", &Measure::Time);
    if path == "-" || !path.is_dir() {
        let mut input = Input::open(path)?;
        if ArchiveImport::is_archive(&input.peek(512)?) {
            return stream::import_archive(&store, input, id, args.replace, output);
        } else if path == "-" || !path.is_file() {
            return stream::import_lines(&store, input, id, args, output);
        }
    }

    let mut sources = Vec::new();
    for found in import::scan(path).wait()? {
        match found {
            Found::Source(source) => sources.push(source),
            Found::Skipped(path, reason) => {
                output.note(format_args!("{}: skipped: {reason}", path.display()));
            }
            Found::Failed(path, error) => output.problem(Failure::InFile(error, path)),
            _ => {}
        }
    }
    match sources.len() {
        0 if !output.had_problem() => {
            Err(Failure::Refused(format!("found nothing to import in {}", path.display())))
        }
        count @ 2.. if id.is_some() => Err(Failure::Refused(format!(
            "--id takes one source, but {} has {count}",
            path.display()
        ))),
        _ => import_sources(&store, &sources, id.as_ref(), args, output),
    }
}

fn import_sources(
    store: &Store,
    sources: &[Source],
    id: Option<&SessionId>,
    args: &Import,
    output: &mut Output,
) -> Result {
    let bar =
        output.start_work("Importing", &Measure::Share(sources.iter().map(Source::bytes).sum()));
    let mut done = 0;
    for source in sources {
        let shown = bar.clone();
        let mut operation =
            source.import(store).progress(move |bytes| shown.set_position(done + bytes));
        if let Some(id) = id {
            operation = operation.id(id.clone());
        }
        if args.skip_bad_lines {
            operation = operation.skip_bad_lines();
        }
        let result = if args.replace { operation.replace() } else { operation }.wait();
        done += source.bytes();
        bar.set_position(done);
        match result {
            Ok(report) => match print(source, &report, output).and_then(|()| output.flush()) {
                // The rest is still imported for someone who has stopped reading.
                Ok(()) | Err(Failure::OutputClosed) => {}
                Err(failure) => return Err(failure),
            },
            Err(error) => output.problem(Failure::in_import(source.path())(error)),
        }
    }
    Ok(())
}

fn print(source: &Source, report: &ImportedSource, output: &mut Output) -> Result {
    for warning in &report.warnings {
        output.note(format_args!("{}: {warning}", source.path().display()));
    }
    let outcome = report.outcome.name();
    let (id, format, path) =
        (report.id.as_str(), source.format().name(), source.path().to_string_lossy());
    let json = Object(&[
        ("id", &id),
        ("outcome", &outcome),
        ("records", &report.records),
        ("added", &report.added),
        ("format", &format),
        ("path", &&*path),
    ]);
    output.item(&json, || {
        format!("{outcome:9}  {id}  ({format}, {})", counted(report.added, "new record"))
    })?;
    output.flush()
}
