//! What a repaired log is made of.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use crate::log::{Run, Runs, Trust};
use crate::sort::sorted;
use crate::store::view::View;

pub(super) struct Plan {
    /// The start of the log, which keeps its bytes.
    pub(super) intact: Option<Run>,
    /// In order of `seq`, which mends lines that were moved. Where two overlap, the first has the say.
    pub(super) others: Vec<Run>,
    /// The `seq` before the first record, and that of the last.
    pub(super) base: u64,
    pub(super) last: u64,
    pub(super) lost: Vec<RangeInclusive<u64>>,
    pub(super) unverified: Vec<u64>,
}

impl Plan {
    pub(super) fn new(Runs { intact, others, .. }: Runs, view: &View, has_damage: bool) -> Self {
        // A line that nothing vouches for gives way to any other with its number.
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
