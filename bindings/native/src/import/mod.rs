//! Taking in other programs' stores. `docs/migrating.md` says what each becomes.
//!
//! ```no_run
//! use logkeel::import::{self, Found};
//!
//! let store = logkeel::open("my-agent").wait()?;
//! for found in import::scan(".vtcode").wait()? {
//!     if let Found::Source(source) = found {
//!         let report = source.import(&store).wait()?;
//!         println!("{}: {} new records", report.id, report.added);
//!     }
//! }
//! # Ok::<(), logkeel::Error>(())
//! ```
//!
//! A source is only read, never changed.

#[cfg(feature = "sqlite")]
mod ai_agents_database;
mod chats;
mod chunks;
mod configs;
mod detect;
mod lines;
mod logs;
mod neighbours;
mod place;
mod run;
mod stamp;
mod summary;
mod survey;
mod write;

use std::path::{Path, PathBuf};

use logkeel_core::op::Task;
use logkeel_core::{Error, Result, Store};

pub use logkeel_reader::Format;

pub use self::run::{ImportedSource, SourceImport};
#[doc(hidden)]
pub use self::run::{PreparedImport, Report};
#[doc(hidden)]
pub use self::survey::Survey;
use crate::files::fs::IoResult;

/// Finds what can be imported at `path`, which is a file or any folder above some.
///
/// In a folder it looks everywhere, hidden folders too, but follows no symlink to a folder and
/// leaves out logkeel's own stores. A file that is named itself is plain JSON Lines if nothing else.
pub fn scan(path: impl AsRef<Path>) -> Task<Vec<Found>> {
    let path = path.as_ref().to_owned();
    Task::new(
        Box::pin(async move { survey::scan(&path, &mut detect::examine) }),
        crate::threads::drive,
    )
}

/// One file that [`scan`] has something to say of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// It can become a session.
    Source(Source),
    /// It is left out, for this reason.
    Skipped(PathBuf, &'static str),
    /// It could not be read.
    Failed(PathBuf, Error),
}

/// A file that becomes one session, with what is stored beside it. A download or a database becomes many.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    path: PathBuf,
    format: Format,
    layout: Layout,
    bytes: u64,
    skips_bad_lines: bool,
    /// What importing it will report, if a [`Survey`] has found that it is as it was when it was last imported.
    unchanged: Vec<ImportedSource>,
}

impl Source {
    fn new(path: PathBuf, format: Format, layout: Layout) -> Self {
        let bytes = path.metadata().map_or(0, |metadata| metadata.len());
        Self { path, format, layout, bytes, skips_bad_lines: false, unchanged: Vec::new() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Which program wrote it.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Imports each of its sessions, whole or not at all. If it was imported before, only what is new is added.
    pub fn import(&self, store: &Store) -> SourceImport {
        SourceImport::new(self.clone(), store.clone())
    }
}

/// How a source holds its sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    /// One session, with an event on each line.
    Log,
    /// One session, which is a document and has no log.
    Document,
    /// Any number of chats, each one JSON value. The file may be zipped.
    Chats,
    /// The SQLite database of ai-agents.
    #[cfg(feature = "sqlite")]
    Database,
}

/// Whether an ID of this format means the same session in any folder.
fn has_unique_ids(format: Format) -> bool {
    use Format::{AgentTeams, AiAgents, AiApp, JsonLines, Logkeel, Telos, Vtcode};
    !matches!(format, Telos | AiAgents | Vtcode | AiApp | AgentTeams | Logkeel | JsonLines)
}

fn reading<T>(path: &Path, result: std::io::Result<T>) -> Result<T> {
    result.context("read", &path.to_string_lossy())
}

/// The name of the file or folder `levels` above `path`.
fn name_above(path: &Path, levels: usize) -> String {
    path.ancestors()
        .nth(levels)
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A file's name without `.zst` and its extension.
fn stem(path: &Path) -> String {
    let name = name_above(path, 0);
    let name = name.strip_suffix(".zst").unwrap_or(&name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).into()
}
