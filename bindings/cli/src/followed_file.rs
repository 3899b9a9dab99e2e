//! Following a file that another program writes, and may rewrite or replace.
//!
//! It is the same file for as long as it has the same bytes at its start and just before the place
//! reached. So a program that saves by writing everything again is followed with no repeat.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use logkeel::jsonl::{self, Decoded, Decoder, TailBounds};
use logkeel::log::{Search, Step};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::failure::{Failure, Result};

/// How long it waits for a notification before it looks anyway, and for a rewrite to end.
const PATIENCE: Duration = Duration::from_secs(1);
const MARK_BYTES: u64 = 4 << 10;
const CHUNK_BYTES: u64 = 256 << 10;

pub(crate) enum News {
    Lines(Decoded),
    /// What was read is no longer there. The lines that follow are from the start.
    Rewritten,
}

pub(crate) struct FollowedFile {
    path: PathBuf,
    decoder: Decoder,
    offset: u64,
    /// The first bytes, and those before the offset.
    marks: (Vec<u8>, Vec<u8>),
    /// The length at which the file was first seen not to fit the marks, and when.
    misfit: Option<(u64, Instant)>,
    changes: Receiver<()>,
    _sources: (Option<RecommendedWatcher>, mpsc::SyncSender<()>),
}

impl FollowedFile {
    /// Also gives the file's last lines, up to its last newline.
    pub(crate) fn open(path: &Path, bounds: TailBounds) -> Result<(Self, Decoded)> {
        let (sender, changes) = mpsc::sync_channel(1);
        let watcher = watch(path, sender.clone());
        let failure = Failure::input(path);
        let file = File::open(path).map_err(&failure)?;
        let end = last_line_end(&file).map_err(&failure)?;

        let (mut search, mut bytes) = (jsonl::Tail::new(end, bounds)?, Vec::new());
        let mut tail = loop {
            match search.step(&bytes) {
                Step::Read(range) => {
                    bytes = read_exact(&file, range.start, range.end).map_err(&failure)?;
                }
                Step::Done(tail) => break tail,
            }
        };
        // A batch that is unfinished may yet be finished.
        let offset = end - std::mem::take(&mut tail.torn);
        let marks = read_marks(&file, offset).map_err(&failure)?;
        let decoder = Decoder::following(&marks.1, offset);
        let path = path.into();
        Ok((
            Self {
                path,
                decoder,
                offset,
                marks,
                misfit: None,
                changes,
                _sources: (watcher, sender),
            },
            tail,
        ))
    }

    /// Waits until there is something to tell. A file that is missing is waited for.
    pub(crate) fn next(&mut self) -> Result<News> {
        loop {
            match self.look() {
                Ok(Some(news)) => return Ok(news?),
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Failure::input(&self.path)(error));
                }
                // Being told or waiting in vain, it looks again.
                _ => drop(self.changes.recv_timeout(PATIENCE)),
            }
        }
    }

    fn look(&mut self) -> io::Result<Option<logkeel::Result<News>>> {
        let file = File::open(&self.path)?;
        let (len, chunk) =
            (file.metadata()?.len(), read(&file, self.offset, self.offset + CHUNK_BYTES)?);
        // After the chunk, so that they vouch for it.
        if read_marks(&file, self.offset)? != self.marks {
            return Ok(self.start_over(len).then_some(Ok(News::Rewritten)));
        }
        self.misfit = None;
        if chunk.is_empty() {
            return Ok(None);
        }
        let (first, last) = &mut self.marks;
        first.extend(chunk.iter().take(index(MARK_BYTES) - first.len()));
        last.extend(&chunk);
        last.drain(..last.len().saturating_sub(index(MARK_BYTES)));
        self.offset += chunk.len() as u64;
        Ok(Some(self.decoder.push(&chunk).map(News::Lines)))
    }

    /// Starts over, unless the file may be in the middle of being written again as it was.
    fn start_over(&mut self, len: u64) -> bool {
        let (_, since) = *self
            .misfit
            .insert(self.misfit.filter(|&(then, _)| then == len).unwrap_or((len, Instant::now())));
        let is_certain = len >= self.offset || since.elapsed() >= PATIENCE;
        if is_certain {
            (self.decoder, self.offset) = (Decoder::following(&[], 0), 0);
            (self.marks, self.misfit) = Default::default();
        }
        is_certain
    }
}

/// Watches the folder, since the file itself may be replaced. Without that, patience will do.
fn watch(path: &Path, changed: mpsc::SyncSender<()>) -> Option<RecommendedWatcher> {
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    // If the channel is full, a look is due anyway.
    let mut watcher = RecommendedWatcher::new(
        move |_| {
            changed.try_send(()).ok();
        },
        config,
    )
    .ok()?;
    watcher.watch(path.canonicalize().ok()?.parent()?, RecursiveMode::NonRecursive).ok()?;
    Some(watcher)
}

fn index(bytes: u64) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}

fn read(mut file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(end - start).read_to_end(&mut bytes).map(|_| bytes)
}

fn read_exact(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let bytes = read(file, start, end)?;
    if bytes.is_empty() {
        Err(io::Error::other("it shrank while it was read; try again"))
    } else {
        Ok(bytes)
    }
}

fn read_marks(file: &File, offset: u64) -> io::Result<(Vec<u8>, Vec<u8>)> {
    Ok((
        read(file, 0, offset.min(MARK_BYTES))?,
        read(file, offset.saturating_sub(MARK_BYTES), offset)?,
    ))
}

fn last_line_end(file: &File) -> io::Result<u64> {
    let mut end = file.metadata()?.len();
    while end > 0 {
        let start = end.saturating_sub(CHUNK_BYTES);
        if let Some(newline) = read(file, start, end)?.iter().rposition(|&byte| byte == b'\n') {
            return Ok(start + newline as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}
