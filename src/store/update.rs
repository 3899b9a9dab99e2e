//! Changing several parts of a session at once, and replacing its history.

use alloc::{boxed::Box, vec::Vec};

use super::extras::Extras;
use super::source::{Attempt, persist};
use super::task::{Task, runnable};
use super::trim::CapWatch;
use super::{Batch, DocumentChange, InfoChange, Session, SetAside};
use crate::backend::{Capability, Turn, Write};
use crate::log::Encoder;
use crate::{Cursor, Result, Timestamp, ToJson};

/// The acknowledgement of an [`Update`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Updated {
    /// The cursor of the log's last record.
    pub cursor: Cursor,
    /// The version of every document that it wrote.
    pub version: u64,
    /// The torn tail that it found and moved out of the log.
    pub set_aside: Option<SetAside>,
}

/// Writes events, info and documents in one commit: all of them, or none. It creates the session if
/// need be.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Update {
    session: Session,
    batches: Vec<Result<Batch>>,
    replaces: bool,
    extras: Extras,
    expect: Option<Cursor>,
    ts: Option<Timestamp>,
}

impl Update {
    pub(super) fn new(session: &Session, replaces: bool) -> Self {
        Self {
            session: session.clone(),
            batches: Vec::new(),
            replaces,
            extras: Extras::default(),
            expect: None,
            ts: None,
        }
    }

    /// Also appends this event.
    pub fn append(self, event: &(impl ToJson + ?Sized)) -> Self {
        self.add(event.to_json().map(|event| Batch::new([event])))
    }

    /// Also appends these events.
    pub fn append_all(self, events: impl IntoIterator<Item: ToJson>) -> Self {
        self.add(
            events
                .into_iter()
                .map(|event| event.to_json())
                .collect::<Result<Vec<_>>>()
                .map(Batch::new),
        )
    }

    /// Also appends this batch, which may have a time of its own or start a turn.
    pub fn append_batch(self, batch: Batch) -> Self {
        self.add(Ok(batch))
    }

    fn add(mut self, batch: Result<Batch>) -> Self {
        self.batches.push(batch);
        self
    }

    /// Also changes the info.
    pub fn info(mut self, change: InfoChange) -> Self {
        self.extras.info = self.extras.info.then(change);
        self
    }

    /// Also writes or removes a document.
    pub fn document(mut self, change: DocumentChange) -> Self {
        self.extras.add_document(change);
        self
    }

    /// Changes nothing unless this is the log's last record, and fails with `Conflict` if not.
    pub fn expect(self, last: impl Into<Cursor>) -> Self {
        Self { expect: Some(last.into()), ..self }
    }

    /// Uses this time instead of the backend's.
    pub fn ts(self, ts: Timestamp) -> Self {
        Self { ts: Some(ts), ..self }
    }

    fn into_task(mut self) -> Task<Updated> {
        self.session.clone().task(|session| {
            Box::pin(async move {
                session.store().check_writable()?;
                if self.replaces || !self.batches.is_empty() {
                    session.store().require(Capability::Events)?;
                }
                let batches: Vec<_> = self.batches.drain(..).collect::<Result<_>>()?;
                let mut turn = None;
                persist!(self.attempt(&batches, &mut turn).await)
            })
        })
    }

    async fn attempt(&mut self, batches: &[Batch], turn: &mut Option<Turn>) -> Attempt<Updated> {
        let session = &self.session;
        let (era, _) = session.known_head();
        let mut view = session.look().await?;
        let now = self.ts.unwrap_or_else(|| session.store().backend.now());
        let mut last = view.end.cursor();
        super::append::check_expected(self.expect, last)?;

        if !self.replaces && !batches.is_empty() {
            session.keep_to_cap(&mut view, turn).await?;
        }
        if !self.extras.info.is_empty() {
            // The cap may be about to change.
            session.set_cap_watch(CapWatch::default());
        }

        let mut encoder = view.end.encoder()?;
        if self.replaces {
            (encoder, last) = (Encoder::anew(view.end.highest_seq()), Cursor::START);
            self.extras.base = Some(view.end.highest_seq());
        }
        let first = encoder.cursor().seq;
        for batch in batches {
            batch.encode(&mut encoder, &mut last, now)?;
        }
        let writes_log = self.replaces || encoder.cursor().seq > first;
        // Writing the info too is also what makes several batches atomic on files.
        self.extras.is_activity = writes_log;
        let mut prepared = session.prepare(&view, &self.extras, last, now).await?;
        let has_nothing_to_create = !view.exists() && !writes_log && self.extras.only_removes();
        if prepared.commit.writes.is_empty() || has_nothing_to_create {
            return Ok(Updated { cursor: last, version: prepared.revision, set_aside: None });
        }
        if writes_log {
            let (key, keep, bytes) =
                (session.keys().log.clone(), view.end.torn().start, encoder.take());
            prepared.commit.writes.push(if self.replaces {
                Write::Blob { key, bytes }
            } else {
                Write::Log { key, keep, bytes, barrier: None }
            });
        }

        let overwritten = Some(&view).filter(|_| writes_log);
        let (version, set_aside) =
            session.commit_setting_aside(prepared.commit, overwritten, turn).await?;
        if writes_log {
            session.remember_written(era, prepared.instance, &encoder, version);
        } else if version.is_some() {
            session.remember(era, prepared.instance, view.head());
        }
        Ok(Updated { cursor: last, version: prepared.revision, set_aside })
    }
}

runnable!(Update => Updated);
