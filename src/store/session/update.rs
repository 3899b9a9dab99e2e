//! Changing several parts of a session at once, and changing its history.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::batch::{Batch, SetAside, check_expected};
use super::copy::Prefix;
use super::draft::Draft;
use super::handle::{CapSchedule, Session};
use super::side_changes::SideChanges;
use super::torn_tail::commit_saving_any_torn_tail;
use super::trim::enforce_cap;
use super::upload::Attachment;
use crate::backend::Capability;
use crate::json::Events;
use crate::log::Encoder;
use crate::store::runtime::runnable;
use crate::store::schema::{DocumentChange, InfoChange};
use crate::store::txn::{Attempt, HistoryEdit, Txn, View};
use crate::{Cursor, Error, Result, Timestamp, ToJson};

/// The acknowledgement of an [`Update`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Updated {
    /// The cursor of the log's last record.
    pub cursor: Cursor,
    /// The time that its last record got, or else its own.
    pub ts: Timestamp,
    /// The version of every document that it wrote. A retry has none, since others may have written
    /// them since.
    pub version: Option<u64>,
    /// The torn tail that it found and moved out of the log.
    pub set_aside: Option<SetAside>,
}

/// What an update does with the records that are there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum History {
    Extend,
    Rewind(Cursor),
    Replace,
}

/// Writes events, info, documents and attachments in one commit: all of them, or none. It creates
/// the session if need be.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Update(pub(crate) Box<Plan>);

/// What an update is to write. It is boxed since each chained call moves it, which adds up in the wasm.
#[derive(Debug)]
pub(crate) struct Plan {
    session: Session,
    history: History,
    keeps: bool,
    batches: Vec<Result<Batch>>,
    changes: SideChanges,
    /// The draft that it ends.
    pub(crate) draft: Option<Draft>,
    expect: Option<Cursor>,
    ts: Option<Timestamp>,
}

impl Update {
    pub(crate) fn new(session: &Session, history: History) -> Self {
        Self(Box::new(Plan {
            session: session.clone(),
            history,
            keeps: false,
            batches: Vec::new(),
            changes: SideChanges::default(),
            draft: None,
            expect: None,
            ts: None,
        }))
    }

    /// Also appends this event.
    pub fn append(self, event: &(impl ToJson + ?Sized)) -> Self {
        let mut events = Events::with_room_for(1);
        self.add(event.add_to(&mut events).map(|()| Batch::of(events)))
    }

    /// Also appends these events.
    pub fn append_all(self, events: impl IntoIterator<Item: ToJson>) -> Self {
        self.add(Events::of(events).map(Batch::of))
    }

    /// Also appends this batch, which may have a time of its own.
    pub fn append_batch(self, batch: Batch) -> Self {
        self.add(Ok(batch))
    }

    pub(crate) fn add(mut self, batch: Result<Batch>) -> Self {
        self.0.batches.push(batch);
        self
    }

    /// Marks the events that were last added as the start of a turn.
    pub fn turn(self) -> Self {
        self.mark(&Batch::turn)
    }

    /// Gives the events that were last added a [retry key](crate::op::Append::key). A retry changes
    /// nothing at all. It is told from a reuse by those events, and by what it does to the history.
    pub fn key(self, key: &str) -> Self {
        self.mark(&|batch| batch.key(key))
    }

    fn mark(mut self, mark: &dyn Fn(Batch) -> Batch) -> Self {
        let has_none =
            || Err(Error::invalid_argument("a turn or a retry key needs an event to mark"));
        let last = self.0.batches.pop().filter(|batch| !batch.as_ref().is_ok_and(Batch::is_empty));
        self.add(last.unwrap_or_else(has_none).map(mark))
    }

    /// Also changes the info.
    pub fn info(mut self, change: InfoChange) -> Self {
        self.0.changes.info = self.0.changes.info.then(change);
        self
    }

    /// Also writes or removes a document.
    pub fn document(mut self, change: DocumentChange) -> Self {
        self.0.changes.add_document(change);
        self
    }

    /// Also stores an attachment.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.0.changes.attachments.push(attachment.into_pending(&self.0.session));
        self
    }

    /// Also removes the attachment with this hash, if there is one. Nothing else does: the store
    /// can't know which events refer to it.
    pub fn detach(mut self, hash: &str) -> Self {
        self.0.changes.detached.push(hash.into());
        self
    }

    /// Keeps the records that a [rewind](crate::Session::rewind) or a [replace](crate::Session::replace) takes out
    /// of the log, as a [branch](crate::Branch). The first branch raises the store to format 2, which version 1.0
    /// refuses.
    pub fn keep(mut self) -> Self {
        self.0.keeps = true;
        self
    }

    /// Changes nothing unless this is the log's last record, and fails with `Conflict` if not.
    pub fn expect(mut self, last: impl Into<Cursor>) -> Self {
        self.0.expect = Some(last.into());
        self
    }

    /// Uses this time instead of the backend's.
    pub fn ts(mut self, ts: Timestamp) -> Self {
        self.0.ts = Some(ts);
        self
    }
}

impl Plan {
    pub(super) async fn run(mut self: Box<Self>) -> Result<Updated> {
        let result = self.write().await;
        if result.is_err() {
            self.changes.discard_attachments().await;
        }
        result
    }

    async fn write(&mut self) -> Result<Updated> {
        let store = self.session.store();
        store.check_writable()?;
        if self.history != History::Extend || !self.batches.is_empty() {
            store.require(Capability::Events)?;
        }
        let purpose = match self.history {
            History::Extend => String::new(),
            History::Rewind(cursor) => format!("rewind {}", cursor.seq),
            History::Replace => "replace".into(),
        };
        let for_purpose = |batch: Result<Batch>| batch.map(|batch| batch.for_purpose(&purpose));
        let batches: Vec<_> = self.batches.drain(..).map(for_purpose).collect::<Result<_>>()?;
        for attachment in &mut self.changes.attachments {
            attachment.stage().await?;
        }
        let mut txn = store.txn();
        txn.run((self, &batches), |(this, batches), txn| Box::pin(this.attempt(batches, txn))).await
    }

    async fn attempt(&mut self, batches: &[Batch], txn: &mut Txn) -> Attempt<Updated> {
        let (session, known) = (&self.session.clone(), self.session.known());
        let mut view = session.view().await?;
        if let Some(first) = self.confirm_if_retry(batches, &mut view, txn).await? {
            self.changes.discard_attachments().await;
            return Ok(first);
        }
        check_expected(self.expect, view.end.cursor())?;
        if let Some(draft) = self.draft.as_ref().filter(|_| self.expect.is_none())
            && !batches.iter().all(Batch::is_empty)
        {
            view.check_history(draft.after()).await?;
        }
        if self.history == History::Extend && !batches.is_empty() {
            enforce_cap(session, &mut view, txn).await?;
        }
        if !self.changes.info.is_empty() {
            // The cap may be about to change.
            session.set_cap_schedule(CapSchedule::default());
        }

        let now = self.ts.unwrap_or_else(|| txn.store.now());
        let (Prefix { keep, ending, mut last }, mut encoder) = self.what_stays(&mut view).await?;
        if self.history != History::Extend && (self.keeps || view.has_history()) {
            let edit = HistoryEdit::Rewind { view: &view, last, keeps: self.keeps };
            self.changes.history = txn.keep_history(session.staging_area(), edit)?.await?;
        }
        let (first, mut ts) = (encoder.cursor().seq, now);
        for batch in batches {
            ts = batch.encode(&mut encoder, &mut last, now)?.ts;
        }
        let has_records = encoder.cursor().seq > first;
        let writes_log =
            has_records || keep < view.end.torn().start || self.history == History::Replace;
        // Noting activity writes the info. On files, that second write also makes several batches atomic.
        self.changes.is_activity =
            writes_log || (view.ttl().is_some() && !self.changes.attachments.is_empty());
        let prepared = self.changes.add_to(txn, session, &view, last, now).await?;
        if let Some(draft) = &self.draft {
            draft.remove_in(txn).await?;
        }
        let mut updated = Updated { cursor: last, ts, version: prepared.version, set_aside: None };
        let has_nothing_to_create = !view.exists() && !writes_log && self.changes.only_removes();
        if txn.pending.writes.is_empty() || has_nothing_to_create {
            return Ok(updated);
        }
        if writes_log {
            txn.write_log(&session.keys().log, keep, [ending, encoder.take()].concat());
        }
        let version;
        (version, updated.set_aside) =
            commit_saving_any_torn_tail(session, writes_log.then_some(&view), txn).await?;
        if has_records {
            session.remember_written(&known, prepared.instance, &encoder, version);
        } else if view.exists() || version.is_some() {
            session.remember(&known, prepared.instance, view.log_end().filter(|_| !writes_log));
        }
        Ok(updated)
    }

    /// If a retry key shows that this update was stored before, makes sure of that and gives its first result.
    async fn confirm_if_retry(
        &self,
        batches: &[Batch],
        view: &mut View,
        txn: &mut Txn,
    ) -> Attempt<Option<Updated>> {
        if batches.iter().all(|batch| batch.key_to_look_for().is_none()) {
            return Ok(None);
        }
        let mut keys = self.session.take_retry_keys();
        keys.catch_up(view).await?;
        let first_receipt = |batch| keys.first_receipt(batch, view.end.cursor()).transpose();
        let first = batches.iter().rev().find_map(first_receipt);
        self.session.put_back_retry_keys(keys);
        let Some(first) = first.transpose()? else { return Ok(None) };
        if let Some(draft) = &self.draft {
            // The first try may have ended this draft already, or may have been an earlier draft's.
            match draft.remove_in(txn).await {
                Ok(()) | Err(Error::DraftEnded { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        txn.sync_log(&self.session.keys().log, view.log.version).commit().await?;
        Ok(Some(Updated { cursor: first.cursor, ts: first.ts, version: None, set_aside: None }))
    }

    /// The part of the log that stays, and the encoder for what follows it.
    async fn what_stays(&mut self, view: &mut View) -> Attempt<(Prefix, Encoder)> {
        let (end, encoder) = (view.end, view.end.encoder()?);
        let up_to = |keep, last| Prefix { keep, ending: Vec::new(), last };
        Ok(match self.history {
            History::Extend => (up_to(end.torn().start, end.cursor()), encoder),
            History::Replace => {
                self.changes.base = Some(end.highest_seq());
                (up_to(0, Cursor::START), Encoder::anew(end.highest_seq()))
            }
            History::Rewind(cursor) => {
                let prefix = Prefix::find(view, cursor).await?;
                let encoder = match prefix.last {
                    Cursor::START if cursor.seq > 0 && cursor.is_checked() => {
                        Encoder::after_trimmed(cursor)?
                    }
                    Cursor::START => Encoder::anew(view.base()),
                    last => Encoder::after(last)?,
                };
                (prefix, encoder)
            }
        })
    }
}

runnable!(Update => Updated, |update| {
    let (draft, task) = (update.0.draft.clone(), update.0.session.clone().task(|_| update.0.run()));
    if let Some(draft) = draft { draft.ending_with(task) } else { task }
});
