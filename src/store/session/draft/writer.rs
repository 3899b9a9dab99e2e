//! Writing a draft. Chunks are queued, and a background task stores them.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use futures_channel::oneshot;
use spin::Mutex;

use super::stored::{self, Header, StoredDraft};
use crate::backend::{Durability, Guard, Version};
use crate::log::Encoder;
use crate::store::runtime::{Task, Work};
use crate::store::session::handle::Session;
use crate::store::txn::{Attempt, Interrupt, Txn};
use crate::{Cursor, Details, Error, Json, Result, ToJson};

/// The one writer of a session's draft. Clones are cheap, and count as the same writer.
///
/// If the last one is dropped, or its process dies, the draft stays and is interrupted.
///
/// ```
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// # let chat = store.session("chat")?;
/// let draft = chat.start_draft().wait()?;
/// for token in ["Hel", "lo"] {
///     draft.write(token)?;
/// }
/// draft.commit(["Hello"]).wait()?;
/// assert_eq!(chat.draft().wait()?, None);
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Draft(Arc<Writer>);

#[derive(Debug)]
struct Writer {
    session: Session,
    header: Header,
    queue: Mutex<Queue>,
}

#[derive(Debug)]
struct Queue {
    /// `None` once the draft has ended, or was released.
    lock: Option<Guard>,
    /// `None` while the background task is running, which has it.
    stored: Option<StoredDraft>,
    waiting: Vec<Json>,
    /// A failure of the background task that the caller has not yet been given.
    failure: Option<Error>,
    /// Dropped when the background task ends, which wakes those who wait for that.
    idle_signals: Vec<oneshot::Sender<()>>,
}

fn ended() -> Error {
    Error::DraftEnded(Details::none())
}

impl Draft {
    pub(crate) fn new(session: &Session, lock: Guard, stored: StoredDraft) -> Self {
        let (waiting, idle_signals) = (Vec::new(), Vec::new());
        let queue =
            Queue { lock: Some(lock), stored: Some(stored), waiting, failure: None, idle_signals };
        Self(Arc::new(Writer {
            session: session.detached(),
            header: stored.header,
            queue: Mutex::new(queue),
        }))
    }

    /// Adds a chunk, which is any JSON value, and returns at once. It is stored in the background,
    /// with relaxed durability, together with others that come meanwhile.
    ///
    /// If storing fails, the next `write`, `flush` or `commit` fails with that and does nothing else.
    /// The chunks are kept, and the `write` or `flush` after it tries again.
    pub fn write(&self, chunk: &(impl ToJson + ?Sized)) -> Result<()> {
        let added = chunk.to_json().and_then(|chunk| self.add(Some(chunk)));
        added.map_err(|error| error.in_session(self.0.session.id()))
    }

    /// The session's last record when the draft was started.
    pub fn after(&self) -> Cursor {
        self.0.header.after
    }

    pub(crate) fn session(&self) -> &Session {
        &self.0.session
    }

    /// Waits until every chunk is stored.
    pub fn flush(&self) -> Task<()> {
        self.waiting_task(|draft| async move {
            draft.add(None)?;
            draft.idle().await
        })
    }

    /// Stores every chunk and lets the draft go, which leaves it interrupted even if that fails.
    pub fn release(&self) -> Task<()> {
        self.waiting_task(|draft| async move {
            let result = draft.flush().await;
            draft.unlock();
            result
        })
    }

    /// A task that waits for the background task. It runs where it is awaited, since on one of the
    /// backend's threads it could keep that task from getting one.
    pub(crate) fn waiting_task<T: 'static, W: Work<T>>(
        &self,
        start: impl FnOnce(Self) -> W,
    ) -> Task<T> {
        Task::new(self.0.session.naming_errors(Box::pin(start(self.clone()))), |work| work)
    }

    /// Runs `commit` once no chunk is being stored, and releases the draft's lock if it succeeds.
    pub(crate) fn ending_with<T: crate::backend::Shareable + 'static>(
        self,
        commit: Task<T>,
    ) -> Task<T> {
        self.waiting_task(|draft| async move {
            draft.idle().await?;
            commit.await.inspect(|_| draft.unlock())
        })
    }

    /// Makes `txn` remove the draft, if it is still this writer's.
    pub(crate) async fn remove_in(&self, txn: &mut Txn) -> Result<()> {
        let (key, known) = (self.0.session.keys().draft(), self.0.queue.lock().stored);
        if self.0.queue.lock().lock.is_none() {
            return Err(ended());
        }
        // A backend that keeps nothing has given it no version.
        if known.is_none_or(|known| known.version != Version::default()) {
            txn.check(&key, Some(self.find(known).await?.0.version));
        }
        txn.remove(&key);
        Ok(())
    }

    fn unlock(&self) {
        let lock = self.0.queue.lock().lock.take();
        drop(lock);
    }

    /// Queues `chunk`, and starts the background task if any chunk is waiting and it is not running.
    fn add(&self, chunk: Option<Json>) -> Result<()> {
        let mut queue = self.0.queue.lock();
        if let Some(failure) = queue.failure.take().or_else(|| queue.lock.is_none().then(ended)) {
            return Err(failure);
        }
        queue.waiting.extend(chunk);
        let has_work = !queue.waiting.is_empty();
        let idle_at = queue.stored.take_if(|_| has_work);
        drop(queue);
        if let Some(stored) = idle_at {
            self.0.session.store().backend.spawn(Box::pin(self.clone().store_waiting(stored)));
        }
        Ok(())
    }

    /// Waits until the background task has ended, and reports its failure.
    pub(crate) async fn idle(&self) -> Result<()> {
        self.when_idle(|queue| queue.failure.take().map_or(Ok(()), Err)).await
    }

    /// Waits until the background task has ended, and leaves its failure for the next `write` or `flush`.
    #[doc(hidden)]
    pub fn settled(&self) -> Task<()> {
        self.waiting_task(|draft| async move { draft.when_idle(|_| Ok(())).await })
    }

    async fn when_idle(&self, then: fn(&mut Queue) -> Result<()>) -> Result<()> {
        loop {
            let (signal, ended) = oneshot::channel();
            {
                let mut queue = self.0.queue.lock();
                if queue.stored.is_some() {
                    return then(&mut queue);
                }
                queue.idle_signals.push(signal);
            }
            ended.await.ok();
        }
    }

    /// The background task.
    async fn store_waiting(self, mut stored: StoredDraft) {
        let mut chunks = core::mem::take(&mut self.0.queue.lock().waiting);
        let idle_signals = loop {
            let (state, mut txn) =
                ((&self, &mut chunks, &mut stored), self.0.session.store().txn());
            let result = txn
                .run(state, |(this, chunks, stored), txn| {
                    Box::pin(this.try_store(chunks, stored, txn))
                })
                .await;
            let mut queue = self.0.queue.lock();
            chunks.append(&mut queue.waiting);
            if result.is_err() || chunks.is_empty() {
                (queue.stored, queue.waiting, queue.failure) = (Some(stored), chunks, result.err());
                break core::mem::take(&mut queue.idle_signals);
            }
        };
        // This clone goes first, so that a caller who flushes and then drops the draft releases its lock at once.
        drop(self);
        drop(idle_signals);
    }

    async fn try_store(
        &self,
        chunks: &mut Vec<Json>,
        stored: &mut StoredDraft,
        txn: &mut Txn,
    ) -> Attempt<()> {
        let (key, now, mut encoder) =
            (self.0.session.keys().draft(), txn.store.now(), Encoder::after(stored.last)?);
        if stored.last == Cursor::START {
            stored.header.encode(&mut encoder, now)?;
        }
        for chunk in chunks.chunks(1) {
            encoder.push(chunk, now)?;
        }
        txn.pending.durability = Durability::Relaxed;
        txn.check(&key, Some(stored.version)).write_log(&key, stored.sound_len, encoder.take());
        match txn.commit().await {
            Ok(version) => {
                let version = version.unwrap_or(stored.version);
                *stored = StoredDraft {
                    version,
                    last: encoder.cursor(),
                    sound_len: version.len,
                    ..*stored
                };
                chunks.clear();
                Ok(())
            }
            Err(Interrupt::Changed) => {
                // New chunks may be this writer's own, from a commit whose outcome was unknown. Any other
                // is from a writer that resumed the draft after this one's lock had lapsed.
                let (found, added) = self.find(Some(*stored)).await?;
                let is_own = |(added, own): (&Json, &Json)| added.raw() == own.raw();
                if added.len() > chunks.len() || !added.iter().zip(&*chunks).all(is_own) {
                    self.unlock();
                    return Err(ended().into());
                }
                chunks.drain(..added.len());
                *stored = found;
                Err(Interrupt::Changed)
            }
            Err(failure) => Err(failure),
        }
    }

    /// Reads how far this draft is stored now, and its chunks after the `known` ones.
    async fn find(&self, known: Option<StoredDraft>) -> Result<(StoredDraft, Vec<Json>)> {
        let session = &self.0.session;
        match stored::read(session.store(), &session.keys().draft(), known).await? {
            Some(found) if found.0.header.id == self.0.header.id => Ok(found),
            _ => Err(session.current_view().await.err().unwrap_or_else(ended)),
        }
    }
}
