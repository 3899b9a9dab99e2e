//! Reading, with no lock and no write.

use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;

use logkeel_core::backend::{Key, Slice, Span, Version};
use logkeel_core::{Error, Result};

use super::Volume;
use super::fs::{Access, File, FileSystem, IoResult, Stat};
use super::intent::{Intent, Step};

/// An open file and its state.
pub(super) struct Opened<T> {
    pub(super) file: T,
    pub(super) stat: Stat,
}

/// Where an object's bytes are: the first `stat.len` of one file, then perhaps a staged one.
struct Content<T> {
    base: Opened<T>,
    extension: Option<Opened<T>>,
}

/// How often a file may turn out shorter than it just was, before that is taken for a fault.
const SHORT_READS: u32 = 100;

impl<F: FileSystem> Volume<F> {
    pub(super) fn open_present(
        &self,
        path: &str,
        access: Access,
    ) -> Result<Option<Opened<F::File>>> {
        let opened =
            self.fs.open(path, access).and_then(|file| Ok(Opened { stat: file.stat()?, file }));
        match opened {
            // A stray file where a session's folder would be holds no object.
            Err(error) if error.kind() == ErrorKind::NotADirectory && self.has_root() => Ok(None),
            opened => opened.if_present().context("open", path),
        }
    }

    fn has_root(&self) -> bool {
        self.fs.list("").is_ok()
    }

    /// The version of an open object. The caller holds its lock.
    pub(super) fn version_of(&self, key: &Key, stat: Stat) -> Result<Version> {
        Ok(version(stat, self.generations.token(&*self.fs, key.as_str())?))
    }

    /// The intent that readers must honour. Its writer may not have synced it yet, and whatever a
    /// caller concludes from it, such as that a session needs no deleting, must outlast a power cut.
    fn committed_intent(&self) -> Result<Option<Intent>> {
        let intent = Intent::load(&*self.fs)?;
        let is_synced = |intent: &Intent| {
            !intent.steps.is_empty() && intent.id == self.synced_intent.load(Relaxed)
        };
        if let Some(intent) = intent.as_ref().filter(|intent| !is_synced(intent)) {
            match intent.sync(&*self.fs) {
                // A read-only medium has nothing to sync.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput
                    ) => {}
                result => result.context("sync", "the store")?,
            }
            self.synced_intent.store(intent.id, Relaxed);
        }
        Ok(intent)
    }

    pub(super) fn read_object(&self, key: &Key, span: &Span) -> Result<Option<Slice>> {
        let mut short_reads = 0;
        loop {
            // The token is read first: a writer renews it only after publishing its intent.
            let token = self.generations.token(&*self.fs, key.as_str())?;
            let intent = self.committed_intent()?;
            let pending =
                intent.as_ref().and_then(|intent| Some((intent.id, intent.step_for(key)?)));
            let Some(content) = self.locate(key, pending.map(|(_, step)| step))? else {
                return Ok(None);
            };
            let mut version = version(content.base.stat, token ^ pending.map_or(0, |(id, _)| id));
            version.len += content.extension.as_ref().map_or(0, |extension| extension.stat.len);
            let range = span.within(version.len);
            let bytes = content.read(range.start, range.end).context("read", key.as_str())?;

            if self.generations.token(&*self.fs, key.as_str())? != token {
                continue;
            }
            if bytes.len() as u64 == range.end - range.start {
                return Ok(Some(Slice { bytes, version }));
            }
            short_reads += 1;
            if short_reads == SHORT_READS {
                return Err(Error::unreadable(key));
            }
        }
    }

    /// Finds the object as it will be once `pending` is carried out, however far that has come.
    fn locate(&self, key: &Key, pending: Option<&Step>) -> Result<Option<Content<F::File>>> {
        let open = |path: &str| self.open_present(path, Access::Read);
        let whole = |base| Content { base, extension: None };
        match pending {
            None => Ok(open(key.as_str())?.map(whole)),
            Some(Step::Replace { path, from }) if path == key.as_str() => match open(from)? {
                Some(staged) => Ok(Some(whole(staged))),
                None => Ok(open(path)?.map(whole)),
            },
            Some(Step::Extend { path, keep, from }) => {
                // The staged file goes last, so if it is gone the log is complete.
                let extension = open(from)?;
                Ok(open(path)?.map(|mut base| {
                    base.stat.len = if extension.is_some() { *keep } else { base.stat.len };
                    Content { base, extension }
                }))
            }
            Some(Step::Replace { .. } | Step::Remove { .. }) => Ok(None),
        }
    }

    pub(super) fn list_folder(&self, folder: &Key) -> Result<Vec<String>> {
        let steps = self.committed_intent()?.map(|intent| intent.steps).unwrap_or_default();
        let listed = self.fs.list(folder.as_str()).if_present().context("list", folder.as_str())?;
        let mut names = listed.unwrap_or_default();
        for step in &steps {
            let gone = step.removed().and_then(Key::new);
            let is_gone = |key: Key| gone.as_ref().is_some_and(|gone| key.is_within(gone));
            names.retain(|name| !Key::new(&format!("{folder}/{name}")).is_some_and(is_gone));
            if let Step::Replace { path, .. } = step {
                let added = Key::new(path).and_then(|key| key.name_in(folder).map(String::from));
                names.extend(added.filter(|added| !names.contains(added)));
            }
        }
        Ok(names)
    }
}

fn version(stat: Stat, token: u64) -> Version {
    Version { generation: stat.identity ^ token, len: stat.len }
}

impl<T: File> Content<T> {
    fn read(&self, start: u64, end: u64) -> std::io::Result<Vec<u8>> {
        let split = self.base.stat.len.clamp(start, end);
        let mut bytes = self.base.file.read_at(start, split - start)?;
        if let Some(extension) = self.extension.as_ref().filter(|_| split < end) {
            bytes.extend(extension.file.read_at(split - self.base.stat.len, end - split)?);
        }
        Ok(bytes)
    }
}
