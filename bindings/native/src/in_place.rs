//! Reading the end of any JSON Lines file where it lies.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use logkeel_core::jsonl::{self, Decoded, TailBounds};
use logkeel_core::log::{Search, Step};
use logkeel_core::op::Task;
use logkeel_core::{Error, Result};

use crate::files::disk::Disk;
use crate::files::fs::{Access, File, IoResult};

/// A JSON Lines file that any program wrote, beneath a root. Reading creates and changes nothing.
///
/// To read all of a file, give its bytes to a [`jsonl::Decoder`].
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
        Task::new(Box::pin(async move { file.read_tail(bounds) }), crate::threads::drive)
    }

    fn read_tail(&self, bounds: TailBounds) -> Result<Option<Decoded>> {
        // Bad bounds are an error even if there is no file.
        jsonl::Tail::new(0, bounds)?;
        let name = self.path.to_string_lossy();
        let opened = self
            .root
            .open_path(&self.path, Access::Read)
            .and_then(|file| Ok((file.stat()?.len, file)));
        let Some((len, file)) = opened.if_present().context("open", &name)? else {
            return Ok(None);
        };

        let (mut search, mut bytes) = (jsonl::Tail::new(len, bounds)?, Vec::new());
        loop {
            match search.step(&bytes) {
                Step::Read(range) => {
                    bytes = file
                        .read_at(range.start, range.end - range.start)
                        .context("read", &name)?;
                }
                Step::Done(decoded) => return Ok(Some(decoded)),
            }
            if bytes.is_empty() {
                return Err(Error::io(format!(
                    "{} shrank while it was read; try again",
                    name.escape_debug()
                )));
            }
        }
    }
}
