//! The intent as readers see it: a change that is committed, and perhaps not yet carried out.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, PoisonError};

use logkeel_core::Result;
use logkeel_core::backend::Key;

use super::fs::{Access, File, FileSystem, IoResult};
use super::intent::{self, Intent, Step};

/// How many of an intent's first bytes are enough to include its unique ID.
const OPENING_BYTES: u64 = 32;

/// An intent that is durable, with an index of its steps.
pub(super) struct Pending {
    intent: Intent,
    /// The length and the first bytes of its file.
    identity: (u64, Vec<u8>),
    /// The step that writes or removes each path.
    step_at: HashMap<String, usize>,
    /// The steps that put a file in place.
    replacements: Vec<usize>,
}

impl Pending {
    pub(super) fn id(&self) -> u64 {
        self.intent.id
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.intent.steps
    }

    /// The names directly in `folder` that its steps create, or create something in.
    pub(super) fn names_added_to(&self, folder: &Key) -> impl Iterator<Item = String> {
        let paths = self.replacements.iter().map(|&index| self.intent.steps[index].path());
        paths.filter_map(|path| Key::new(path)?.name_in(folder).map(String::from))
    }

    /// The step that changes `path`, or removes a folder above it.
    pub(super) fn step_for(&self, path: &str) -> Option<&Step> {
        let step_at = |path: &str| Some(&self.intent.steps[*self.step_at.get(path)?]);
        let removal = |folder: &str| step_at(folder).filter(|step| step.removed() == Some(folder));
        step_at(path).or_else(|| path.match_indices('/').find_map(|(end, _)| removal(&path[..end])))
    }
}

/// Caches the last intent that was read. An erasure's intent has a step for each session, and if its writer
/// was killed, every read needs that intent until the next write.
#[derive(Default)]
pub(super) struct PendingCache(Mutex<Option<Arc<Pending>>>);

impl PendingCache {
    /// The intent that readers must honour, if there is one.
    pub(super) fn get(&self, fs: &impl FileSystem) -> Result<Option<Arc<Pending>>> {
        let opened = fs
            .open(intent::PATH, Access::Read)
            .and_then(|file| Ok(((file.stat()?.len, file.read_at(0, OPENING_BYTES)?), file)));
        let Some((identity, file)) = opened.if_present().context("read", intent::PATH)? else {
            return Ok(None);
        };
        let last = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(last) = last.filter(|last| last.identity == identity) {
            return Ok(Some(last));
        }
        let intent = Intent::read(&file)?;
        // The writer may not have synced the intent yet. Whatever a caller concludes from it, such as that a
        // session is already deleted, must still hold after a power cut.
        match intent.sync(fs) {
            // A read-only medium has nothing to sync.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput
                ) => {}
            result => result.context("sync", "the store")?,
        }
        let (mut step_at, mut replacements) = (HashMap::new(), Vec::new());
        for (index, step) in intent.steps.iter().enumerate() {
            step_at.extend(
                [step.path()].into_iter().chain(step.removed()).map(|path| (path.into(), index)),
            );
            replacements.extend(matches!(step, Step::Replace { .. }).then_some(index));
        }
        let pending = Arc::new(Pending { intent, identity, step_at, replacements });
        // An empty intent is not cached, since it can't be told from the next empty one.
        if !pending.steps().is_empty() {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(pending.clone());
        }
        Ok(Some(pending))
    }
}
