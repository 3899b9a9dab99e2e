//! Appending.

use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

use super::prepare::LogNote;
use super::retry::RecentKeys;
use super::task::{Task, runnable};
use super::txn::{Attempt, Interrupt, Txn, transact};
use super::view::View;
use super::{Attachment, Batch, Receipt, Session, Update};
use crate::backend::{Capability, Commit, Durability, Landing, Write};
use crate::json::Events;
use crate::log::{Encoder, End};
use crate::{Cursor, Result, Timestamp};

/// How far back a record's own time may lie and still pass for the present.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

/// Appends an event or a batch. An empty batch writes nothing, but its `expect` is checked.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Append {
    session: Session,
    batch: Result<Batch>,
    attachments: Vec<Attachment>,
}

impl Append {
    pub(super) fn new(session: &Session, events: Result<Events>) -> Self {
        Self { session: session.clone(), batch: events.map(Batch::of), attachments: Vec::new() }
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

    /// Makes the append safe to repeat. If one of the last 1,000 records was appended with this key,
    /// which may be any text, nothing is stored. The same events get the first receipt, whatever
    /// `expect` says, and others fail with `KeyReused`. A key goes with its record in a trim or a rewind.
    pub fn key(self, key: &str) -> Self {
        Self { batch: self.batch.map(|batch| batch.key(key)), ..self }
    }

    /// Stores an attachment in the same commit.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    fn into_task(self) -> Task<Receipt> {
        let Self { session, batch, attachments } = self;
        session.task(|session| {
            if attachments.is_empty() {
                return Box::pin(async move {
                    session.write(&[batch?]).await?.pop().expect("each batch has a result")
                });
            }
            let update = attachments.into_iter().fold(session.update().add(batch), Update::attach);
            Box::pin(async move {
                let updated = update.run().await?;
                Ok(Receipt {
                    set_aside: updated.set_aside,
                    ..Receipt::new(updated.cursor, updated.ts)
                })
            })
        })
    }
}

runnable!(Append => Receipt);

/// Appends that share a commit, and what one attempt at it leaves to the next.
struct Writer<'a> {
    session: &'a Session,
    batches: &'a [Batch],
    /// The remembered end of the log is tried once. It saves all reading while no one else writes.
    has_tried_known_head: bool,
    /// Only if a batch may be a retry.
    keys: Option<RecentKeys>,
}

impl Session {
    pub(super) async fn write(&self, batches: &[Batch]) -> Result<Vec<Result<Receipt>>> {
        self.store().require(Capability::Events)?;
        self.store().check_writable()?;
        let keys = batches.iter().any(Batch::may_be_retry).then(|| self.take_keys());
        let mut writer = Writer { session: self, batches, has_tried_known_head: false, keys };
        let results = transact!(self.store(), |txn| writer.attempt(txn).await)?;
        if let Some(keys) = writer.keys {
            self.keep_keys(keys);
        }
        Ok(results)
    }
}

impl Writer<'_> {
    async fn attempt(&mut self, txn: &Txn) -> Attempt<Vec<Result<Receipt>>> {
        let (session, now) = (self.session, self.session.store().backend.now());
        // An old record wouldn't keep a session with a TTL from expiring, so its info must. Any batch
        // may prove to be the last, since those after it may be refused.
        let is_backdated =
            self.batches.iter().any(|batch| batch.ts.is_some_and(|ts| now.since(ts) > CLOCK_SLACK));
        let (era, known) = session.known_head();
        let known = known.filter(|(_, end)| !is_backdated && self.may_trust(end, now));
        self.has_tried_known_head = true;
        // What the usual append has no need of is boxed, to keep its future small.
        let (view, version, end) = if let Some((version, end)) = known {
            (None, Some(version), end)
        } else {
            let view = Box::pin(self.look(txn)).await?;
            let (version, end) = (view.log.version, view.end);
            (Some(view), version, end)
        };

        let (mut encoder, mut last, mut has_retry) = (end.encoder()?, end.cursor(), false);
        let mut encode = |batch: &Batch| {
            let Some(keys) = &mut self.keys else {
                return batch.encode(&mut encoder, &mut last, now);
            };
            if let Some(first) = batch.first_receipt(keys, last)? {
                has_retry = true;
                return Ok(first);
            }
            batch
                .encode(&mut encoder, &mut last, now)
                .inspect(|receipt| batch.note_key(receipt, keys))
        };
        let named = |batch| encode(batch).map_err(|error| error.in_session(session.id()));
        let mut results: Vec<_> = self.batches.iter().map(named).collect();
        if last == end.cursor() {
            return match view {
                _ if has_retry => {
                    Box::pin(session.confirm(session.store().new_commit(), version, txn))
                        .await
                        .map(|()| results)
                }
                // No commit will check the remembered end, so it can't be trusted.
                None => Err(Interrupt::Changed),
                Some(_) => Ok(results),
            };
        }

        let log = session.keys().log.clone();
        let (mut commit, instance) = if let Some(view) = &view {
            let note =
                LogNote { active: view.ttl().filter(|_| is_backdated).map(|_| now), base: None };
            let prepared = Box::pin(session.prepare_log(view, note, now)).await?;
            (prepared.commit, prepared.instance)
        } else {
            (
                Commit { checks: [(log.clone(), version)].into(), ..session.store().new_commit() },
                None,
            )
        };
        let (keep, landing) = (end.torn().start, self.landing(&end, &encoder));
        commit.writes.push(Write::Log { key: log, keep, landing, bytes: encoder.take() });
        let stored = session.commit_setting_aside(commit, view.as_deref(), txn).await;
        if let Some(keys) = &mut self.keys {
            keys.settle(if stored.is_ok() { last } else { end.cursor() });
        }
        let (version, set_aside) = stored?;
        if let Some(first) = results.iter_mut().flatten().next() {
            first.set_aside = set_aside;
        }
        session.remember_written(era, instance, &encoder, version);
        Ok(results)
    }

    /// A hole is a torn tail only in the last batch. So nothing may land before an earlier batch has:
    /// one of this commit's, or the last of a writer that may have died before its sync.
    fn landing(&self, end: &End, encoder: &Encoder) -> Landing {
        if self.batches.len() > 1 && self.session.store().durability == Durability::Strict {
            return Landing::Whole;
        }
        Landing::Barriers(
            (!end.is_own()).then_some(0).into_iter().chain(encoder.barrier()).collect(),
        )
    }

    /// Whether the remembered `end` of the log will do.
    fn may_trust(&self, end: &End, now: Timestamp) -> bool {
        !self.has_tried_known_head
            && end.torn().is_empty()
            && !self.session.cap_watch().is_due(end.cursor().seq, now)
            && self.keys.as_ref().is_none_or(|keys| keys.reaches(end.cursor()))
    }

    async fn look(&mut self, txn: &Txn) -> Attempt<Box<View>> {
        let mut view = Box::new(self.session.look().await?);
        self.session.keep_to_cap(&mut view, txn).await?;
        if let Some(keys) = &mut self.keys {
            keys.catch_up(self.session, &mut view).await?;
        }
        Ok(view)
    }
}
