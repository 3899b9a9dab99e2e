//! Reading, with no lock and no write.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use logkeel_core::backend::{Key, Slice, Span, Version};
use logkeel_core::{Error, Result};

use super::Volume;
use super::fs::{Access, File, FileSystem, IoResult, Stat};
use super::intent::Step;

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

/// How many times a read may find a file shorter than its `stat` just said, before the file counts as
/// unreadable.
const SHORT_READS: u32 = 100;

impl<F: FileSystem> Volume<F> {
    pub(super) fn open_present(
        &self,
        path: &str,
        access: Access,
    ) -> Result<Option<Opened<F::File>>> {
        let opened =
            self.fs.open(path, access).and_then(|file| Ok(Opened { stat: file.stat()?, file }));
        self.if_present(opened).context("open", path)
    }

    /// Turns "not found" into `None`, also if a stray file stands where a folder would be.
    fn if_present<T>(&self, result: io::Result<T>) -> io::Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotADirectory && self.fs.list("").is_ok() => {
                Ok(None)
            }
            result => result.if_present(),
        }
    }

    /// The version of an open object. The caller holds its lock.
    pub(super) fn version_of(&self, key: &Key, stat: Stat) -> Result<Version> {
        Ok(version(stat, self.generations.token(&*self.fs, key.as_str())?))
    }

    pub(super) fn read_object(&self, key: &Key, span: &Span) -> Result<Option<Slice>> {
        let (mut short_reads, mut first_loss) = (0, None);
        loop {
            // The token is read first: a writer renews it only after publishing its intent.
            let token = self.generations.token(&*self.fs, key.as_str())?;
            let pending = self.pending.get(&*self.fs)?;
            let step = pending.as_ref().and_then(|pending| pending.step_for(key.as_str()));
            // A pending append must keep the generation, or a long read would start over at every append.
            let rewrites =
                step.is_some_and(|step| !matches!(step, Step::Extend { appends: true, .. }));
            let intent_id = pending.as_ref().filter(|_| rewrites).map_or(0, |pending| pending.id());
            let Some(content) = self.locate(key, step)? else {
                return Ok(None);
            };
            let mut version = version(content.base.stat, token ^ intent_id);
            version.len += content.extension.as_ref().map_or(0, |extension| extension.stat.len);
            let range = span.within(version.len);
            let bytes = content.read(range.start, range.end).context("read", key.as_str())?;

            if self.generations.token(&*self.fs, key.as_str())? != token {
                let (now, timeout) = (self.fs.now(), self.locks.timeout().get());
                if now.saturating_sub(*first_loss.get_or_insert(now)) >= timeout {
                    return Err(Error::timeout(
                        timeout,
                        &format!("other writers to stop replacing {key}"),
                    ));
                }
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
            Some(Step::Extend { path, keep, from, .. }) => {
                // The staged file is removed last, so if it is gone the log is complete.
                let extension = open(from)?;
                Ok(open(path)?.map(|mut base| {
                    // In a copy of a live folder, the log may be older than the intent, and shorter than
                    // `keep`.
                    let extension = extension.filter(|_| base.stat.len >= *keep);
                    base.stat.len = if extension.is_some() { *keep } else { base.stat.len };
                    Content { base, extension }
                }))
            }
            Some(Step::Replace { .. } | Step::Remove { .. }) => Ok(None),
        }
    }

    pub(super) fn list_folder(&self, folder: &Key) -> Result<Vec<String>> {
        let pending = self.pending.get(&*self.fs)?;
        let listed =
            self.if_present(self.fs.list(folder.as_str())).context("list", folder.as_str())?;
        let Some(pending) = pending else { return Ok(listed.unwrap_or_default()) };
        let stays = |name: &String| {
            let path = format!("{folder}/{name}");
            pending
                .step_for(&path)
                .is_none_or(|step| step.path() == path && step.removed() != Some(&path))
        };
        let mut names: BTreeSet<_> = listed.into_iter().flatten().filter(stays).collect();
        names.extend(pending.names_added_to(folder));
        Ok(names.into_iter().collect())
    }
}

fn version(stat: Stat, token: u64) -> Version {
    Version { generation: stat.identity ^ token, len: stat.len }
}

impl<T: File> Content<T> {
    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let split = self.base.stat.len.clamp(start, end);
        let mut bytes = self.base.file.read_at(start, split - start)?;
        if let Some(extension) = self.extension.as_ref().filter(|_| split < end) {
            bytes.extend(extension.file.read_at(split - self.base.stat.len, end - split)?);
        }
        Ok(bytes)
    }
}
