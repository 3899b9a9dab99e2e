//! Reading a file or standard input as it arrives.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use logkeel::{Json, SessionId, jsonl, limits, wire};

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

    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::stdin());
        }
        Ok(Self::new(Box::new(File::open(path).map_err(Failure::input(path))?), path))
    }

    fn new(reader: Box<dyn Read>, name: &Path) -> Self {
        Self { reader, name: name.into(), buffer: vec![0; CHUNK_BYTES] }
    }

    /// Its first bytes, which are still to be read afterwards.
    pub(crate) fn peek(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader
            .by_ref()
            .take(count)
            .read_to_end(&mut start)
            .map_err(Failure::input(&self.name))?;
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(io::Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    /// All of its JSON lines, which are for the session `id`.
    pub(crate) fn all_events(mut self, id: &SessionId) -> Result<Vec<Json>> {
        let (mut lines, mut events) = (jsonl::Events::new(), Vec::new());
        while let Some(chunk) = self.next_chunk()? {
            lines.push(chunk, &mut events).map_err(|error| error.in_session(id))?;
        }
        lines.finish(&mut events).map_err(|error| error.in_session(id))?;
        Ok(events)
    }

    /// All of it, as one JSON value.
    pub(crate) fn one_value(mut self) -> Result<Json> {
        // Enough for any value within the limits, in UTF-16 and indented.
        let most = 4 * limits::EVENT_BYTES;
        let bytes = self.peek(most as u64)?;
        if bytes.len() == most {
            return Err(Failure::InFile(wire::too_large(), self.name));
        }
        wire::whole_file(&bytes).map_err(Failure::in_file(&self.name))
    }

    pub(crate) fn name(&self) -> &Path {
        &self.name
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
