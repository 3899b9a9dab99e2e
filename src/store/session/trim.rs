//! Trimming a log's oldest records, when asked or to enforce a cap.

use alloc::boxed::Box;
use core::time::Duration;

use super::copy::LogCopier;
use super::handle::{CapSchedule, Session};
use super::side_changes::SideChanges;
use crate::backend::Capability;
use crate::log::{CountGaps, Cut, FindCut, Keep};
use crate::store::runtime::runnable;
use crate::store::schema::info;
use crate::store::txn::{Attempt, HistoryEdit, Interrupt, Staging, Txn, View};
use crate::{Cursor, Error, Result, Timestamp};

const EVERYTHING: Keep =
    Keep { records: u64::MAX, bytes: u64::MAX, since: Timestamp::from_millis(0) };
const IN_MEMORY_ON_RETRY: usize = 64 << 20;
/// An appending handle reads the cap again, in case it has changed, after this many records and this much
/// time. That costs as much as a dozen quick appends.
const RECORDS_BETWEEN_READS: u64 = 1000;
const TIME_BETWEEN_READS: Duration = Duration::from_millis(100);
/// After this many records it does so whatever the time, since a clock may stand still.
const MOST_RECORDS_BETWEEN_READS: u64 = 1_000_000;

/// Removes the oldest records until every bound holds, and counts them.
///
/// Where turns are marked, it removes whole turns and never the last. Otherwise it keeps at least
/// the last record. Cursors on what stays hold, and so does the one on the last record removed.
/// Reading after an earlier one fails with `Trimmed`. A branch that leaves the log before that record goes too.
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
    pub(crate) fn new(session: &Session) -> Self {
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

    async fn run(self) -> Result<u64> {
        let store = self.session.store();
        store.require_writable(Capability::Events)?;
        let since = store.now().since_epoch().saturating_sub(self.age.unwrap_or(Duration::MAX));
        let keep = Keep { since: Timestamp::from_duration(since), ..self.keep };
        let first_tactics = [Tactic::StartOver, Tactic::CopyInMemory, Tactic::CatchUp];
        let state = (&self.session, keep, first_tactics.into_iter());
        let mut txn = store.txn();
        let trimming = txn.run(state, |(session, keep, tactics), txn| {
            let tactic = tactics.next().unwrap_or(Tactic::CopyInMemory);
            Box::pin(
                async move { trim(session, &mut session.view().await?, *keep, tactic, txn).await },
            )
        });
        trimming.await
    }
}

runnable!(Trim => u64, |trim| trim.session.clone().task(|_| trim.run()));

/// How often a copy that fits in memory tries to catch up. It never does on a backend that can't
/// [keep the fairness lock](crate::backend::Backend::commit_keeping_lock) while it stages bytes.
const MOST_CATCH_UPS: u32 = 16;

/// How an attempt at a trim copies what stays, and what it does if a writer comes between.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    /// Stages the copy, and on a conflict starts over, so that the bounds hold exactly.
    StartOver,
    /// Holds the copy in memory, to finish under the fairness lock of the last conflict.
    CopyInMemory,
    /// Stages the copy, and on a conflict adds to it only what the other writer appended.
    CatchUp,
}

impl CapSchedule {
    pub(super) fn is_due(self, seq: u64, now: Timestamp) -> bool {
        let (last_seq, last_time) = self.last_read;
        // The difference is absolute, so that a clock which goes back doesn't put the read off.
        let is_recent = now.since_epoch().abs_diff(last_time.since_epoch()) < TIME_BETWEEN_READS;
        let records = if is_recent { MOST_RECORDS_BETWEEN_READS } else { RECORDS_BETWEEN_READS };
        seq >= self.trim_at || seq >= last_seq + records
    }
}

/// If the log exceeds its cap by 25%, trims it and restarts the caller's transaction. That margin spreads the
/// cost of copying over many appends.
pub(crate) async fn enforce_cap(session: &Session, view: &mut View, txn: &mut Txn) -> Attempt<()> {
    let (seq, base, cap) = (view.end.cursor().seq, view.base(), view.get(info::CAP));
    let trim_at = cap.map_or(u64::MAX, |cap| base + cap + cap / 4 + 1);
    let mut not_before = session.known().cap.not_before;
    if let Some(records) = cap.filter(|_| seq >= trim_at.max(not_before)) {
        if Box::pin(trim(session, view, Keep { records, ..EVERYTHING }, Tactic::CatchUp, txn))
            .await?
            > 0
        {
            return Err(Interrupt::Changed);
        }
        not_before = seq + (seq - base) / 4 + 1;
    }
    let (last_read, trim_at) = ((seq, txn.store.now()), trim_at.max(not_before));
    session.set_cap_schedule(CapSchedule { last_read, trim_at, not_before });
    Ok(())
}

/// Copies the records that stay, publishes the copy as the log, and counts the records that were dropped.
async fn trim(
    session: &Session,
    view: &mut View,
    keep: Keep,
    tactic: Tactic,
    txn: &mut Txn,
) -> Attempt<u64> {
    let Some(cut) = find_cut(view, keep).await? else { return Ok(0) };
    let fits_in_memory = view.log.len() - cut.start <= IN_MEMORY_ON_RETRY as u64;
    let tactic = if fits_in_memory { tactic } else { Tactic::CatchUp };
    let mut copy = Staging::within(txn, session.staging_area());
    if tactic == Tactic::CopyInMemory {
        copy = copy.with_buffer_limit(usize::MAX);
    }
    let first_line = cut.mark(&view.log.fetch(cut.start..cut.end).await?);
    copy.push(&first_line.ok_or_else(|| Error::unreadable(&session.keys().log))?).await?;
    let copier = LogCopier::new(session, view, cut.end..view.log.len(), view.end.cursor()).await?;
    let catch_ups = match tactic {
        Tactic::CatchUp if fits_in_memory => MOST_CATCH_UPS,
        Tactic::CatchUp => u32::MAX,
        Tactic::StartOver | Tactic::CopyInMemory => 0,
    };
    let base = cut.seq - 1;
    let publisher = Publisher { session, view, copier, copy, base, catch_ups, is_behind: false };
    txn.run(publisher, |this, txn| Box::pin(this.attempt(txn))).await?.map(|()| cut.dropped)
}

/// The last step of a trim, which is repeated for as long as it can catch up with other writers.
struct Publisher<'a> {
    session: &'a Session,
    view: &'a mut View,
    copier: LogCopier,
    copy: Staging,
    base: u64,
    /// How many more times it may catch up.
    catch_ups: u32,
    is_behind: bool,
}

impl Publisher<'_> {
    /// The outer interrupt repeats this step, and the inner one the whole trim.
    async fn attempt(&mut self, txn: &mut Txn) -> Attempt<Attempt<()>> {
        if let Err(interrupt) = self.copy_to_end().await {
            return Ok(Err(interrupt));
        }
        let mut changes = SideChanges { base: Some(self.base), ..SideChanges::default() };
        if self.view.has_history() {
            let edit = HistoryEdit::Trim { view: self.view, through: self.base };
            match txn.keep_history(self.session.staging_area(), edit)?.await {
                Ok(history) => changes.history = history,
                Err(interrupt) => return Ok(Err(interrupt)),
            }
        }
        changes.add_to(txn, self.session, self.view, Cursor::START, txn.store.now()).await?;
        self.copy.publish(&self.session.keys().log, txn).await?;
        let result = txn.commit().await.map(drop);
        self.is_behind = self.catch_ups > 0 && self.copy.in_memory().is_none();
        self.catch_ups = self.catch_ups.saturating_sub(1);
        if self.is_behind { result.map(Ok) } else { Ok(result) }
    }

    async fn copy_to_end(&mut self) -> Attempt<()> {
        if self.is_behind {
            *self.view = self.copier.extend_to_end().await?;
        }
        self.copier.copy_to(&mut self.copy).await?;
        Ok(self.copy.finish().await?)
    }
}

/// [`FindCut`] counts by `seq`, which includes the numbers that a repair found lost. So this repeats the
/// search, and allows for the lost numbers in what stays.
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
