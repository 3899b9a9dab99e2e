//! Reading a source's lines, compressed or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use logkeel_core::{Json, Result, Timestamp, jsonl};
use ruzstd::decoding::StreamingDecoder;

use super::{Format, reading};

const CHUNK_BYTES: u64 = 256 << 10;

/// A file's bytes, a chunk at a time.
pub(super) struct Chunks {
    path: PathBuf,
    /// Shares its position with the one being read.
    file: File,
    reader: Box<dyn Read>,
}

impl Chunks {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = reading(path, File::open(path))?;
        let plain = reading(path, file.try_clone())?;
        let reader: Box<dyn Read> =
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zst")) {
                Box::new(Frames::Between(Some(BufReader::new(plain))))
            } else {
                Box::new(plain)
            };
        Ok(Self { path: path.into(), file, reader })
    }

    /// Empty at the end.
    pub(super) fn next(&mut self) -> Result<Vec<u8>> {
        let mut chunk = Vec::new();
        reading(&self.path, self.reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk))?;
        Ok(chunk)
    }

    fn position(&mut self) -> Result<u64> {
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

/// One line, with whatever envelope its format has taken off.
pub(super) struct Line {
    pub(super) event: Json,
    pub(super) seq: Option<u64>,
    pub(super) ts: Option<Timestamp>,
    /// What it was read from, if that had an envelope.
    pub(super) entry: Option<jsonl::Entry>,
}

/// Gives `visit` the lines of each chunk and how far into the file it reached, for as long as it
/// asks for more. Returns the length of a torn tail.
pub(super) fn read(
    path: &Path,
    format: Format,
    mut visit: impl FnMut(Vec<Line>, u64) -> Result<bool>,
) -> Result<u64> {
    let has_envelope = matches!(format, Format::AiApp | Format::Logkeel);
    let (mut chunks, mut bare, mut enveloped) =
        (Chunks::open(path)?, jsonl::Events::new(), jsonl::Decoder::new(None));
    loop {
        let chunk = chunks.next()?;
        let (mut events, is_over) = (Vec::new(), chunk.is_empty());
        let (lines, torn) = match (has_envelope, is_over) {
            (true, false) => unwrap(enveloped.push(&chunk)?)?,
            (true, true) => unwrap(enveloped.clone().finish()?)?,
            (false, false) => bare.push(&chunk, &mut events).map(|()| (Vec::new(), 0))?,
            (false, true) => (Vec::new(), std::mem::take(&mut bare).finish_file(&mut events)?),
        };
        let events =
            events.into_iter().map(|event| Line { event, seq: None, ts: None, entry: None });
        if !visit(events.chain(lines).collect(), chunks.position()?)? || is_over {
            return Ok(torn);
        }
    }
}

fn unwrap(decoded: jsonl::Decoded) -> Result<(Vec<Line>, u64)> {
    let lines = decoded.lines.into_iter().map(|line| {
        let entry = line?;
        let seq = entry.cursor.map(logkeel_core::Cursor::seq);
        Ok(Line { event: Json::from_raw(&entry.raw)?, seq, ts: entry.ts, entry: Some(entry) })
    });
    Ok((lines.collect::<Result<_>>()?, decoded.torn))
}
