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

mod configs;
mod detect;
mod dialects;
mod lines;
mod logs;
mod place;
mod run;
mod summary;

use std::path::{Path, PathBuf};

use logkeel_core::op::Task;
use logkeel_core::{Error, Result, Store};

#[doc(hidden)]
pub use self::dialects::CODEX_INJECTIONS;
pub use self::run::{ImportedSource, SourceImport};
use crate::files::fs::IoResult;

/// Finds what can be imported at `path`, which is a file or any folder above some.
///
/// In a folder it looks everywhere, hidden folders too, but follows no symlink to a folder and
/// leaves out logkeel's own stores. A file that is named itself is plain JSON Lines if nothing else.
pub fn scan(path: impl AsRef<Path>) -> Task<Vec<Found>> {
    let path = path.as_ref().to_owned();
    Task::new(Box::pin(async move { detect::scan(&path) }), crate::threads::drive)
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

/// A file that becomes one session, with what is stored beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    path: PathBuf,
    format: Format,
    bytes: u64,
    skips_bad_lines: bool,
}

impl Source {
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

    /// Imports it, whole or not at all. If it was imported before, only what is new is added.
    pub fn import(&self, store: &Store) -> SourceImport {
        SourceImport::new(self.clone(), store.clone())
    }
}

/// The layouts that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A telos log, with its metrics.
    Telos,
    /// An ai-agents snapshot.
    AiAgents,
    /// A vtcode event log.
    Vtcode,
    /// An ai-app transcript.
    AiApp,
    /// An agent-teams spawn config.
    AgentTeams,
    /// A Claude Code session, or one of its subagents.
    ClaudeCode,
    /// A Codex rollout.
    Codex,
    /// A pi session.
    Pi,
    /// A logkeel log.
    Logkeel,
    /// Any other JSON Lines.
    JsonLines,
}

impl Format {
    /// Its name in a session's `source`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Telos => "telos",
            Self::AiAgents => "ai-agents",
            Self::Vtcode => "vtcode",
            Self::AiApp => "ai-app",
            Self::AgentTeams => "agent-teams",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Logkeel => "logkeel",
            Self::JsonLines => "jsonl",
        }
    }

    fn is_log(self) -> bool {
        !matches!(self, Self::AiAgents | Self::AgentTeams)
    }

    /// Whether an ID means the same session in any folder.
    fn has_unique_ids(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::Pi)
    }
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
