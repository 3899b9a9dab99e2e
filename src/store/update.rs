//! Changing several parts of a session at once, and changing its history.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::attachment::{self, Attachment};
use super::batch::check_expected;
use super::extras::Extras;
use super::prefix::Prefix;
use super::task::{Task, runnable};
use super::trim::CapWatch;
use super::txn::{Attempt, Txn, transact};
use super::view::View;
use super::{Batch, DocumentChange, Draft, InfoChange, Session, SetAside};
use crate::backend::{Capability, Landing, Write};
use crate::json::Events;
use crate::log::Encoder;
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
pub(super) enum History {
    Keep,
    Rewind(Cursor),
    Replace,
}

/// Writes events, info, documents and attachments in one commit: all of them, or none. It creates
/// the session if need be.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Update {
    session: Session,
    history: History,
    batches: Vec<Result<Batch>>,
    attachments: Vec<Attachment>,
    extras: Extras,
    /// The draft that it ends.
    pub(super) draft: Option<Draft>,
    expect: Option<Cursor>,
    ts: Option<Timestamp>,
}

impl Update {
    pub(super) fn new(session: &Session, history: History) -> Self {
        Self {
            session: session.clone(),
            history,
            batches: Vec::new(),
            attachments: Vec::new(),
            extras: Extras::default(),
            draft: None,
            expect: None,
            ts: None,
        }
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

    pub(super) fn add(mut self, batch: Result<Batch>) -> Self {
        self.batches.push(batch);
        self
    }

    /// Marks the events that were last added as the start of a turn.
    pub fn turn(self) -> Self {
        self.mark(&Batch::turn)
    }

    /// Gives the events that were last added a [retry key](super::Append::key). A retry changes
    /// nothing at all. It is told from a reuse by those events, and by what it does to the history.
    pub fn key(self, key: &str) -> Self {
        self.mark(&|batch| batch.key(key))
    }

    fn mark(mut self, mark: &dyn Fn(Batch) -> Batch) -> Self {
        let has_none =
            || Err(Error::invalid_argument("a turn or a retry key needs an event to mark"));
        let last = self.batches.pop().filter(|batch| !batch.as_ref().is_ok_and(Batch::is_empty));
        self.add(last.unwrap_or_else(has_none).map(mark))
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

    /// Also stores an attachment.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// Also removes the attachment with this hash, if there is one. Nothing else does: the store
    /// can't know which events refer to it.
    pub fn detach(mut self, hash: &str) -> Self {
        self.extras.detached.push(hash.into());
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

    fn into_task(self) -> Task<Updated> {
        let draft = self.draft.clone();
        let task = self.session.clone().task(|_| Box::pin(self.run()));
        if let Some(draft) = draft { draft.ending_with(task) } else { task }
    }

    pub(super) async fn run(mut self) -> Result<Updated> {
        let arriving = self.attachments.drain(..).map(|new| new.arriving(&self.session));
        self.extras.attachments = arriving.collect();
        let result = self.write().await;
        if !matches!(result, Ok((_, Novelty::New))) {
            attachment::discard(&self.extras.attachments).await;
        }
        result.map(|(updated, _)| updated)
    }

    async fn write(&mut self) -> Result<(Updated, Novelty)> {
        let store = self.session.store();
        store.check_writable()?;
        if self.history != History::Keep || !self.batches.is_empty() {
            store.require(Capability::Events)?;
        }
        let purpose = match self.history {
            History::Keep => String::new(),
            History::Rewind(cursor) => format!("rewind {}", cursor.seq),
            History::Replace => "replace".into(),
        };
        let for_purpose = |batch: Result<Batch>| batch.map(|batch| batch.for_purpose(&purpose));
        let batches: Vec<_> = self.batches.drain(..).map(for_purpose).collect::<Result<_>>()?;
        for arriving in &mut self.extras.attachments {
            arriving.stage().await?;
        }
        transact!(self.session.store(), |txn| self.attempt(&batches, txn).await)
    }

    async fn attempt(&mut self, batches: &[Batch], txn: &Txn) -> Attempt<(Updated, Novelty)> {
        let session = &self.session.clone();
        let (era, _) = session.known_head();
        let mut view = session.look().await?;
        if let Some(first) = session.first_result(batches, &mut view).await? {
            let mut commit = session.store().new_commit();
            if let Some(draft) = &self.draft {
                // The first try may have been this draft's, or an earlier one's.
                match draft.remove_in(&mut commit).await {
                    Ok(()) | Err(Error::DraftEnded { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            session.confirm(commit, view.log.version, txn).await?;
            return Ok((first, Novelty::Retry));
        }
        check_expected(self.expect, view.end.cursor())?;
        if let Some(draft) = self.draft.as_ref().filter(|_| self.expect.is_none())
            && !batches.iter().all(Batch::is_empty)
        {
            view.check_history(draft.after()).await?;
        }
        if self.history == History::Keep && !batches.is_empty() {
            session.keep_to_cap(&mut view, txn).await?;
        }
        if !self.extras.info.is_empty() {
            // The cap may be about to change.
            session.set_cap_watch(CapWatch::default());
        }

        let now = self.ts.unwrap_or_else(|| session.store().backend.now());
        let (Prefix { keep, ending, mut last }, mut encoder) = self.what_stays(&mut view).await?;
        let (first, mut ts) = (encoder.cursor().seq, now);
        for batch in batches {
            ts = batch.encode(&mut encoder, &mut last, now)?.ts;
        }
        let has_records = encoder.cursor().seq > first;
        let writes_log =
            has_records || keep < view.end.torn().start || self.history == History::Replace;
        // Writing the info too is also what makes several batches atomic on files.
        self.extras.is_activity =
            writes_log || (view.ttl().is_some() && !self.extras.attachments.is_empty());
        let mut prepared = session.prepare(&view, &self.extras, last, now).await?;
        if let Some(draft) = &self.draft {
            draft.remove_in(&mut prepared.commit).await?;
        }
        let mut updated = Updated { cursor: last, ts, version: prepared.version, set_aside: None };
        let has_nothing_to_create = !view.exists() && !writes_log && self.extras.only_removes();
        if prepared.commit.writes.is_empty() || has_nothing_to_create {
            return Ok((updated, Novelty::New));
        }
        if writes_log {
            let (key, bytes) = (session.keys().log.clone(), [ending, encoder.take()].concat());
            prepared.commit.writes.push(Write::Log { key, keep, bytes, landing: Landing::ANY });
        }

        let overwritten = Some(&view).filter(|_| writes_log);
        let version;
        (version, updated.set_aside) =
            session.commit_setting_aside(prepared.commit, overwritten, txn).await?;
        if has_records {
            session.remember_written(era, prepared.instance, &encoder, version);
        } else if view.exists() || version.is_some() {
            session.remember(era, prepared.instance, view.head().filter(|_| !writes_log));
        }
        Ok((updated, Novelty::New))
    }

    /// The part of the log that stays, and the encoder for what follows it.
    async fn what_stays(&mut self, view: &mut View) -> Attempt<(Prefix, Encoder)> {
        let (end, encoder) = (view.end, view.end.encoder()?);
        let up_to = |keep, last| Prefix { keep, ending: Vec::new(), last };
        Ok(match self.history {
            History::Keep => (up_to(end.torn().start, end.cursor()), encoder),
            History::Replace => {
                self.extras.base = Some(end.highest_seq());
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

runnable!(Update => Updated);

enum Novelty {
    New,
    Retry,
}

impl Session {
    /// What an update was told the first time, if a key of its `batches` shows it to be a retry.
    async fn first_result(&self, batches: &[Batch], view: &mut View) -> Attempt<Option<Updated>> {
        if !batches.iter().any(Batch::may_be_retry) {
            return Ok(None);
        }
        let mut keys = self.take_keys();
        keys.catch_up(self, view).await?;
        let receipt = |batch: &Batch| batch.first_receipt(&keys, view.end.cursor()).transpose();
        let first = batches.iter().rev().find_map(receipt).transpose();
        self.keep_keys(keys);
        Ok(first?.map(|first| Updated {
            cursor: first.cursor,
            ts: first.ts,
            version: None,
            set_aside: None,
        }))
    }
}
