//! Reading any JSON Lines file where it lies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use logkeel_core::jsonl::{self, Decoded, TailBounds};
use logkeel_core::log::{Search, Step};
use logkeel_core::op::Task;
use logkeel_core::{Cursor, Error, Result};

use crate::files::disk::Disk;
use crate::files::disk_file::DiskFile;
use crate::files::fs::{Access, File, IoResult};

const CHUNK_BYTES: u64 = 256 << 10;

/// A JSON Lines file that any program wrote, beneath a root. Reading creates and changes nothing.
///
/// ```
/// use logkeel::{JsonLinesFile, jsonl::TailBounds};
///
/// # let root = tempfile::tempdir().unwrap();
/// # std::fs::write(root.path().join("events.jsonl"), "{\"n\":1}\n{\"n\":2}\n{\"n\"").unwrap();
/// let file = JsonLinesFile::new(&root, "events.jsonl");
/// let tail = file.tail(TailBounds::default().bytes(16)).wait()?.expect("the file exists");
/// assert_eq!(tail.lines.iter().flatten().map(|entry| &entry.raw).collect::<Vec<_>>(), ["{\"n\":2}"]);
/// assert!(tail.truncated);
/// # Ok::<(), logkeel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct JsonLinesFile {
    root: Arc<Disk>,
    path: PathBuf,
}

impl JsonLinesFile {
    /// The file at `path` in `root`. A path that leaves the root, or leads through a symlink, fails
    /// with `UnsafePath` when it is read. The root itself may be a symlink.
    pub fn new(root: impl AsRef<Path>, path: impl Into<PathBuf>) -> Self {
        Self { root: Arc::new(Disk::new(root.as_ref())), path: path.into() }
    }

    /// Reads the last whole lines, and no more of the file than they take. `None` if it is absent.
    pub fn tail(&self, bounds: TailBounds) -> Task<Option<Decoded>> {
        let file = self.clone();
        Task::new(Box::pin(async move { file.read_tail(bounds) }), crate::files::drive)
    }

    /// Opens the file for reading from its start, leaving out the entries up to `after`. `None` if
    /// it is absent.
    pub fn read(&self, after: Option<Cursor>) -> Task<Option<FileReader>> {
        let file = self.clone();
        let open = async move {
            let decoder = Some(jsonl::Decoder::new(after));
            Ok(file.open()?.map(|opened| FileReader { opened, offset: 0, decoder }))
        };
        Task::new(Box::pin(open), crate::files::drive)
    }

    fn open(&self) -> Result<Option<Opened>> {
        let name = self.path.to_string_lossy().into_owned();
        let opened = self
            .root
            .open_path(&self.path, Access::Read)
            .and_then(|file| Ok((file.stat()?.len, file)));
        Ok(opened.if_present().context("open", &name)?.map(|(len, file)| Opened {
            file,
            len,
            name,
        }))
    }

    fn read_tail(&self, bounds: TailBounds) -> Result<Option<Decoded>> {
        // Bad bounds are an error even if there is no file.
        jsonl::Tail::new(0, bounds)?;
        let Some(opened) = self.open()? else { return Ok(None) };
        let (mut search, mut bytes) = (jsonl::Tail::new(opened.len, bounds)?, Vec::new());
        loop {
            match search.step(&bytes) {
                Step::Read(range) => bytes = opened.read(range.start, range.end)?,
                Step::Done(decoded) => return Ok(Some(decoded)),
            }
        }
    }
}

#[derive(Debug)]
struct Opened {
    file: DiskFile,
    len: u64,
    name: String,
}

impl Opened {
    fn read(&self, start: u64, end: u64) -> Result<Vec<u8>> {
        let bytes = self.file.read_at(start, end - start).context("read", &self.name)?;
        if bytes.len() as u64 == end - start {
            return Ok(bytes);
        }
        Err(Error::io(format!(
            "{} shrank while it was read; read it again",
            self.name.escape_debug()
        )))
    }
}

/// Reads a [`JsonLinesFile`] a part at a time, up to where it ended when opened. It blocks.
#[derive(Debug)]
pub struct FileReader {
    opened: Opened,
    offset: u64,
    /// `None` after the end, or an error.
    decoder: Option<jsonl::Decoder>,
}

impl Iterator for FileReader {
    type Item = Result<Decoded>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut decoder = self.decoder.take()?;
        if self.offset == self.opened.len {
            return Some(decoder.finish());
        }
        let end = self.opened.len.min(self.offset + CHUNK_BYTES);
        let decoded = self.opened.read(self.offset, end).and_then(|bytes| decoder.push(&bytes));
        (self.offset, self.decoder) = (end, decoded.is_ok().then_some(decoder));
        Some(decoded)
    }
}
