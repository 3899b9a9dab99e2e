//! Appending.

use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

use super::extras::Extras;
use super::source::{Attempt, Interrupt, persist};
use super::task::{Task, runnable};
use super::{Session, SetAside};
use crate::backend::{Capability, Commit, Turn, Write};
use crate::log::{Encoder, End};
use crate::{Cursor, Error, Json, Result, Subject, Timestamp};

/// How far back a record's own time may lie and still pass for the present.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

/// One append, as data for [`Session::append_each`]: events that become visible together.
#[derive(Clone, Debug)]
pub struct Batch {
    events: Vec<Json>,
    expect: Option<Cursor>,
    ts: Option<Timestamp>,
    starts_turn: bool,
}

impl Batch {
    /// A batch of these events.
    pub fn new(events: impl Into<Vec<Json>>) -> Self {
        Self { events: events.into(), expect: None, ts: None, starts_turn: false }
    }

    /// See [`Append::expect`].
    #[must_use]
    pub fn expect(self, last: impl Into<Cursor>) -> Self {
        Self { expect: Some(last.into()), ..self }
    }

    /// See [`Append::ts`].
    #[must_use]
    pub fn ts(self, ts: Timestamp) -> Self {
        Self { ts: Some(ts), ..self }
    }

    /// See [`Append::turn`].
    #[must_use]
    pub fn turn(self) -> Self {
        Self { starts_turn: true, ..self }
    }

    /// Encodes it after the record `last`, and moves that on.
    pub(super) fn encode(
        &self,
        encoder: &mut Encoder,
        last: &mut Cursor,
        now: Timestamp,
    ) -> Result<Receipt> {
        check_expected(self.expect, *last)?;
        let ts = self.ts.unwrap_or(now);
        if !self.events.is_empty() {
            if self.starts_turn {
                encoder.start_turn();
            }
            *last = encoder.push(&self.events, ts)?;
        }
        Ok(Receipt { seq: last.seq, ts, cursor: *last, set_aside: None })
    }
}

pub(super) fn check_expected(expect: Option<Cursor>, actual: Cursor) -> Result<()> {
    match expect.filter(|expected| !expected.matches(actual)) {
        Some(expected) => Err(Error::Conflict { subject: Subject::NONE, expected, actual }),
        None => Ok(()),
    }
}

/// The acknowledgement of an append: where the log now ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The number of the last record appended, or of the log's last if the batch was empty.
    pub seq: u64,
    /// The time that the records got.
    pub ts: Timestamp,
    /// The cursor of that record.
    pub cursor: Cursor,
    /// The torn tail that this append found and moved out of the log.
    pub set_aside: Option<SetAside>,
}

/// Appends an event or a batch. An empty batch writes nothing, but its `expect` is checked.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Append {
    session: Session,
    batch: Result<Batch>,
}

impl Append {
    pub(super) fn new(session: &Session, events: Result<Vec<Json>>) -> Self {
        Self { session: session.clone(), batch: events.map(Batch::new) }
    }

    /// Appends only if this is the log's last record, and fails with `Conflict` if not.
    /// [`Cursor::START`] or 0 expects an empty log.
    pub fn expect(self, last: impl Into<Cursor>) -> Self {
        Self { batch: self.batch.map(|batch| batch.expect(last)), ..self }
    }

    /// Gives the records this time instead of the backend's.
    pub fn ts(self, ts: Timestamp) -> Self {
        Self { batch: self.batch.map(|batch| batch.ts(ts)), ..self }
    }

    /// Marks the first record as the start of a turn: a message of the user, with all that answers it.
    pub fn turn(self) -> Self {
        Self { batch: self.batch.map(Batch::turn), ..self }
    }

    fn into_task(self) -> Task<Receipt> {
        self.session.task(|session| {
            Box::pin(async move {
                session.write(&[self.batch?]).await?.pop().expect("each batch has a result")
            })
        })
    }
}

runnable!(Append => Receipt);

/// What one attempt at an append leaves to the next.
#[derive(Default)]
struct Progress {
    /// The remembered end of the log is tried once. It saves all reading while no one else writes.
    has_tried_known_head: bool,
    turn: Option<Turn>,
}

impl Session {
    pub(super) async fn write(&self, batches: &[Batch]) -> Result<Vec<Result<Receipt>>> {
        self.store().require(Capability::Events)?;
        self.store().check_writable()?;
        let mut progress = Progress::default();
        persist!(self.try_write(batches, &mut progress).await)
    }

    async fn try_write(
        &self,
        batches: &[Batch],
        progress: &mut Progress,
    ) -> Attempt<Vec<Result<Receipt>>> {
        let now = self.store().backend.now();
        let last_time = batches.last().and_then(|batch| batch.ts).unwrap_or(now);
        // Such a record wouldn't keep a session with a TTL from expiring, so its info must.
        let is_backdated = now.since_epoch().saturating_sub(last_time.since_epoch()) > CLOCK_SLACK;
        let (era, known) = self.known_head();
        let is_first_try = !core::mem::replace(&mut progress.has_tried_known_head, true);
        let is_plain =
            |end: &End| end.torn().is_empty() && end.cursor().seq < self.cap_watch().look_at;
        let known = known.filter(|(_, end)| is_first_try && !is_backdated && is_plain(end));
        let (view, end) = if let Some((_, end)) = known {
            (None, end)
        } else {
            let mut view = self.look().await?;
            self.keep_to_cap(&mut view, &mut progress.turn).await?;
            let end = view.end;
            (Some(view), end)
        };

        let (mut encoder, mut last) = (end.encoder()?, end.cursor());
        let encode = |batch: &Batch| {
            batch.encode(&mut encoder, &mut last, now).map_err(|error| error.in_session(self.id()))
        };
        let mut results: Vec<_> = batches.iter().map(encode).collect();
        let log = &self.keys().log;
        let is_idle = last == end.cursor();
        let (mut commit, instance) = match &view {
            // No commit will check the remembered end, so it can't be trusted.
            None if is_idle => return Err(Interrupt::Changed),
            Some(_) if is_idle => return Ok(results),
            Some(view) => {
                let is_activity = is_backdated && view.ttl().is_some();
                let extras = Extras { is_activity, ..Extras::default() };
                let prepared = self.prepare(view, &extras, last, now).await?;
                (prepared.commit, prepared.instance)
            }
            None => {
                let checks = [(log.clone(), known.map(|(version, _)| version))].into();
                (Commit { checks, ..self.store().new_commit() }, None)
            }
        };
        let (keep, barrier) = (end.torn().start, encoder.barrier());
        commit.writes.push(Write::Log { key: log.clone(), keep, barrier, bytes: encoder.take() });

        let (version, set_aside) =
            self.commit_setting_aside(commit, view.as_ref(), &mut progress.turn).await?;
        if let Some(first) = results.iter_mut().flatten().next() {
            first.set_aside = set_aside;
        }
        self.remember_written(era, instance, &encoder, version);
        Ok(results)
    }
}
