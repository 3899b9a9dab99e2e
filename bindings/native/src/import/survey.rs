//! Looking through a folder for sources, and passing over those that are known.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use logkeel_core::{ImportOutcome, Result, SessionId, Store};

use super::detect::{self, Naming};
use super::stamp::FileStates;
use super::summary::Origin;
use super::{Found, ImportedSource, Layout, Source, neighbours, reading};

/// What is said of one file, if anything.
type Examine<'a> = dyn FnMut(PathBuf, Naming) -> Option<Found> + 'a;

pub(super) fn scan(path: &Path, examine: &mut Examine<'_>) -> Result<Vec<Found>> {
    let (path, mut found) = (reading(path, path.canonicalize())?, Vec::new());
    if path.is_dir() {
        walk(&path, examine, &mut found);
    } else {
        // A sidecar stands for its log.
        let path = neighbours::log_beside(&path).filter(|log| log.is_file()).unwrap_or(path);
        found.extend(examine(path, Naming::Named));
    }
    Ok(found)
}

fn walk(folder: &Path, examine: &mut Examine<'_>, found: &mut Vec<Found>) {
    let marker = fs::read_to_string(folder.join("format.json"));
    if marker.is_ok_and(|marker| marker.starts_with("{\"logkeel\"")) {
        return;
    }
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match reading(folder, entries) {
        Ok(paths) => paths,
        Err(error) => return found.push(Found::Failed(folder.into(), error)),
    };
    paths.sort();
    for path in paths {
        if path.is_file() {
            found.extend(examine(path, Naming::Found));
        } else if path.is_dir() && path.is_symlink() {
            found.push(Found::Skipped(path, "it is a symlink to a folder; name it to import it"));
        } else if path.is_dir() {
            walk(&path, examine, found);
        }
    }
}

/// Scans for one store, and opens no file that is as it was when the store imported it.
#[derive(Debug)]
pub struct Survey {
    store: Store,
    /// How each file was at the last scan.
    seen: HashMap<PathBuf, FileStates>,
}

/// The sessions that a store has imported, by their sources' paths.
type Imported = HashMap<PathBuf, Vec<(String, Origin)>>;

impl Survey {
    /// A survey that has seen no file yet.
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), seen: HashMap::new() }
    }

    /// [`scan`](super::scan), less the files that have not changed since this survey's last one.
    pub fn scan(&mut self, path: &Path) -> Result<Vec<Found>> {
        let (last, mut imported) = (std::mem::take(&mut self.seen), None);
        let found = scan(path, &mut |path, naming| {
            let states = FileStates::of(&path);
            let with_index = states.clone().with_codex_index(&path).settled();
            let is_same = with_index.is_some() && with_index.as_ref() == last.get(&path);
            self.seen.extend(with_index.map(|states| (path.clone(), states)));
            if is_same {
                return None;
            }
            let sessions =
                imported.get_or_insert_with(|| imported_by(&self.store)).as_ref().ok()?.get(&path);
            let unchanged = sessions.and_then(|sessions| if_unchanged(&path, &states, sessions));
            unchanged.map(Found::Source).or_else(|| detect::examine(path, naming))
        });
        imported.transpose().inspect_err(|_| self.seen.clear()).and(found)
    }

    /// Makes the next scan give this file, though it has not changed.
    pub fn forget(&mut self, path: &Path) {
        self.seen.remove(path);
    }
}

fn imported_by(store: &Store) -> Result<Imported> {
    let mut imported = Imported::new();
    for info in store.list().wait()?.items.into_iter().filter(|info| info.error.is_none()) {
        if let Some(origin) = Origin::of(&info) {
            imported.entry(origin.path.clone().into()).or_default().push((info.id, origin));
        }
    }
    Ok(imported)
}

fn if_unchanged(path: &Path, states: &FileStates, sessions: &[(String, Origin)]) -> Option<Source> {
    let (_, first) = sessions.first()?;
    let format = first.format()?;
    let hash = states.hash(path, format, &first.id);
    let (mut expected, mut unchanged) = (0, Vec::new());
    for (id, origin) in sessions {
        let Some(stamp) = origin.stamp.as_ref().filter(|stamp| stamp.file == hash) else {
            continue;
        };
        expected = expected.max(stamp.sessions);
        unchanged.push(ImportedSource::new(
            SessionId::new(id).ok()?,
            ImportOutcome::Unchanged,
            origin.lines,
        ));
    }
    // If fewer are left, some were deleted, or an import of many was cut short.
    (expected == unchanged.len() && expected > 0)
        .then(|| Source { unchanged, ..Source::new(path.into(), format, Layout::Log) })
}
