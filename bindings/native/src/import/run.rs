//! Importing one source: a first reading says what it is, and its sessions are then stored.

use std::fmt;

use logkeel_core::backend::BoxFuture;
use logkeel_core::op::Task;
use logkeel_core::{Error, ImportOutcome, Result, SessionId, Store};

use super::stamp::FileStates;
use super::summary::{Stamp, Summary};
use super::write::Writer;
use super::{Layout, Source, chats, configs, logs};

/// What importing a source did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportedSource {
    /// The session.
    pub id: SessionId,
    /// What happened to it.
    pub outcome: ImportOutcome,
    /// How many records the source has.
    pub records: u64,
    /// How many of them were stored now.
    pub added: u64,
    /// What the user should know, though nothing failed.
    pub warnings: Vec<String>,
    /// The same for each further session, if the source is a download or a database.
    pub others: Vec<ImportedSource>,
}

impl ImportedSource {
    pub(super) fn new(id: SessionId, outcome: ImportOutcome, records: u64) -> Self {
        Self { id, outcome, records, added: 0, warnings: Vec::new(), others: Vec::new() }
    }
}

/// Imports a [`Source`]. If that was rewritten since an earlier import, it fails with `Diverged`.
///
/// If the source has many sessions and one fails, the others are still imported.
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct SourceImport(Writer);

impl SourceImport {
    pub(super) fn new(source: Source, store: Store) -> Self {
        Self(Writer { source, store, id: None, replaces: false, progress: Box::new(drop) })
    }

    /// Uses this session. By default it is the source's own ID, or one made from it if that can't
    /// be used or is taken.
    pub fn id(self, id: SessionId) -> Self {
        Self(Writer { id: Some(id), ..self.0 })
    }

    /// Replaces the copy of a source that was rewritten, or what the session given by
    /// [`id`](Self::id) holds.
    pub fn replace(self) -> Self {
        Self(Writer { replaces: true, ..self.0 })
    }

    /// Leaves out lines that are not JSON or are damaged, with a warning, instead of failing.
    pub fn skip_bad_lines(mut self) -> Self {
        self.0.source.skips_bad_lines = true;
        self
    }

    /// Calls `progress` with numbers that rise toward [`Source::bytes`].
    pub fn progress(self, progress: impl FnMut(u64) + Send + 'static) -> Self {
        Self(Writer { progress: Box::new(progress), ..self.0 })
    }

    /// Runs the operation on this thread.
    pub fn wait(self) -> Result<ImportedSource> {
        let (mut sessions, mut notes, mut first_error) = (Vec::new(), Vec::new(), None);
        self.prepare().store(|report| match report {
            Report::Session(session) => sessions.push(session),
            Report::Note(note) => notes.push(note),
            Report::Failure(error) => drop(first_error.get_or_insert(error)),
        });
        first_error.map_or(Ok(()), Err)?;
        let mut sessions = sessions.into_iter();
        let no_session = || {
            Error::invalid_argument([&["it has no session".into()], &notes[..]].concat().join("; "))
        };
        let mut first = sessions.next().ok_or_else(no_session)?;
        first.warnings.append(&mut notes);
        Ok(ImportedSource { others: sessions.collect(), ..first })
    }

    /// Does the part of the work that doesn't need the store, so that several sources can do it at once.
    #[doc(hidden)]
    pub fn prepare(self) -> PreparedImport {
        let Self(mut writer) = self;
        let (source, progress) = (&writer.source, &mut writer.progress);
        let states = FileStates::of(&source.path).settled();
        let summary = match source.layout {
            _ if !source.unchanged.is_empty() => None,
            Layout::Log => Some(logs::summarise(source, |position| progress(position / 2))),
            Layout::Document => Some(configs::summarise(source)),
            Layout::Chats => None,
            #[cfg(feature = "sqlite")]
            Layout::Database => None,
        };
        PreparedImport { writer, states, summary }
    }
}

/// An import whose source has had its first reading, if it holds one session.
pub struct PreparedImport {
    writer: Writer,
    states: Option<FileStates>,
    summary: Option<Result<Summary>>,
}

/// What an import has to say as it goes.
#[derive(Debug)]
pub enum Report {
    /// It is done with a session.
    Session(ImportedSource),
    /// Something about the whole source.
    Note(String),
    /// One session, or the rest of the source, could not be imported.
    Failure(Error),
}

impl PreparedImport {
    /// Stores the source's sessions.
    pub fn store(mut self, mut report: impl FnMut(Report)) {
        let unchanged = std::mem::take(&mut self.writer.source.unchanged);
        if !unchanged.is_empty() {
            unchanged.into_iter().map(Report::Session).for_each(report);
        } else if let Some(summary) = self.summary.take() {
            report(self.store_one(summary, Some(1)));
        } else {
            match self.store_many(&mut report) {
                Ok(notes) => notes.into_iter().map(Report::Note).for_each(report),
                Err(error) => report(Report::Failure(error)),
            }
        }
    }

    /// `sessions` is how many the source holds, once that is known.
    fn store_one(&mut self, summary: Result<Summary>, sessions: Option<usize>) -> Report {
        let stored = summary.and_then(|mut summary| {
            let source = &self.writer.source;
            summary.seal(source.format, &logs::main_path(source));
            // A file that has a warning is read each time, so that the warning is too.
            let states = self.states.as_ref().filter(|_| summary.warnings.is_empty());
            let file =
                states.map(|states| states.hash(&source.path, source.format, &summary.origin.id));
            summary.origin.stamp = file.map(|file| Stamp { file, sessions: sessions.unwrap_or(0) });
            self.writer.store(summary)
        });
        stored.map_or_else(Report::Failure, Report::Session)
    }

    /// Gives notes about the whole source.
    fn store_many(&mut self, report: &mut impl FnMut(Report)) -> Result<Vec<String>> {
        let source = self.writer.source.clone();
        #[cfg(feature = "sqlite")]
        let store = self.writer.store.clone();
        // Each session waits until the next has been read, so that the last is known to be the last.
        let (mut waiting, mut count) = (None, 0);
        let has_id = self.writer.id.is_some();
        let mut take = |summary, position| {
            count += 1;
            if let Some(earlier) = waiting.replace(summary).filter(|_| !has_id) {
                report(self.store_one(earlier, None));
            }
            (self.writer.progress)(position);
        };
        let notes = match source.layout {
            #[cfg(feature = "sqlite")]
            Layout::Database if !has_id => {
                super::ai_agents_database::import(&source.path, &store, &mut take)
            }
            #[cfg(feature = "sqlite")]
            Layout::Database => Err(Error::invalid_argument("an ID can't be given for a database")),
            _ => chats::summarise_each(&source, &mut take),
        };
        if has_id && count > 1 {
            return Err(Error::invalid_argument(format!(
                "an ID can be given for one session, but it has {count}"
            )));
        }
        let is_whole = notes.as_ref().is_ok_and(Vec::is_empty) && source.layout == Layout::Chats;
        if let Some(last) = waiting {
            report(self.store_one(last, is_whole.then_some(count)));
        }
        notes
    }
}

impl IntoFuture for SourceImport {
    type Output = Result<ImportedSource>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Task::new(Box::pin(async { self.wait() }), crate::threads::drive).into_future()
    }
}

impl fmt::Debug for SourceImport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SourceImport").field("source", &self.0.source).finish_non_exhaustive()
    }
}

impl fmt::Debug for PreparedImport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedImport")
            .field("source", &self.writer.source)
            .finish_non_exhaustive()
    }
}
