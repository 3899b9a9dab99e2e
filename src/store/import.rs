//! Importing a JSON Lines file.

use alloc::{boxed::Box, vec::Vec};

use super::Session;
use super::session::View;
use super::source::{Attempt, persist};
use super::staging::{STAGE_BYTES, Staging};
use super::task::Task;
use crate::backend::{Turn, Write};
use crate::jsonl::{Events, Format, Sniffer};
use crate::log::{Decoder, Encoder, End};
use crate::{Cursor, Error, Event, Result, Subject, Timestamp};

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
/// and keeps its events and times, and so its cursors up to any line that another program added.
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
    staging: Staging,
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
            staging: Staging::new(session),
        }
    }

    /// Takes the file's next bytes, which may be cut anywhere. An error names the bad line.
    pub fn push(mut self, chunk: impl Into<Vec<u8>>) -> Task<Self> {
        let chunk = chunk.into();
        self.session.clone().task(|_| {
            Box::pin(async move {
                let result = self.take(&chunk).await;
                self.staging.discard_on_failure(result).await.map(|()| self)
            })
        })
    }

    /// Ends the file and publishes the session. It fails with `AlreadyExists` if that has records.
    pub fn finish(mut self) -> Task<Imported> {
        self.session.clone().task(|_| {
            Box::pin(async move {
                let result = self.publish().await;
                self.staging.discard_on_failure(result).await
            })
        })
    }

    /// Gives up, and removes what was staged.
    pub fn abort(self) -> Task<()> {
        self.session.clone().task(|_| Box::pin(async move { self.staging.discard().await }))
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
        if self.staging.is_empty() {
            // Publishing checks again. This only spares a long import that is bound to fail.
            persist!(self.session.look_for_room().await)?;
        }
        self.staging.add(&self.encoder.take()).await
    }

    async fn publish(&mut self) -> Result<Imported> {
        self.session.store().check_writable()?;
        let torn = self.encode(&[], true)?;
        if !self.staging.is_empty() {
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
        let (mut commit, instance) = session.commit_on(&view, self.now).await?;
        if self.staging.is_empty() {
            commit.writes.push(Write::Blob { key: log, bytes: unstaged.into() });
        } else {
            self.staging.publish(log, &mut commit).await?;
        }
        let (version, _) = session.commit_setting_aside(commit, Some(&view), turn).await?;
        let head =
            version.map(|version| (version, End::written(self.encoder.cursor(), version.len)));
        session.remember(era, instance, head);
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
