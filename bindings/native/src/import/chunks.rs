//! Reading a source's bytes, compressed or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use logkeel_core::Result;
use logkeel_core::jsonl::Cleaner;
use ruzstd::decoding::StreamingDecoder;

use super::reading;

const CHUNK_BYTES: usize = 256 << 10;

/// A file's bytes, a chunk at a time.
pub(super) struct Chunks<'a> {
    path: PathBuf,
    /// Shares its position with the one being read.
    file: File,
    reader: Box<dyn Read + 'a>,
}

impl<'a> Chunks<'a> {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = reading(path, File::open(path))?;
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zst")) {
            Self::of(
                path,
                &file,
                Frames::Between(Some(BufReader::new(reading(path, file.try_clone())?))),
            )
        } else {
            Self::of(path, &file, reading(path, file.try_clone())?)
        }
    }

    /// The bytes that `reader` makes of `file`.
    pub(super) fn of(path: &Path, file: &File, reader: impl Read + 'a) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            file: reading(path, file.try_clone())?,
            reader: Box::new(reader),
        })
    }

    /// Empty at the end.
    pub(super) fn next(&mut self) -> Result<Vec<u8>> {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        reading(&self.path, self.reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk))?;
        Ok(chunk)
    }

    /// Adds what `cleaner` makes of the next chunk to `text`, and tells whether that was the end.
    pub(super) fn next_lines(&mut self, cleaner: &mut Cleaner, text: &mut Vec<u8>) -> Result<bool> {
        let chunk = self.next()?;
        if chunk.is_empty() { cleaner.finish(text) } else { cleaner.push(&chunk, text) }
            .map(|()| chunk.is_empty())
    }

    pub(super) fn position(&mut self) -> Result<u64> {
        reading(&self.path, self.file.stream_position())
    }
}

/// A Zstandard file, which may be several frames.
enum Frames {
    Between(Option<BufReader<File>>),
    Inside(Box<StreamingDecoder<BufReader<File>, ruzstd::decoding::FrameDecoder>>),
}

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Self::Inside(frame) = self
                && let count @ 1.. = frame.read(buffer)?
            {
                return Ok(count);
            }
            let mut file = match std::mem::replace(self, Self::Between(None)) {
                Self::Between(None) => return Ok(0),
                Self::Between(Some(file)) => file,
                Self::Inside(frame) => {
                    let stated = frame.decoder.get_checksum_from_data();
                    if stated.is_some() && stated != frame.decoder.get_calculated_checksum() {
                        return Err(io::Error::other("its Zstandard checksum is wrong"));
                    }
                    frame.into_inner()
                }
            };
            if !file.fill_buf()?.is_empty() {
                *self =
                    Self::Inside(Box::new(StreamingDecoder::new(file).map_err(io::Error::other)?));
            }
        }
    }
}
