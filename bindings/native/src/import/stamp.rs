//! Telling that a source is unchanged without reading it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::summary::sha256;
use super::{Format, name_above, neighbours};

/// File times may be this coarse, so a file that changed more recently could change again unnoticed.
const SETTLING: Duration = Duration::from_millis(20);
/// The same, where file times are in whole seconds.
const COARSE_SETTLING: Duration = Duration::from_secs(2);

/// The sizes and times of a file and of any sidecars.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FileStates(Vec<Option<(u64, Duration)>>);

impl FileStates {
    /// It must be taken before the files are read.
    pub(super) fn of(path: &Path) -> Self {
        let manifest = (name_above(path, 0) == "events.jsonl")
            .then(|| path.with_file_name(neighbours::MANIFEST));
        Self(
            [path.into(), neighbours::metrics_beside(path)]
                .into_iter()
                .chain(manifest)
                .map(state)
                .collect(),
        )
    }

    /// Adds Codex's index of titles, which changes whenever any of its sessions is named.
    pub(super) fn with_codex_index(mut self, path: &Path) -> Self {
        let is_rollout = name_above(path, 0).starts_with("rollout-");
        self.0.extend(is_rollout.then(|| neighbours::codex_index(path)).flatten().map(state));
        self
    }

    /// It is `None` if a file has only just changed.
    pub(super) fn settled(self) -> Option<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let is_settled = |&(_, time): &(u64, Duration)| {
            now.abs_diff(time) > if time.subsec_nanos() == 0 { COARSE_SETTLING } else { SETTLING }
        };
        self.0.iter().flatten().all(is_settled).then_some(self)
    }

    /// A hash of all that decides what the source at `path`, which states this `id`, becomes.
    pub(super) fn hash(&self, path: &Path, format: Format, id: &str) -> String {
        let title = (format == Format::Codex)
            .then(|| neighbours::codex_title(path, id).ok())
            .flatten()
            .flatten();
        let states = self
            .0
            .iter()
            .map(|state| state.map(|(len, time)| format!("{len} {}", time.as_nanos())));
        let parts: Vec<_> = states.chain([title]).map(Option::unwrap_or_default).collect();
        sha256(&format!("{}\n{}", logkeel_reader::REVISION, parts.join("\n")))[..16].into()
    }
}

fn state(path: PathBuf) -> Option<(u64, Duration)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some((
        metadata.len(),
        metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(),
    ))
}
