//! Writing a draft.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::future::poll_fn;
use core::task::{Poll, Waker};

use spin::Mutex;

use super::side_log::{Extent, Header};
use crate::backend::{BoxFuture, Commit, Durability, Guard, Landing, Version, Write};
use crate::log::Encoder;
use crate::store::txn::{Attempt, Interrupt, Txn, transact};
use crate::store::{Session, Task, Update, Updated};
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
    /// `None` once the draft has ended, or was let go.
    lock: Option<Guard>,
    /// Away while chunks are being stored.
    stored: Option<Extent>,
    waiting: Vec<Json>,
    /// One that the caller hasn't been told of.
    failure: Option<Error>,
    wakers: Vec<Waker>,
}

fn ended() -> Error {
    Error::DraftEnded(Details::none())
}

impl Draft {
    pub(super) fn new(session: &Session, lock: Guard, extent: Extent) -> Self {
        let (waiting, wakers) = (Vec::new(), Vec::new());
        let queue =
            Queue { lock: Some(lock), stored: Some(extent), waiting, failure: None, wakers };
        Self(Arc::new(Writer {
            session: session.detached(),
            header: extent.header,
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

    /// Waits until every chunk is stored.
    pub fn flush(&self) -> Task<()> {
        let draft = self.clone();
        self.waiting_task(Box::pin(async move {
            draft.add(None)?;
            draft.settle().await
        }))
    }

    /// Appends the final events and removes the draft, in one commit. If it fails, the draft goes on.
    ///
    /// Records may have been appended meanwhile. But if the one that it came [after](Self::after) was
    /// rewound or replaced, it fails with `StaleCursor`, unless it is given an `expect`.
    pub fn commit(&self, events: impl IntoIterator<Item: ToJson>) -> Update {
        let mut update = self.0.session.update().append_all(events);
        update.draft = Some(self.clone());
        update
    }

    /// Removes the draft and appends nothing. Chunks that failed to be stored no longer matter.
    pub fn discard(&self) -> Task<()> {
        let draft = self.clone();
        self.waiting_task(Box::pin(async move {
            draft.settle().await.ok();
            draft.commit([] as [Json; 0]).await.map(drop)
        }))
    }

    /// Stores every chunk and lets the draft go, which leaves it interrupted even if that fails.
    pub fn release(&self) -> Task<()> {
        let draft = self.clone();
        self.waiting_task(Box::pin(async move {
            let result = draft.flush().await;
            draft.unlock();
            result
        }))
    }

    /// An operation that waits for the background, and so must not take up one of its threads.
    fn waiting_task<T: 'static>(&self, work: BoxFuture<'static, Result<T>>) -> Task<T> {
        Task::new(self.0.session.naming_errors(work), |work| work)
    }

    /// Runs `commit` once no chunk is being stored.
    pub(in crate::store) fn ending_with(self, commit: Task<Updated>) -> Task<Updated> {
        self.clone().waiting_task(Box::pin(async move {
            self.settle().await?;
            commit.await.inspect(|_| self.unlock())
        }))
    }

    /// Makes `commit` remove the draft, if it is still this writer's.
    pub(in crate::store) async fn remove_in(&self, commit: &mut Commit) -> Result<()> {
        let (key, known) = (self.0.session.keys().draft(), self.0.queue.lock().stored);
        if self.0.queue.lock().lock.is_none() {
            return Err(ended());
        }
        // A backend that keeps nothing has given it no version.
        if known.is_none_or(|known| known.version != Version::default()) {
            commit.checks.push((key.clone(), Some(self.find(known).await?.0.version)));
        }
        commit.writes.push(Write::Remove(key));
        Ok(())
    }

    fn unlock(&self) {
        let lock = self.0.queue.lock().lock.take();
        drop(lock);
    }

    fn add(&self, chunk: Option<Json>) -> Result<()> {
        let mut queue = self.0.queue.lock();
        if let Some(failure) = queue.failure.take().or_else(|| queue.lock.is_none().then(ended)) {
            return Err(failure);
        }
        queue.waiting.extend(chunk);
        let has_work = !queue.waiting.is_empty();
        let idle_at = queue.stored.take_if(|_| has_work);
        drop(queue);
        if let Some(extent) = idle_at {
            self.0.session.store().backend.spawn(Box::pin(self.clone().store_waiting(extent)));
        }
        Ok(())
    }

    /// Waits until no chunk is being stored, and reports a failure.
    async fn settle(&self) -> Result<()> {
        poll_fn(|context| {
            let mut queue = self.0.queue.lock();
            if queue.stored.is_some() {
                return Poll::Ready(queue.failure.take().map_or(Ok(()), Err));
            }
            queue.wakers.push(context.waker().clone());
            Poll::Pending
        })
        .await
    }

    async fn store_waiting(self, mut extent: Extent) {
        let mut chunks = core::mem::take(&mut self.0.queue.lock().waiting);
        let wakers = loop {
            let result = transact!(self.0.session.store(), |txn| self
                .try_store(&mut chunks, &mut extent, txn)
                .await);
            let mut queue = self.0.queue.lock();
            chunks.append(&mut queue.waiting);
            if result.is_err() || chunks.is_empty() {
                (queue.stored, queue.waiting, queue.failure) = (Some(extent), chunks, result.err());
                break core::mem::take(&mut queue.wakers);
            }
        };
        // First, so that a writer which is dropped after its flush is the last to hold the lock.
        drop(self);
        wakers.into_iter().for_each(Waker::wake);
    }

    async fn try_store(
        &self,
        chunks: &mut Vec<Json>,
        extent: &mut Extent,
        txn: &Txn,
    ) -> Attempt<()> {
        let (store, key) = (self.0.session.store(), self.0.session.keys().draft());
        let (mut encoder, now) = (Encoder::after(extent.last)?, store.backend.now());
        if extent.last == Cursor::START {
            extent.header.encode(&mut encoder, now)?;
        }
        for chunk in chunks.chunks(1) {
            encoder.push(chunk, now)?;
        }
        let commit = Commit {
            checks: [(key.clone(), Some(extent.version))].into(),
            writes: [Write::Log {
                key,
                keep: extent.sound_len,
                bytes: encoder.take(),
                landing: Landing::ANY,
            }]
            .into(),
            durability: Durability::Relaxed,
            ..Commit::default()
        };
        match store.commit(commit, txn).await {
            Ok(version) => {
                let version = version.unwrap_or(extent.version);
                *extent =
                    Extent { version, last: encoder.cursor(), sound_len: version.len, ..*extent };
                chunks.clear();
                Ok(())
            }
            Err(Interrupt::Changed) => {
                // A write whose outcome was unknown may have been stored. Any other chunk is that of
                // a writer who resumed the draft when this one's lock had lapsed.
                let (found, stored) = self.find(Some(*extent)).await?;
                let is_own = |(stored, own): (&Json, &Json)| stored.raw() == own.raw();
                if stored.len() > chunks.len() || !stored.iter().zip(&*chunks).all(is_own) {
                    self.unlock();
                    return Err(ended().into());
                }
                chunks.drain(..stored.len());
                *extent = found;
                Err(Interrupt::Changed)
            }
            Err(failure) => Err(failure),
        }
    }

    /// Reads how far this draft is stored now, and its chunks after the `known` ones.
    async fn find(&self, known: Option<Extent>) -> Result<(Extent, Vec<Json>)> {
        let session = &self.0.session;
        match session.store().read_draft(&session.keys().draft(), known).await? {
            Some(found) if found.0.header.id == self.0.header.id => Ok(found),
            _ => Err(session.view().await.err().unwrap_or_else(ended)),
        }
    }
}
