//! Appending.

use alloc::{boxed::Box, vec::Vec};

use super::source::{Attempt, Interrupt, persist};
use super::task::{Task, runnable};
use super::{Session, SetAside};
use crate::backend::{Commit, Turn, Write};
use crate::log::{Encoder, End};
use crate::{Cursor, Error, Event, Result, Subject, Timestamp};

/// One append, as data for [`Session::append_each`]: events that become visible together.
#[derive(Clone, Debug)]
pub struct Batch {
    events: Vec<Event>,
    expect: Option<Cursor>,
    ts: Option<Timestamp>,
}

impl Batch {
    /// A batch of these events.
    pub fn new(events: impl Into<Vec<Event>>) -> Self {
        Self { events: events.into(), expect: None, ts: None }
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
    pub(super) fn new(session: &Session, events: Result<Vec<Event>>) -> Self {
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
        self.store().check_writable()?;
        let mut progress = Progress::default();
        persist!(self.try_write(batches, &mut progress).await)
    }

    async fn try_write(
        &self,
        batches: &[Batch],
        progress: &mut Progress,
    ) -> Attempt<Vec<Result<Receipt>>> {
        let (era, known) = self.known_head();
        let is_first_try = !core::mem::replace(&mut progress.has_tried_known_head, true);
        let known = known.filter(|(_, end)| is_first_try && end.torn().is_empty());
        let (view, end) = if let Some((_, end)) = known {
            (None, end)
        } else {
            let view = self.look().await?;
            let end = view.end;
            (Some(view), end)
        };

        let now = self.store().backend.now();
        let mut encoder = end.encoder()?;
        let mut results = self.encode(batches, &mut encoder, end.cursor(), now);
        let log = &self.keys().log;
        let is_idle = encoder.cursor().seq == end.highest_seq();
        let (mut commit, instance) = match &view {
            // No commit will check the remembered end, so it can't be trusted.
            None if is_idle => return Err(Interrupt::Changed),
            Some(_) if is_idle => return Ok(results),
            Some(view) => self.commit_on(view, now).await?,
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
        let head = version.map(|version| (version, End::written(encoder.cursor(), version.len)));
        self.remember(era, instance, head);
        Ok(results)
    }

    fn encode(
        &self,
        batches: &[Batch],
        encoder: &mut Encoder,
        mut last: Cursor,
        now: Timestamp,
    ) -> Vec<Result<Receipt>> {
        let mut encode = |batch: &Batch| {
            if let Some(expected) = batch.expect.filter(|expected| !expected.matches(last)) {
                return Err(Error::Conflict { subject: Subject::NONE, expected, actual: last });
            }
            let ts = batch.ts.unwrap_or(now);
            if !batch.events.is_empty() {
                last = encoder.push(&batch.events, ts)?;
            }
            Ok(Receipt { seq: last.seq, ts, cursor: last, set_aside: None })
        };
        batches
            .iter()
            .map(|batch| encode(batch).map_err(|error| error.in_session(self.id())))
            .collect()
    }
}
