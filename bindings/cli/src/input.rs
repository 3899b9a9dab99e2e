//! Reading a file or standard input as it arrives.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

const CHUNK_BYTES: usize = 256 << 10;

pub(crate) struct Input {
    reader: Box<dyn Read>,
    name: PathBuf,
    buffer: Vec<u8>,
}

impl Input {
    pub(crate) fn stdin() -> Self {
        Self::new(Box::new(io::stdin()), "standard input".as_ref())
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(Box::new(File::open(path).map_err(Failure::input(path))?), path))
    }

    fn new(reader: Box<dyn Read>, name: &Path) -> Self {
        Self { reader, name: name.into(), buffer: vec![0; CHUNK_BYTES] }
    }

    /// Whatever has arrived, without waiting for more. `None` at the end.
    pub(crate) fn next_chunk(&mut self) -> Result<Option<&[u8]>> {
        loop {
            match self.reader.read(&mut self.buffer) {
                Ok(count) => return Ok((count > 0).then(|| &self.buffer[..count])),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::input(&self.name)(error)),
            }
        }
    }
}
