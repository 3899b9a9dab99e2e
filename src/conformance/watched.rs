//! The wrapper that every store of a case runs through.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::future::poll_fn;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use core::task::Poll;
use core::time::Duration;

use spin::Mutex;

use crate::backend::{
    Backend, BoxFuture, Commit, Dated, FairnessLock, Guard, Hints, Key, Labelled, Latest, Outcome,
    Slice, Span, Summary, Version, Write,
};
use crate::{Capability, Error, Result, Timestamp};

/// What a case shares with its stores.
#[derive(Default)]
pub(super) struct Probe {
    pub(super) traffic: AtomicUsize,
    /// Reads, listings and commits.
    pub(super) calls: AtomicUsize,
    pub(super) has_labels: AtomicBool,
    /// What becomes of the next commit.
    pub(super) fault: Mutex<Option<Fault>>,
    /// How many commits are to lose a race, and how many have. Each loss puts the clock forward by a second.
    pub(super) races_to_lose: AtomicUsize,
    pub(super) races_lost: AtomicUsize,
}

pub(super) enum Fault {
    Failure(Error),
    Loss { is_applied: bool, other: BoxFuture<'static, ()> },
}

/// Counts calls and bytes, and gives way before each call so that writers interleave even in memory.
pub(super) struct Watched {
    inner: Arc<dyn Backend>,
    probe: Arc<Probe>,
    before_first_commit: Mutex<Option<BoxFuture<'static, ()>>>,
}

impl Watched {
    pub(super) fn new(
        inner: Arc<dyn Backend>,
        probe: Arc<Probe>,
        before_first_commit: Option<BoxFuture<'static, ()>>,
    ) -> Self {
        Self { inner, probe, before_first_commit: Mutex::new(before_first_commit) }
    }

    fn count(&self, commit: &Commit) {
        self.probe.calls.fetch_add(1, Relaxed);
        for write in &commit.writes {
            if let Write::Log { bytes, .. } | Write::Blob { bytes, .. } = write {
                self.probe.traffic.fetch_add(bytes.len(), Relaxed);
            }
        }
    }
}

async fn give_way() {
    let mut has_waited = false;
    poll_fn(|context| {
        if core::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl Backend for Watched {
    fn read<'a>(&'a self, reads: &'a [(&Key, Span)]) -> BoxFuture<'a, Result<Vec<Option<Slice>>>> {
        Box::pin(async move {
            self.probe.calls.fetch_add(1, Relaxed);
            give_way().await;
            let slices = self.inner.read(reads).await?;
            self.probe
                .traffic
                .fetch_add(slices.iter().flatten().map(|slice| slice.bytes.len()).sum(), Relaxed);
            Ok(slices)
        })
    }

    fn list<'a>(&'a self, folder: &'a Key) -> BoxFuture<'a, Result<Vec<String>>> {
        self.probe.calls.fetch_add(1, Relaxed);
        self.inner.list(folder)
    }

    fn latest<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        self.probe.calls.fetch_add(1, Relaxed);
        self.inner.latest(wanted)
    }

    fn latest_in_namespace<'a>(&'a self, wanted: &'a Latest) -> BoxFuture<'a, Result<Vec<Dated>>> {
        self.probe.calls.fetch_add(1, Relaxed);
        self.inner.latest_in_namespace(wanted)
    }

    fn latest_labelled<'a>(
        &'a self,
        wanted: &'a Labelled,
    ) -> BoxFuture<'a, Result<Option<Vec<Dated>>>> {
        Box::pin(async {
            let entries = self.inner.latest_labelled(wanted).await?;
            self.probe.has_labels.store(entries.is_some(), Relaxed);
            Ok(entries)
        })
    }

    fn keeps_summary_text(&self) -> bool {
        self.inner.keeps_summary_text()
    }

    fn add_summaries(&self, summaries: Vec<(Key, Version, Summary)>) -> BoxFuture<'_, Result<()>> {
        self.probe.calls.fetch_add(1, Relaxed);
        self.inner.add_summaries(summaries)
    }

    fn may_hold_strays(&self) -> bool {
        self.inner.may_hold_strays()
    }

    fn prepare_for_namespaces(&self) -> BoxFuture<'_, Result<()>> {
        self.inner.prepare_for_namespaces()
    }

    fn note_times(&self, times: Vec<(u64, u64)>) {
        self.inner.note_times(times);
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Outcome>> {
        self.count(&commit);
        Box::pin(async move {
            let interloper = self.before_first_commit.lock().take();
            interloper.unwrap_or_else(|| Box::pin(give_way())).await;
            if self.probe.races_lost.load(Relaxed) < self.probe.races_to_lose.load(Relaxed) {
                self.probe.races_lost.fetch_add(1, Relaxed);
                return Ok(Outcome::Conflict(None));
            }
            let fault = self.probe.fault.lock().take();
            match fault {
                None => self.inner.commit(commit).await,
                Some(Fault::Failure(error @ Error::OutcomeUnknown { .. })) => {
                    self.inner.commit(commit).await.and(Err(error))
                }
                Some(Fault::Failure(error)) => Err(error),
                Some(Fault::Loss { is_applied, other }) => {
                    let lost = commit.repeat();
                    if is_applied {
                        self.inner.commit(commit).await.map(drop)?;
                    } else {
                        drop(commit);
                    }
                    other.await;
                    Ok(Outcome::Lost(lost, Error::io("injected")))
                }
            }
        })
    }

    fn commit_keeping_lock<'a>(
        &'a self,
        commit: Commit,
        fairness: &'a mut Option<FairnessLock>,
    ) -> BoxFuture<'a, Result<Outcome>> {
        if fairness.is_none() {
            return self.commit(commit);
        }
        self.count(&commit);
        self.inner.commit_keeping_lock(commit, fairness)
    }

    fn set_timeout(&self, timeout: Duration) {
        self.inner.set_timeout(timeout);
    }

    fn check(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.inner.check()
    }

    fn repair(&self) -> BoxFuture<'_, Result<Vec<String>>> {
        self.inner.repair()
    }

    fn lock(&self, id: u64) -> BoxFuture<'_, Result<Option<Guard>>> {
        self.inner.lock(id)
    }

    fn is_locked(&self, id: u64) -> BoxFuture<'_, Result<bool>> {
        self.inner.is_locked(id)
    }

    fn watch<'a>(&'a self, folder: &'a Key, hints: Hints) -> BoxFuture<'a, Result<Guard>> {
        self.inner.watch(folder, hints)
    }

    fn spawn(&self, operation: BoxFuture<'static, ()>) {
        self.inner.spawn(operation);
    }

    fn supports(&self, capability: Capability) -> bool {
        self.inner.supports(capability)
    }

    fn now(&self) -> Timestamp {
        let lead = Duration::from_secs(self.probe.races_lost.load(Relaxed) as u64);
        Timestamp::from_duration(self.inner.now().since_epoch() + lead)
    }

    fn unique(&self) -> u64 {
        self.inner.unique()
    }

    fn drive(&self, operation: BoxFuture<'static, ()>) -> BoxFuture<'static, ()> {
        self.inner.drive(operation)
    }
}
