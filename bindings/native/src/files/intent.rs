//! The intent: the record that makes a change to several files atomic.
//!
//! All new bytes are staged and synced first. Renaming the intent into place then commits the
//! change: from there on readers see it as done, and if its writer dies, the next one finishes it.
//! Every step can be repeated.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use logkeel_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::fs::{Access, File, FileSystem, IoResult};
use super::{generations, parent};

/// Holds the staged files of the one change under way.
pub(super) const FOLDER: &str = ".pending";
/// The intent's file. It is in the root, since every operation looks for it.
pub(super) const PATH: &str = ".intent";
const COPY_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Intent {
    pub(super) id: u64,
    pub(super) steps: Vec<Step>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    /// The file is cut to `keep` bytes, and those of `from` are added.
    Extend {
        path: String,
        keep: u64,
        from: String,
        /// Whether the step only appends, and cuts nothing. Version 1.0 neither writes nor reads this field.
        #[serde(default)]
        appends: bool,
    },
    /// The file `from` is renamed to `path`.
    Replace {
        path: String,
        from: String,
    },
    Remove {
        path: String,
    },
}

impl Step {
    pub(super) fn path(&self) -> &str {
        let (Self::Extend { path, .. } | Self::Replace { path, .. } | Self::Remove { path }) = self;
        path
    }

    fn source(&self) -> Option<&str> {
        match self {
            Self::Extend { from, .. } | Self::Replace { from, .. } => Some(from),
            Self::Remove { .. } => None,
        }
    }

    /// What is no longer there after this step.
    pub(super) fn removed(&self) -> Option<&str> {
        match self {
            Self::Extend { .. } => None,
            Self::Replace { from: path, .. } | Self::Remove { path } => Some(path),
        }
    }

    /// Whether the step needs bytes that are missing. A crash never causes that. Copying a folder while it is
    /// being written can, since each file is copied at a different moment.
    fn lacks_bytes(&self, fs: &impl FileSystem) -> Result<bool> {
        let Self::Extend { path, keep, from, .. } = self else { return Ok(false) };
        let len = |path: &str| {
            let stat = fs.open(path, Access::Read).and_then(|file| file.stat());
            stat.map(|stat| stat.len).if_present().context("open", path)
        };
        Ok(len(from)?.is_none() || len(path)?.is_some_and(|len| len < *keep))
    }

    fn apply(&self, fs: &impl FileSystem) -> Result<()> {
        match self {
            Self::Extend { path, keep, from, .. } => extend(fs, path, *keep, from),
            Self::Replace { path, from } => {
                // Someone may have removed the folder while the intent lay unfinished.
                fs.create_folder(parent(path)).context("create the folder of", path)?;
                generations::renew(fs, path)?;
                fs.rename(from, path).if_present().context("replace", path).map(drop)
            }
            Self::Remove { path } => fs.remove(path).if_present().context("remove", path).map(drop),
        }
    }
}

impl Intent {
    /// Whether an intent exists, finished or not. This is all that a plain append needs to know.
    pub(super) fn exists(fs: &impl FileSystem) -> Result<bool> {
        Ok(fs.open(PATH, Access::Read).if_present().context("open", PATH)?.is_some())
    }

    /// The intent that is committed and not yet removed.
    fn load(fs: &impl FileSystem) -> Result<Option<Self>> {
        let file = fs.open(PATH, Access::Read).if_present().context("read", PATH)?;
        file.as_ref().map(Self::read).transpose()
    }

    /// Reads the intent's file. An empty one has no steps.
    pub(super) fn read(file: &impl File) -> Result<Self> {
        let bytes = file.stat().and_then(|stat| file.read_at(0, stat.len)).context("read", PATH)?;
        // An intent's file is emptied once the change is finished, which may happen during this read.
        if !bytes.ends_with(b"\n") {
            return Ok(Self { id: 0, steps: Vec::new() });
        }
        serde_json::from_slice(&bytes).map_err(|_| Error::unreadable(PATH))
    }

    /// Makes sure that no power cut brings back the steps of an intent that was seen empty.
    pub(super) fn sync_emptied(fs: &impl FileSystem) -> Result<()> {
        let synced = fs.open(PATH, Access::Write).and_then(|file| file.sync());
        synced.if_present().context("sync", PATH).map(drop)
    }

    /// Creates an empty intent, for a removal that found no room for a real one. It makes readers and later
    /// writers sync that removal. An empty file needs hardly any space, and if even that fails, the removal
    /// must go ahead without it.
    pub(super) fn publish_empty(fs: &impl FileSystem) {
        fs.open(PATH, Access::Create).ok();
    }

    /// Makes the change that this intent stands for durable.
    pub(super) fn sync(&self, fs: &impl FileSystem) -> io::Result<()> {
        fs.sync_folder(if self.steps.is_empty() { FOLDER } else { "" }).if_present().map(drop)
    }

    /// Commits the change, once its files are staged. If this fails, it is not committed.
    pub(super) fn publish(&self, fs: &impl FileSystem, not_before: Duration) -> Result<()> {
        let mut bytes = serde_json::to_vec(self).expect("strings and numbers serialise");
        bytes.push(b'\n');
        let draft = stage(fs, "intent", &bytes)?;
        // The staged files' names must be durable before the intent is. So must the folders that the files
        // move to, or a power cut could keep a move but lose the folder with the file in it.
        let sourced =
            self.steps.iter().filter_map(|step| Some([step.source()?, parent(step.path())]));
        sync_folders(fs, sourced.flatten())?;
        // Until `not_before`, a burst of appends may still skip looking for an intent.
        fs.wait_until(not_before);
        fs.rename(&draft, PATH).context("write", PATH)
    }

    /// Carries out every step, however many were done before. A failure comes with the number of
    /// steps that were begun.
    pub(super) fn carry_out(&self, fs: &impl FileSystem) -> Result<(), (usize, Error)> {
        // No step may reach the disk before the intent has.
        self.sync(fs).context("sync", PATH).map_err(|error| (0, error))?;
        for (begun, step) in (1..).zip(&self.steps) {
            step.apply(fs).map_err(|error| (begun, error))?;
        }
        let paths = self.steps.iter().flat_map(|step| [Some(step.path()), step.removed()]);
        sync_folders(fs, paths.flatten()).map_err(|error| (self.steps.len(), error))
    }

    /// Finishes what a writer that died has left. The caller holds the intent's lock.
    pub(super) fn recover(fs: &impl FileSystem) -> Result<()> {
        if let Some(intent) = Self::load(fs)? {
            if intent.lacks_bytes(fs)? {
                return Err(Error::unavailable(format!(
                    "the change in {PATH} can't be finished, as happens in a copy of a folder that was being written; repair the store"
                )));
            }
            intent.carry_out(fs).map_err(|(_, error)| error)?;
        }
        Self::retire(fs)
    }

    fn lacks_bytes(&self, fs: &impl FileSystem) -> Result<bool> {
        self.steps.iter().try_fold(false, |lacks, step| Ok(lacks || step.lacks_bytes(fs)?))
    }

    /// Whether there is an intent that only a [repair](Self::repair) can finish. This takes no lock.
    pub(super) fn is_damaged(fs: &impl FileSystem) -> Result<bool> {
        let Some(intent) = Self::load(fs)? else { return Ok(false) };
        // Check that the intent is still there: a live writer also removes staged files, but only after its
        // intent.
        Ok(intent.lacks_bytes(fs)? && Self::load(fs)?.is_some_and(|still| still.id == intent.id))
    }

    /// [Recovers](Self::recover), but leaves a log as it is if its step lacks bytes. What was staged for
    /// such a log is moved beside it, and this gives those paths.
    pub(super) fn repair(fs: &impl FileSystem) -> Result<Vec<String>> {
        let mut set_aside = Vec::new();
        if let Some(Self { id, steps }) = Self::load(fs)? {
            let mut possible = Self { id, steps: Vec::new() };
            for step in steps {
                if !step.lacks_bytes(fs)? {
                    possible.steps.push(step);
                } else if let Some(from) = step.source()
                    && fs.open(from, Access::Read).if_present().context("open", from)?.is_some()
                {
                    let path = format!(
                        "{}/damaged-{id:016x}-{}",
                        parent(step.path()),
                        possible.steps.len()
                    );
                    set_aside.push(path.clone());
                    possible.steps.push(Step::Replace { path, from: from.into() });
                }
            }
            possible.carry_out(fs).map_err(|(_, error)| error)?;
        }
        Self::retire(fs).map(|()| set_aside)
    }

    /// Removes the intent, if there is one, and all staged files.
    pub(super) fn retire(fs: &impl FileSystem) -> Result<()> {
        if let Some(file) = fs.open(PATH, Access::Write).if_present().context("open", PATH)? {
            // Empty the file durably while it still blocks other writers. If it were only unlinked, a power
            // cut could bring it back, and its steps would be replayed over later writes.
            file.set_len(0)
                .and_then(|()| file.sync())
                .and_then(|()| fs.remove(PATH))
                .context("remove", PATH)?;
        }
        for name in fs.list(FOLDER).if_present().context("list", FOLDER)?.unwrap_or_default() {
            fs.remove(&format!("{FOLDER}/{name}")).context("clear", FOLDER)?;
        }
        Ok(())
    }
}

/// Writes and syncs a file in the staging folder, and returns its path.
pub(super) fn stage(fs: &impl FileSystem, name: &str, bytes: &[u8]) -> Result<String> {
    let path = format!("{FOLDER}/{name}");
    let write = || {
        fs.create_folder(FOLDER)?;
        let file = fs.open(&path, Access::Create)?;
        file.write_at(0, bytes)?;
        file.sync()
    };
    write().context("write", &path).map(|()| path)
}

fn extend(fs: &impl FileSystem, path: &str, keep: u64, from: &str) -> Result<()> {
    let staged = fs.open(from, Access::Read).context("open", from)?;
    // If someone removed the log meanwhile, there is nothing left to extend.
    let Some(log) = fs.open(path, Access::Write).if_present().context("open", path)? else {
        return Ok(());
    };
    if log.stat().context("open", path)?.len > keep {
        generations::cut(fs, path, &log, keep)?;
    }
    let mut copied = 0;
    loop {
        let bytes = staged.read_at(copied, COPY_BYTES).context("read", from)?;
        if bytes.is_empty() {
            return log.sync().context("sync", path);
        }
        log.write_at(keep + copied, &bytes).context("write", path)?;
        copied += bytes.len() as u64;
    }
}

/// Syncs every folder above each path, the root too: a writer that died may have created one
/// without syncing it.
pub(super) fn sync_folders<'a>(
    fs: &impl FileSystem,
    paths: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let above = |path: &&'a str| (!path.is_empty()).then(|| parent(path));
    let folders: BTreeSet<_> =
        paths.flat_map(|path| std::iter::successors(Some(parent(path)), above)).collect();
    folders.into_iter().try_for_each(|folder| {
        fs.sync_folder(folder).if_present().context("sync", folder).map(drop)
    })
}
