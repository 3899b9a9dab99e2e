//! Reading a source's lines, compressed or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use logkeel_core::Skipped;
use logkeel_core::jsonl::Cleaner;
use logkeel_core::{Json, Result, Timestamp, jsonl};
use ruzstd::decoding::StreamingDecoder;

use super::{Format, Source, reading};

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

    /// Adds what `cleaner` makes of the next chunk to `text`, and tells whether that was the end.
    pub(super) fn next_lines(&mut self, cleaner: &mut Cleaner, text: &mut Vec<u8>) -> Result<bool> {
        let chunk = self.next()?;
        if chunk.is_empty() { cleaner.finish(text) } else { cleaner.push(&chunk, text) }
            .map(|()| chunk.is_empty())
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

/// What a reading left out.
#[derive(Default)]
pub(super) struct LeftOut {
    pub(super) torn: u64,
    pub(super) skipped: Skipped,
}

/// Gives `visit` the lines of each chunk and how far into the file it reached, for as long as it
/// asks for more.
pub(super) fn read(
    path: &Path,
    source: &Source,
    mut visit: impl FnMut(Vec<Line>, u64) -> Result<bool>,
) -> Result<LeftOut> {
    let has_envelope = matches!(source.format, Format::AiApp | Format::Logkeel);
    let mut cleaner = if source.skips_bad_lines { Cleaner::skipping() } else { Cleaner::new() };
    let (mut chunks, mut bare, mut enveloped) =
        (Chunks::open(path)?, jsonl::Events::new(), jsonl::Decoder::new(None));
    loop {
        let (mut text, mut events, mut decoded, mut torn) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let is_over = chunks.next_lines(&mut cleaner, &mut text)?;
        if has_envelope {
            decoded = enveloped.push(&text)?.lines;
        } else {
            bare.push(&text, &mut events)?;
        }
        if is_over && has_envelope {
            let last = enveloped.clone().finish()?;
            torn = last.torn;
            decoded.extend(last.lines);
        } else if is_over {
            torn = std::mem::take(&mut bare).finish_file(&mut events)?;
        }
        let mut lines: Vec<_> = events
            .into_iter()
            .map(|event| Line { event, seq: None, ts: None, entry: None })
            .collect();
        for line in decoded {
            match line {
                Ok(entry) => lines.push(without_envelope(entry)?),
                Err(damage) => cleaner.tolerate(damage)?,
            }
        }
        if !visit(lines, chunks.position()?)? || is_over {
            return Ok(LeftOut { torn, skipped: cleaner.skipped() });
        }
    }
}

fn without_envelope(entry: jsonl::Entry) -> Result<Line> {
    let seq = entry.cursor.map(logkeel_core::Cursor::seq);
    Ok(Line { event: Json::from_raw(&entry.raw)?, seq, ts: entry.ts, entry: Some(entry) })
}
