//! What a repaired log is made of.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use crate::log::{Run, Runs, Trust};
use crate::sort::sorted;
use crate::store::txn::View;

pub(crate) struct Plan {
    /// The start of the log, which keeps its bytes.
    pub(crate) intact: Option<Run>,
    /// The other runs of good lines, sorted by `seq` to put moved lines back. Where two overlap, the first wins.
    pub(crate) others: Vec<Run>,
    /// The `seq` before the first record, and that of the last.
    pub(crate) base: u64,
    pub(crate) last: u64,
    pub(crate) lost: Vec<RangeInclusive<u64>>,
    pub(crate) unverified: Vec<u64>,
}

impl Plan {
    pub(crate) fn new(Runs { intact, others, .. }: Runs, view: &View, has_damage: bool) -> Self {
        // An unverified line loses to any other line with the same `seq`.
        let rank = |run: &Run| (run.first, matches!(run.trust, Trust::Unverified));
        let others = sorted(others, |a, b| rank(a).cmp(&rank(b)));
        let lowest = others.first().map_or(u64::MAX, |run| run.before);
        let base = intact.as_ref().map_or(view.base().min(lowest), |run| run.before);
        let mut last = intact.as_ref().map_or(base, |run| run.last.seq);
        let (mut lost, mut unverified) = (Vec::new(), Vec::new());
        for run in &others {
            lost.extend((run.before > last).then(|| last + 1..=run.before));
            unverified.extend(
                (run.first > last && matches!(run.trust, Trust::Unverified)).then_some(run.first),
            );
            last = last.max(run.last.seq);
        }
        let highest = view.end.highest_seq();
        lost.extend((has_damage && highest > last).then(|| last + 1..=highest));
        Self { intact, others, base, last, lost, unverified }
    }
}
