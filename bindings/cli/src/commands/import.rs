//! `import`.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use logkeel::import::{self, Found, ImportedSource, PreparedImport, Report, Source, Survey};
use logkeel::wire::Object;
use logkeel::{ArchiveImport, ImportOutcome, SessionId, Store};

use super::import_stream as stream;
use crate::args::Import;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::location::Location;
use crate::output::{Output, counted};
use crate::parallel;
use crate::progress::Measure;

/// How many sources each thread may have read ahead. Each holds up to 8 MB.
const MOST_PREPARED: usize = 4;
const SMALL_FILE_BYTES: u64 = 16 << 20;
/// The least time between two looks for changes.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A watch takes about this share of one core at most: 1 in so many.
const PAUSE_FOR_EACH_BUSY_SECOND: u32 = 10;
/// The codes of failures that may pass, though the source stays as it is.
const PASSING: [&str; 6] =
    ["Conflict", "Io", "OutcomeUnknown", "StorageFull", "Timeout", "Unavailable"];

pub(crate) fn import(store: &Location, args: &Import, output: &mut Output) -> Result {
    let id = args.id.as_deref().map(SessionId::new).transpose()?;
    let (store, path) = (store.open()?, &args.path);
    output.start_work("Looking", &Measure::Time);
    if path == "-" || !path.is_dir() {
        let mut input = Input::open(path)?;
        let is_archive = ArchiveImport::is_archive(&input.peek(512)?);
        let is_stream = is_archive || path == "-" || !path.is_file();
        if is_stream && args.watch {
            return Err(Failure::Refused(
                "--watch takes a log or a folder, not an export or a pipe".into(),
            ));
        } else if is_archive {
            return stream::import_archive(&store, input, id, args.replace, output);
        } else if is_stream {
            return stream::import_lines(&store, input, id, args, output);
        }
    }

    let survey = Survey::new(&store);
    let mut importer = Importer { store, args, id, output, survey, is_watching: false };
    // A survey lists the store, which for one small file may cost more than reading that.
    let is_small =
        path.metadata().is_ok_and(|file| file.is_file() && file.len() < SMALL_FILE_BYTES);
    let is_surveyed = importer.id.is_none() && (args.watch || !is_small);
    let found = if is_surveyed { importer.survey.scan(path) } else { import::scan(path).wait() };
    let sources = importer.sources_in(found?);
    match sources.len() {
        0 if !importer.output.had_problem() && !args.watch => {
            return Err(Failure::Refused(format!("found nothing to import in {}", path.display())));
        }
        count @ 2.. if importer.id.is_some() => {
            return Err(Failure::Refused(format!(
                "--id takes one source, but {} has {count}",
                path.display()
            )));
        }
        _ => importer.import(&sources)?,
    }
    if args.watch { importer.watch(path) } else { Ok(()) }
}

struct Importer<'a> {
    store: Store,
    args: &'a Import,
    id: Option<SessionId>,
    output: &'a mut Output,
    survey: Survey,
    /// From the second look on, only news is printed.
    is_watching: bool,
}

impl Importer<'_> {
    /// Looks for changes by the files' sizes and times, which needs no notifications and misses none.
    fn watch(&mut self, path: &Path) -> Result {
        self.output.end_work();
        self.output.note(format_args!("watching {}", path.display()));
        self.is_watching = true;
        let mut busy = Duration::ZERO;
        loop {
            std::thread::sleep(
                (busy * PAUSE_FOR_EACH_BUSY_SECOND).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
            );
            let start = Instant::now();
            match self.survey.scan(path) {
                Ok(mut found) => {
                    // A file that is skipped may be one that is about to be written. A folder would be named each time.
                    found.retain(|found| match found {
                        Found::Failed(path, _) => path.is_file(),
                        found => matches!(found, Found::Source(_)),
                    });
                    let sources = self.sources_in(found);
                    self.import(&sources)?;
                }
                // A program may remove a file before it writes it again.
                Err(_) if !path.exists() => {}
                Err(error) => self.output.problem(Failure::from(error)),
            }
            busy = start.elapsed();
        }
    }

    fn sources_in(&mut self, found: Vec<Found>) -> Vec<Source> {
        let mut sources = Vec::new();
        for found in found {
            match found {
                Found::Source(source) => sources.push(source),
                Found::Skipped(path, reason) => {
                    self.output.note(format_args!("{}: skipped: {reason}", path.display()));
                }
                Found::Failed(path, error) => self.output.problem(Failure::InFile(error, path)),
                _ => {}
            }
        }
        sources
    }

    fn import(&mut self, sources: &[Source]) -> Result {
        let total = Measure::Share(sources.iter().map(Source::bytes).sum());
        let bar = if self.is_watching {
            ProgressBar::hidden()
        } else {
            self.output.start_work("Importing", &total)
        };
        let (store, args, id) = (self.store.clone(), self.args, self.id.clone());
        let prepare = |source: &Source, send: &mut dyn FnMut(PreparedImport) -> bool| {
            let (bar, mut shown) = (bar.clone(), 0);
            let import = source.import(&store).progress(move |bytes| {
                bar.inc(bytes.saturating_sub(shown));
                shown = shown.max(bytes);
            });
            let import = id.clone().into_iter().fold(import, import::SourceImport::id);
            let import = if args.skip_bad_lines { import.skip_bad_lines() } else { import };
            send(if args.replace { import.replace() } else { import }.prepare());
        };
        let mut done = 0;
        parallel::in_order(sources, MOST_PREPARED, prepare, |source, prepared| {
            let mut result = Ok(());
            prepared.store(|report| match self.report(source, report) {
                // The rest is still imported for someone who has stopped reading.
                Err(Failure::OutputClosed) if !self.is_watching => {}
                printed => result = std::mem::replace(&mut result, Ok(())).and(printed),
            });
            done += source.bytes();
            bar.set_position(bar.position().max(done));
            result
        })
    }

    fn report(&mut self, source: &Source, report: Report) -> Result {
        match report {
            Report::Session(session)
                if self.is_watching && session.outcome == ImportOutcome::Unchanged => {}
            Report::Session(session) => print(source, &session, self.output)?,
            Report::Note(note) => {
                self.output.note(format_args!("{}: {note}", source.path().display()));
            }
            Report::Failure(error) => {
                if PASSING.contains(&error.code()) {
                    self.survey.forget(source.path());
                }
                self.output.problem(Failure::in_import(source.path())(error));
            }
        }
        Ok(())
    }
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
