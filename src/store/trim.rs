//! Trimming a log's oldest records, when asked or to keep to a cap.

use alloc::boxed::Box;
use core::time::Duration;

use super::Session;
use super::prefix::Copier;
use super::prepare::LogNote;
use super::staging::Staging;
use super::task::{Task, runnable};
use super::txn::{Attempt, Interrupt, Losses, Txn, transact};
use super::view::View;
use crate::backend::Capability;
use crate::log::{CountGaps, Cut, FindCut, Keep};
use crate::{Error, Timestamp};

const EVERYTHING: Keep =
    Keep { records: u64::MAX, bytes: u64::MAX, since: Timestamp::from_millis(0) };
const IN_MEMORY_ON_RETRY: usize = 64 << 20;
/// A handle looks whether someone has changed the cap once it has appended this many records,
const RECORDS_BETWEEN_LOOKS: u64 = 1000;
/// unless its last look was this recent. A look costs as much as a dozen quick appends.
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// Removes the oldest records until every bound holds, and counts them.
///
/// Where turns are marked, it removes whole turns and never the last. Otherwise it keeps at least
/// the last record. Cursors on what stays hold, and so does the one on the last record removed.
/// Reading after an earlier one fails with `Trimmed`.
///
/// It copies what stays. If that is over 64 MiB, or takes too long to make others wait for, the records
/// that they append during the copy stay too, even beyond the bounds.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Trim {
    session: Session,
    keep: Keep,
    age: Option<Duration>,
}

impl Trim {
    pub(super) fn new(session: &Session) -> Self {
        Self { session: session.clone(), keep: EVERYTHING, age: None }
    }

    /// Keeps at most this many records.
    pub fn records(self, records: u64) -> Self {
        Self { keep: Keep { records, ..self.keep }, ..self }
    }

    /// Keeps the records whose stored lines fit in this many bytes.
    pub fn bytes(self, bytes: u64) -> Self {
        Self { keep: Keep { bytes, ..self.keep }, ..self }
    }

    /// Keeps the records from the first that is no older than this.
    pub fn age(self, age: Duration) -> Self {
        Self { age: Some(age), ..self }
    }

    fn into_task(self) -> Task<u64> {
        self.session.clone().task(|session| {
            Box::pin(async move {
                let store = session.store();
                store.require(Capability::Events)?;
                store.check_writable()?;
                let since = store
                    .backend
                    .now()
                    .since_epoch()
                    .saturating_sub(self.age.unwrap_or(Duration::MAX));
                let keep = Keep { since: Timestamp::from_duration(since), ..self.keep };
                let mut tactics = [Tactic::StartOver, Tactic::CopyInMemory].into_iter();
                transact!(store, |txn| session
                    .try_trim(keep, tactics.next().unwrap_or(Tactic::CatchUp), txn)
                    .await)
            })
        })
    }
}

runnable!(Trim => u64);

/// How an attempt at a trim copies what stays, and what it does if a writer comes between.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    /// Stages the copy, and on a conflict starts over, so that the bounds hold exactly.
    StartOver,
    /// Holds the copy in memory, to be done within the turn that the last conflict gave.
    CopyInMemory,
    /// Stages the copy, and on a conflict adds to it only what the other writer appended.
    CatchUp,
}

/// When a handle must next attend to its session's cap.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CapWatch {
    /// The `seq` of the last record, and the time, at its last look.
    looked: (u64, Timestamp),
    /// The `seq` at which the cap that it saw calls for a trim.
    over_at: u64,
    /// Later than the cap says if the last turn alone is over it, so that appends stay cheap.
    trim_at: u64,
}

impl CapWatch {
    pub(super) fn is_due(self, seq: u64, now: Timestamp) -> bool {
        let (then, time) = self.looked;
        // A clock that stands still or goes back must not put it off for ever.
        let is_recent = now.since_epoch().abs_diff(time.since_epoch()) < TIME_BETWEEN_LOOKS;
        seq >= self.over_at
            || seq >= then + RECORDS_BETWEEN_LOOKS * if is_recent { 1000 } else { 1 }
    }
}

impl Session {
    /// Trims a log that is over its cap by more than a quarter, and then interrupts the attempt. The
    /// margin spreads the cost of copying over many appends.
    pub(super) async fn keep_to_cap(&self, view: &mut View, txn: &Txn) -> Attempt<()> {
        let (seq, base, mut watch) = (view.end.cursor().seq, view.base(), self.cap_watch());
        let cap = view.info.as_ref().and_then(super::info::Info::cap);
        let over_at = cap.map_or(u64::MAX, |cap| base + cap + cap / 4 + 1);
        if let Some(records) = cap.filter(|_| seq >= over_at.max(watch.trim_at)) {
            if Box::pin(self.cut(view, Keep { records, ..EVERYTHING }, Tactic::CatchUp, txn))
                .await?
                > 0
            {
                return Err(Interrupt::Changed);
            }
            watch.trim_at = seq + (seq - base) / 4 + 1;
        }
        watch.over_at = over_at.max(watch.trim_at);
        watch.looked = (seq, self.store().backend.now());
        self.set_cap_watch(watch);
        Ok(())
    }

    async fn try_trim(&self, keep: Keep, tactic: Tactic, txn: &Txn) -> Attempt<u64> {
        self.cut(&mut self.look().await?, keep, tactic, txn).await
    }

    async fn cut(&self, view: &mut View, keep: Keep, tactic: Tactic, txn: &Txn) -> Attempt<u64> {
        let Some(cut) = find_cut(view, keep).await? else { return Ok(0) };
        let fits_in_memory = view.log.len() - cut.start <= IN_MEMORY_ON_RETRY as u64;
        let tactic = if fits_in_memory { tactic } else { Tactic::CatchUp };
        let mut rest = Staging::within(self, txn);
        if tactic == Tactic::CopyInMemory {
            rest = rest.holding(usize::MAX);
        }
        let result = self.copy_and_publish(view, &cut, &mut rest, tactic, txn).await;
        rest.discard_on_failure(result).await.map(|()| cut.dropped)
    }

    async fn copy_and_publish(
        &self,
        view: &mut View,
        cut: &Cut,
        rest: &mut Staging,
        tactic: Tactic,
        txn: &Txn,
    ) -> Attempt<()> {
        let line = view.log.fetch(cut.start..cut.end).await?;
        rest.push(&cut.mark(&line).ok_or_else(|| Error::unreadable(&self.keys().log))?).await?;
        let range = cut.end..view.log.len();
        let mut copier = Copier::new(self, view, range, view.end.cursor()).await?;
        let mut losses = Losses::default();
        loop {
            copier.copy_to(rest).await?;
            let Err(interrupt) = self.publish_rest(view, cut, rest, txn).await else {
                return Ok(());
            };
            if tactic != Tactic::CatchUp || rest.in_memory().is_some() {
                return Err(interrupt);
            }
            losses.add(interrupt, self.store())?;
            *view = copier.extend_to_end().await?;
        }
    }

    /// Makes `rest` the log, if the session is still as `view` saw it.
    async fn publish_rest(
        &self,
        view: &View,
        cut: &Cut,
        rest: &mut Staging,
        txn: &Txn,
    ) -> Attempt<()> {
        rest.finish().await?;
        let note = LogNote { active: None, base: Some(cut.seq - 1) };
        let mut commit = self.prepare_log(view, note, self.store().backend.now()).await?.commit;
        rest.publish(self.keys().log.clone(), &mut commit).await?;
        self.store().commit(commit, txn).await.map(drop)
    }
}

/// [`FindCut`] counts by `seq`, so it must be allowed as many more as the gaps in what stays hold.
async fn find_cut(view: &mut View, keep: Keep) -> Attempt<Option<Cut>> {
    let mut records = keep.records;
    while let Some(cut) = view.log.search(FindCut::new(Keep { records, ..keep }, &view.end)).await?
    {
        let needed = keep
            .records
            .saturating_add(view.log.search(CountGaps::new(cut.start, &view.end)).await?);
        if needed <= records {
            return Ok(Some(cut));
        }
        records = needed;
    }
    Ok(None)
}
