//! What the cases share.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::fmt::Debug;
use core::future::poll_fn;
use core::sync::atomic::Ordering::Relaxed;
use core::task::Poll;

use super::watched::{Fault, Probe, Watched};
use crate::backend::{
    Backend, BoxFuture, Commit, Key, Landing, Outcome, Slice, Span, Version, Write,
};
use crate::{Cursor, Error, Feed, Listing, Page, Result, Session, Store, Timestamp};

pub(super) const LOG: &str = "sessions/chat/events.jsonl";

type Connect = Box<dyn Fn() -> Arc<dyn Backend>>;

/// The storage under test. Its helpers reach past the store, as a crash or another program would.
pub(super) struct Rig {
    connect: Connect,
    pub(super) backend: Arc<dyn Backend>,
    probe: Arc<Probe>,
}

impl Rig {
    pub(super) fn new(connect: Connect) -> Self {
        Self { backend: connect(), connect, probe: Arc::default() }
    }

    pub(super) fn connect(&self) -> Arc<dyn Backend> {
        Arc::new(Watched::new((self.connect)(), self.probe.clone(), None))
    }

    /// A store whose first commit waits for `other` to run, after all of its reading is done.
    pub(super) async fn open_with_interloper(&self, other: BoxFuture<'static, ()>) -> Store {
        Store::open(Watched::new((self.connect)(), self.probe.clone(), Some(other))).await.unwrap()
    }

    /// A store on a new connection, as after a restart.
    pub(super) async fn open(&self) -> Store {
        Store::open_shared(self.connect()).await.unwrap()
    }

    pub(super) async fn session(&self, id: &str) -> Session {
        self.open().await.session(id).unwrap()
    }

    /// The session whose log is [`LOG`], on a new connection.
    pub(super) async fn chat(&self) -> Session {
        self.session("chat").await
    }

    /// The bytes that stores have read and written since the last call.
    pub(super) fn take_traffic(&self) -> usize {
        self.probe.traffic.swap(0, Relaxed)
    }

    /// The calls and bytes that stores have needed since the last time.
    pub(super) fn take_cost(&self) -> (usize, usize) {
        (self.probe.calls.swap(0, Relaxed), self.take_traffic())
    }

    /// Asserts the most calls and bytes that stores have needed since the last time.
    #[track_caller]
    pub(super) fn assert_cost(&self, operation: &str, calls: usize, bytes: usize) {
        let cost = self.take_cost();
        assert!(cost.0 <= calls && cost.1 <= bytes, "{operation} took {cost:?} calls and bytes");
    }

    /// Whether the backend has answered a query by label. One that can't have strays must.
    pub(super) fn has_labels(&self) -> bool {
        self.probe.has_labels.load(Relaxed) || !self.backend.may_hold_strays()
    }

    /// Makes a store's next commit fail. With `OutcomeUnknown`, it is applied first.
    pub(super) fn fail_next_commit(&self, error: Error) {
        *self.probe.fault.lock() = Some(Fault::Failure(error));
    }

    /// Makes the next `count` commits lose a race, each of which takes a second by the stores' clock.
    pub(super) fn lose_races(&self, count: usize) {
        self.probe.races_to_lose.store(self.probe.races_lost.load(Relaxed) + count, Relaxed);
    }

    /// Makes a store lose the answer to its next commit, which `is_applied` or not, and then runs `other`.
    pub(super) fn lose_next_commit(&self, is_applied: bool, other: BoxFuture<'static, ()>) {
        *self.probe.fault.lock() = Some(Fault::Loss { is_applied, other });
    }

    pub(super) async fn slice(&self, path: &str, span: Span) -> Option<Slice> {
        self.backend.read(&[(&key(path), span)]).await.unwrap().pop().unwrap()
    }

    pub(super) async fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.slice(path, Span::ALL).await.map(|slice| slice.bytes)
    }

    pub(super) async fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path).await.unwrap()).unwrap()
    }

    pub(super) async fn version(&self, path: &str) -> Option<Version> {
        self.slice(path, Span::Last(0)).await.map(|slice| slice.version)
    }

    pub(super) async fn names(&self, folder: &str) -> Vec<String> {
        let mut names = self.backend.list(&key(folder)).await.unwrap();
        names.sort();
        names
    }

    pub(super) async fn commit(
        &self,
        checks: &[(&str, Option<Version>)],
        writes: &[Write],
    ) -> Outcome {
        let checks = checks.iter().map(|&(path, version)| (key(path), version)).collect();
        let commit = Commit::new(checks, writes.into());
        self.backend.commit(commit).await.unwrap()
    }

    /// Applies `write`, with the check that a store would send.
    pub(super) async fn apply(&self, write: Write) -> Option<Version> {
        let checked = match &write {
            Write::Log { key, .. } | Write::Rename { from: key, .. } => Some(key.clone()),
            Write::Blob { .. } | Write::Remove(_) => None,
        };
        let mut checks = Vec::new();
        if let Some(key) = &checked {
            checks.push((key.as_str(), self.version(key.as_str()).await));
        }
        match self.commit(&checks, &[write]).await {
            Outcome::Applied(version) => version,
            outcome => panic!("{outcome:?}, though nothing else was writing"),
        }
    }

    pub(super) async fn add_to_log(&self, bytes: impl AsRef<[u8]>) {
        let len = self.version(LOG).await.map_or(0, |version| version.len);
        self.apply(log(LOG, len, bytes)).await;
    }

    pub(super) async fn rewrite_log(&self, bytes: impl AsRef<[u8]>) {
        self.apply(log(LOG, 0, bytes)).await;
    }
}

pub(super) fn key(path: &str) -> Key {
    Key::new(path).unwrap()
}

pub(super) fn log(path: &str, keep: u64, bytes: impl AsRef<[u8]>) -> Write {
    Write::Log { key: key(path), keep, bytes: bytes.as_ref().into(), landing: Landing::ANY }
}

pub(super) fn blob(path: &str, bytes: impl AsRef<[u8]>) -> Write {
    Write::Blob { key: key(path), bytes: bytes.as_ref().into() }
}

pub(super) fn at(seconds: u64) -> Timestamp {
    Timestamp::from_millis(seconds * 1000)
}

/// Events `{"n":1,…}` and so on, with `padding` bytes more in each.
pub(super) fn numbered(numbers: impl IntoIterator<Item = u64>, padding: usize) -> Vec<String> {
    numbers.into_iter().map(|n| format!(r#"{{"n":{n},"pad":"{}"}}"#, "x".repeat(padding))).collect()
}

pub(super) fn every(seqs: core::ops::RangeInclusive<u64>) -> Vec<u64> {
    seqs.collect()
}

pub(super) fn seqs(page: &Page) -> Vec<u64> {
    page.records.iter().map(|record| record.seq).collect()
}

pub(super) fn cursors(page: &Page) -> Vec<Cursor> {
    page.records.iter().map(|record| record.cursor).collect()
}

/// Bytes that are no text, and don't repeat from one piece to the next.
pub(super) fn noise(len: u32) -> Vec<u8> {
    (0..len).map(|n| n.wrapping_mul(0x9e37_79b9).to_be_bytes()[0]).collect()
}

pub(super) async fn next<T>(feed: &mut Feed<T>) -> T {
    feed.try_next().await.unwrap().expect("the feed has another item")
}

pub(super) fn ids(listing: &Listing) -> Vec<&str> {
    listing.items.iter().map(|item| item.id.as_str()).collect()
}

pub(super) fn raws(page: &Page) -> Vec<&str> {
    page.records.iter().map(|record| record.raw()).collect()
}

/// Asserts that `result` is an error with this code, and returns it.
#[track_caller]
pub(super) fn fails<T: Debug>(result: Result<T>, code: &str) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.code(), code, "{error}");
    error
}

/// Runs the futures at once.
pub(super) async fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    let mut running: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
    poll_fn(|context| {
        for (future, output) in running.iter_mut().filter(|(_, output)| output.is_none()) {
            if let Poll::Ready(value) = future.as_mut().poll(context) {
                *output = Some(value);
            }
        }
        if running.iter().all(|(_, output)| output.is_some()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
    running.into_iter().filter_map(|(_, output)| output).collect()
}
