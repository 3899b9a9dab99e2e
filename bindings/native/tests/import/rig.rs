//! A folder of sources, and a store inside it.

use std::fs;
use std::path::{Path, PathBuf};

use logkeel::ImportOutcome;
use logkeel::import::{self, Found, ImportedSource};
use logkeel::{Result, Session, SessionInfo, Store};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");

pub(crate) const LOGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/logs");

pub(crate) struct Rig {
    folder: TempDir,
    pub(crate) store: Store,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { store: logkeel::open(folder.path().join("store")).wait().unwrap(), folder }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Imports all that is at `path`, in order of name. Skipped files have no result.
    pub(crate) fn import_path(&self, path: &Path) -> Vec<Result<ImportedSource>> {
        let result = |found| match found {
            Found::Source(source) => Some(source.import(&self.store).wait()),
            Found::Failed(_, error) => Some(Err(error)),
            _ => None,
        };
        import::scan(path).wait().unwrap().into_iter().filter_map(result).collect()
    }

    pub(crate) fn import(&self) -> Vec<ImportedSource> {
        self.import_path(self.folder.path()).into_iter().map(Result::unwrap).collect()
    }

    /// The outcome and number of new records of each source, or its error's code.
    pub(crate) fn outcomes(&self) -> Vec<std::result::Result<(ImportOutcome, u64), &'static str>> {
        let results = self.import_path(self.folder.path()).into_iter();
        results
            .map(|result| {
                result.map(|report| (report.outcome, report.added)).map_err(|error| error.code())
            })
            .collect()
    }

    pub(crate) fn session(&self, id: impl AsRef<str>) -> Session {
        self.store.session(id).unwrap()
    }

    pub(crate) fn info(&self, id: impl AsRef<str>) -> SessionInfo {
        self.session(id).info().wait().unwrap().unwrap()
    }

    pub(crate) fn source(&self, id: impl AsRef<str>) -> Value {
        self.info(id).source.unwrap().parse().unwrap()
    }

    pub(crate) fn document(&self, id: impl AsRef<str>, name: &str) -> Value {
        self.session(id).document(name).wait().unwrap().unwrap().value.parse().unwrap()
    }

    pub(crate) fn lines(&self, id: impl AsRef<str>) -> Vec<String> {
        self.session(id)
            .read()
            .wait()
            .unwrap()
            .records
            .iter()
            .map(|record| record.raw().into())
            .collect()
    }

    /// The `seq` of each record that starts a turn.
    pub(crate) fn turns(&self, id: impl AsRef<str>) -> Vec<u64> {
        let records = self.session(id).read().wait().unwrap().records;
        records.iter().filter(|record| record.turn).map(|record| record.seq).collect()
    }
}

pub(crate) fn telos_line(role: &str, text: &str) -> String {
    format!("{{\"role\":\"{role}\",\"blocks\":[{{\"Text\":{{\"text\":\"{text}\"}}}}]}}\n")
}
