//! Importing a JSON Lines file.

use alloc::{boxed::Box, vec::Vec};

use super::Session;
use super::session::View;
use super::source::{Attempt, Interrupt, persist};
use super::task::Task;
use crate::backend::{Commit, Durability, Key, Span, Turn, Version, Write};
use crate::jsonl::{Events, Format, Sniffer};
use crate::log::{Decoder, Encoder, End};
use crate::{Cursor, Error, Event, Result, Subject, Timestamp};

/// How many encoded bytes wait in memory before they are staged.
const STAGE_BYTES: usize = 1 << 20;

/// The result of an [`Import`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// The cursor of the last record, whose `seq` is the number of records.
    pub cursor: Cursor,
    /// How many bytes were left out because the file stops in the middle of a record.
    pub torn: u64,
}

/// An import under way: each line of a file becomes one record, unchanged, in bounded memory.
///
/// The session appears whole at [`finish`](Self::finish), or not at all. A logkeel log is verified,
/// and keeps its events, times and cursors.
///
/// Each step takes the import and gives it back, so that a failed one can't be continued. A failure
/// removes what was staged. An import that is dropped leaves that until the session is deleted.
///
/// ```
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// let mut import = store.session("chat")?.import();
/// for chunk in ["{\"n\":1}\n{\"n\"", ":2}\n"] {
///     import = import.push(chunk).wait()?;
/// }
/// assert_eq!(import.finish().wait()?.cursor.seq(), 2);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "an import stores nothing until it is finished"]
pub struct Import {
    session: Session,
    input: Input,
    encoder: Encoder,
    now: Timestamp,
    staged: Key,
    staged_len: u64,
}

#[derive(Debug)]
enum Input {
    Sniffing(Sniffer),
    Log(Box<Decoder>),
    Plain(Events),
}

impl Import {
    pub(super) fn new(session: &Session) -> Self {
        let backend = &session.store().backend;
        Self {
            session: session.clone(),
            input: Input::Sniffing(Sniffer::new()),
            encoder: Encoder::resume(0, 0, false),
            now: backend.now(),
            staged: session.keys().staged(backend.unique()),
            staged_len: 0,
        }
    }

    /// Takes the file's next bytes, which may be cut anywhere. An error names the bad line.
    pub fn push(mut self, chunk: impl Into<Vec<u8>>) -> Task<Self> {
        let chunk = chunk.into();
        self.session.clone().task(|_| {
            Box::pin(async move {
                let result = self.take(&chunk).await;
                self.clean_up_after(result).await.map(|()| self)
            })
        })
    }

    /// Ends the file and publishes the session. It fails with `AlreadyExists` if that has records.
    pub fn finish(mut self) -> Task<Imported> {
        self.session.clone().task(|_| {
            Box::pin(async move {
                let result = self.publish().await;
                self.clean_up_after(result).await
            })
        })
    }

    /// Gives up, and removes what was staged.
    pub fn abort(self) -> Task<()> {
        self.session.clone().task(|_| Box::pin(async move { self.discard().await }))
    }

    async fn take(&mut self, chunk: &[u8]) -> Result<()> {
        self.encode(chunk, false)?;
        if self.encoder.waiting_bytes() >= STAGE_BYTES {
            self.stage().await?;
        }
        Ok(())
    }

    /// Returns how many bytes of the input were torn.
    fn encode(&mut self, chunk: &[u8], is_over: bool) -> Result<u64> {
        let mut torn = 0;
        match &mut self.input {
            Input::Sniffing(sniffer) => {
                let Some((format, start)) = sniffer.push(chunk, is_over) else { return Ok(0) };
                self.input = match format {
                    Format::Log => Input::Log(Box::default()),
                    Format::Plain => Input::Plain(Events::new()),
                };
                return self.encode(&start, is_over);
            }
            Input::Log(decoder) => {
                let first = decoder.push(chunk);
                let last = is_over.then(|| core::mem::take(&mut **decoder).finish());
                for decoded in [first].into_iter().chain(last) {
                    if let Some(&damage) = decoded.damage.first() {
                        return Err(damage.into());
                    }
                    for record in &decoded.records {
                        self.encoder.push(&[Event::from_raw(record.raw())?], record.ts)?;
                    }
                    torn = decoded.torn;
                }
            }
            Input::Plain(lines) => {
                let mut events = Vec::new();
                lines.push(chunk, &mut events)?;
                match is_over.then(|| lines.torn()) {
                    Some(Some(bytes)) => torn = bytes,
                    Some(None) => core::mem::take(lines).finish(&mut events)?,
                    None => {}
                }
                for event in events.chunks(1) {
                    self.encoder.push(event, self.now)?;
                }
            }
        }
        Ok(torn)
    }

    async fn stage(&mut self) -> Result<()> {
        if self.staged_len == 0 {
            // Publishing checks again. This only spares a long import that is bound to fail.
            persist!(self.session.look_for_room().await)?;
        }
        let (bytes, mut turn) = (self.encoder.take(), None);
        persist!(self.try_stage(&bytes, &mut turn).await)?;
        self.staged_len += bytes.len() as u64;
        Ok(())
    }

    async fn try_stage(&self, bytes: &[u8], turn: &mut Option<Turn>) -> Attempt<()> {
        let key = self.staged.clone();
        let commit = Commit {
            checks: [(key.clone(), self.staged_version().await?)].into(),
            writes: [Write::Log { key, keep: self.staged_len, bytes: bytes.into(), barrier: None }]
                .into(),
            durability: Durability::Relaxed,
            turn: None,
        };
        self.session.store().commit(commit, turn).await.map(drop)
    }

    /// Fails if the staged bytes are gone, which deleting the session does.
    async fn staged_version(&self) -> Result<Option<Version>> {
        let [staged] = self.session.store().read([(&self.staged, Span::Last(0))]).await?;
        let version = staged.map(|staged| staged.version);
        if version.map_or(0, |version| version.len) == self.staged_len {
            Ok(version)
        } else {
            Err(Error::Deleted { subject: Subject::NONE })
        }
    }

    async fn publish(&mut self) -> Result<Imported> {
        self.session.store().check_writable()?;
        let torn = self.encode(&[], true)?;
        if self.staged_len > 0 {
            self.stage().await?;
        }
        let (unstaged, mut turn) = (self.encoder.take(), None);
        persist!(self.try_publish(&unstaged, &mut turn).await)?;
        Ok(Imported { cursor: self.encoder.cursor(), torn })
    }

    async fn try_publish(&self, unstaged: &[u8], turn: &mut Option<Turn>) -> Attempt<()> {
        let (session, log) = (&self.session, self.session.keys().log.clone());
        let (era, _) = session.known_head();
        let view = session.look_for_room().await?;
        if !view.end.torn().is_empty() {
            session.set_aside(&view, turn).await?;
            return Err(Interrupt::Changed);
        }
        let (mut commit, instance) = session.commit_on(&view, self.now).await?;
        if self.staged_len > 0 {
            commit.checks.push((self.staged.clone(), self.staged_version().await?));
            commit.writes.push(Write::Rename { from: self.staged.clone(), to: log });
        } else {
            commit.writes.push(Write::Blob { key: log, bytes: unstaged.into() });
        }
        let version = session.store().commit(commit, turn).await?;
        let head =
            version.map(|version| (version, End::written(self.encoder.cursor(), version.len)));
        session.remember(era, instance, head);
        Ok(())
    }

    async fn clean_up_after<T>(&self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            // The first error is the one to report. Bytes that stay behind are never read.
            self.discard().await.ok();
        }
        result
    }

    async fn discard(&self) -> Result<()> {
        if self.staged_len > 0 {
            self.session.store().remove(&self.staged).await?;
        }
        Ok(())
    }
}

impl Session {
    async fn look_for_room(&self) -> Attempt<View> {
        let view = self.look().await?;
        if view.end.highest_seq() > 0 {
            return Err(Error::AlreadyExists { subject: Subject::NONE }.into());
        }
        Ok(view)
    }
}
