//! Appending.

use alloc::{boxed::Box, vec::Vec};

use super::batch::{Batch, Receipt};
use super::handle::Session;
use super::retry_keys::RetryKeys;
use super::side_changes::SideChanges;
use super::torn_tail::commit_saving_any_torn_tail;
use super::trim::enforce_cap;
use super::update::{History, Update};
use super::upload::Attachment;
use crate::backend::{Capability, Durability, Landing, Write};
use crate::json::Events;
use crate::log::{Encoder, End};
use crate::store::runtime::{Task, runnable};
use crate::store::schema::summary::CLOCK_SLACK;
use crate::store::txn::{Attempt, Interrupt, Txn, View};
use crate::{Cursor, Result, Timestamp};

/// Appends an event or a batch. An empty batch writes nothing, but its `expect` is checked.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Append {
    session: Session,
    batch: Result<Batch>,
    attachments: Vec<Attachment>,
}

impl Append {
    pub(crate) fn new(session: &Session, events: Result<Events>) -> Self {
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

    fn start(self) -> Task<Receipt> {
        let Self { session, batch, attachments } = self;
        if attachments.is_empty() {
            return session.task(|session| async move {
                append_each(&session, &[batch?]).await?.pop().expect("each batch has a result")
            });
        }
        let update = Update::new(&session, History::Extend).add(batch);
        let update = attachments.into_iter().fold(update, Update::attach);
        session.task(|_| async {
            let updated = update.0.run().await?;
            Ok(Receipt { set_aside: updated.set_aside, ..Receipt::new(updated.cursor, updated.ts) })
        })
    }
}

runnable!(Append => Receipt, |append| append.start());

/// Appends `batches` in one commit, with a result for each.
pub(crate) async fn append_each(
    session: &Session,
    batches: &[Batch],
) -> Result<Vec<Result<Receipt>>> {
    session.store().require_writable(Capability::Events)?;
    let may_be_retry = batches.iter().any(|batch| batch.key_to_look_for().is_some());
    let retry_keys = may_be_retry.then(|| session.take_retry_keys());
    let mut appender = Appender { session, batches, is_first_attempt: true, retry_keys };
    let results =
        session.store().txn().run(&mut appender, |this, txn| Box::pin(this.attempt(txn))).await?;
    if let Some(keys) = appender.retry_keys {
        session.put_back_retry_keys(keys);
    }
    Ok(results)
}

struct Appender<'a> {
    session: &'a Session,
    batches: &'a [Batch],
    is_first_attempt: bool,
    /// Only if a batch has a retry key.
    retry_keys: Option<RetryKeys>,
}

/// The batches, as lines that follow one end of the log.
struct Encoded {
    encoder: Encoder,
    results: Vec<Result<Receipt>>,
    last: Cursor,
    has_retry: bool,
}

impl Appender<'_> {
    /// The first attempt usually relies on the end of the log that the handle remembers, and reads nothing.
    /// Every other step is boxed, to keep the future of that usual case small.
    async fn attempt(&mut self, txn: &mut Txn) -> Attempt<Vec<Result<Receipt>>> {
        let (session, now, known) = (self.session, txn.store.now(), self.session.known());
        // A backdated record wouldn't keep a session with a TTL from expiring, so the info has to.
        let is_backdated =
            self.batches.iter().any(|batch| batch.ts.is_some_and(|ts| now.since(ts) > CLOCK_SLACK));
        let log_end = known.log_end.filter(|(_, end)| {
            self.is_first_attempt
                && !is_backdated
                && end.torn().is_empty()
                && !known.cap.is_due(end.cursor().seq, now)
                && self.retry_keys.as_ref().is_none_or(|keys| keys.reaches(end.cursor()))
        });
        self.is_first_attempt = false;
        let (view, version, end) = if let Some((version, end)) = log_end {
            (None, Some(version), end)
        } else {
            let view = Box::pin(self.read(txn)).await?;
            let (version, end) = (view.log.version, view.end);
            (Some(view), version, end)
        };

        let (log, Encoded { mut encoder, mut results, last, has_retry }) =
            (&session.keys().log, self.encode(&end, now)?);
        if last == end.cursor() {
            if has_retry {
                Box::pin(txn.sync_log(log, version).commit()).await?;
            } else if view.is_none() {
                // With nothing to write, no commit would check that the remembered end is still true.
                return Err(Interrupt::Changed);
            }
            return Ok(results);
        }
        let instance = if let Some(view) = &view {
            let is_activity = is_backdated && view.ttl().is_some();
            let changes = SideChanges { is_activity, ..SideChanges::default() };
            Box::pin(changes.add_to(txn, session, view, last, now)).await?.instance
        } else {
            txn.check(log, version);
            None
        };
        let (keep, landing) = (end.torn().start, self.landing(&end, &encoder));
        txn.write(Write::Log { key: log.clone(), keep, landing, bytes: encoder.take() });
        let stored = commit_saving_any_torn_tail(session, view.as_deref(), txn).await;
        if let Some(keys) = &mut self.retry_keys {
            keys.end_at(if stored.is_ok() { last } else { end.cursor() });
        }
        let (version, set_aside) = stored?;
        if let Some(first) = results.iter_mut().flatten().next() {
            first.set_aside = set_aside;
        }
        session.remember_written(&known, instance, &encoder, version);
        Ok(results)
    }

    async fn read(&mut self, txn: &mut Txn) -> Attempt<Box<View>> {
        let mut view = Box::new(self.session.view().await?);
        enforce_cap(self.session, &mut view, txn).await?;
        if let Some(keys) = &mut self.retry_keys {
            keys.catch_up(&mut view).await?;
        }
        Ok(view)
    }

    /// Encodes each batch that is neither refused nor a retry.
    fn encode(&mut self, end: &End, now: Timestamp) -> Result<Encoded> {
        let (mut encoder, mut last, mut has_retry) = (end.encoder()?, end.cursor(), false);
        let mut encode = |batch: &Batch| {
            let Some(keys) = &mut self.retry_keys else {
                return batch.encode(&mut encoder, &mut last, now);
            };
            if let Some(first) = keys.first_receipt(batch, last)? {
                has_retry = true;
                return Ok(first);
            }
            let receipt = batch.encode(&mut encoder, &mut last, now)?;
            keys.note(batch.key, receipt.cursor, receipt.ts);
            Ok(receipt)
        };
        let id = self.session.id();
        let named = |batch| encode(batch).map_err(|error: crate::Error| error.in_session(id));
        let results = self.batches.iter().map(named).collect();
        Ok(Encoded { encoder, results, last, has_retry })
    }

    /// A power cut can leave a hole in unsynced bytes. Readers take a hole for a torn tail only in the last
    /// batch, and for damage anywhere else. So no batch may reach the disk before the one that it follows:
    /// an earlier one of this commit, or the last of a writer that may have died before its sync.
    fn landing(&self, end: &End, encoder: &Encoder) -> Landing {
        if self.batches.len() > 1 && self.session.store().durability == Durability::Strict {
            return Landing::Whole;
        }
        // A barrier at offset 0 syncs what is in the log already.
        let after_other_writer = (!end.is_own()).then_some(0);
        Landing::Barriers(after_other_writer.into_iter().chain(encoder.barrier()).collect())
    }
}
