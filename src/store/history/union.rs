//! Adding records to a tree, so that it holds each of them once.

use alloc::vec::Vec;

use super::segment::{Origin, RecordSet, Segment};
use super::tree::Tree;
use super::verify::Verified;
use crate::store::txn::Attempt;

impl Tree {
    /// Drops from the branches the records that the log has too, among those with a `seq` above this.
    ///
    /// An append never looks at the branches. So one that repeats a branch's event, with the same time, makes a
    /// second copy of that record.
    pub(crate) async fn deduplicate(&mut self, seq: u64) -> Attempt<()> {
        let live = self.live.clone();
        for segment in core::mem::take(&mut self.others) {
            let rest =
                self.without(segment, if segment.tip.seq > seq { &live } else { &[] }).await?;
            self.others.extend(rest);
        }
        Ok(())
    }

    /// Makes verified records one of the tree's sources, and gives them as a segment that is not in it yet.
    pub(crate) fn receive(&mut self, records: &Verified) -> Segment {
        let Verified { reader, name, end } = records;
        let whole =
            self.sources.add(Origin::Incoming, reader.key.clone(), Some(reader.clone()), *name);
        Segment { end: Some(*end), ..whole }
    }

    /// Adds those records of `segment` that the tree lacks, as branches, and counts them. After the last such
    /// call, [split](Self::split_at_forks) the tree.
    pub(crate) async fn insert(&mut self, segment: Segment) -> Attempt<u64> {
        let known = [&self.live[..], &self.others].concat();
        let mut count = 0;
        for new in self.without(segment, &known).await? {
            count += new.tip.seq - self.sources.first(new).await?.seq + 1;
            self.others.push(new);
        }
        Ok(count)
    }

    /// The parts of `segment` that none of `known` has.
    async fn without(&mut self, segment: Segment, known: &[Segment]) -> Attempt<Vec<Segment>> {
        let mut parts = Vec::from([segment]);
        for &other in known {
            for part in core::mem::take(&mut parts) {
                parts.extend(self.difference(part, other).await?.into_iter().flatten());
            }
        }
        Ok(parts)
    }

    /// The part of `own` before the records that it shares with `other`, and the part after them.
    async fn difference(&mut self, own: Segment, other: Segment) -> Attempt<[Option<Segment>; 2]> {
        let sources = &mut self.sources;
        if own.tip.seq <= other.after.seq || other.tip.seq <= own.after.seq {
            return Ok([Some(own), None]);
        }
        // If two segments share any record, they share the first of the one that starts later.
        let (later, earlier) =
            if own.after.seq >= other.after.seq { (own, other) } else { (other, own) };
        let first = sources.first(later).await?;
        if sources.find(earlier, first).await?.is_none() {
            return Ok([Some(own), None]);
        }
        let last = sources.last_shared(own, first, RecordSet::Segment(other)).await?;
        let before = sources.find(own, later.after).await?;
        let after = sources.find(own, last).await?.filter(|_| last != own.tip);
        Ok([
            before.map(|end| Segment { tip: later.after, end: Some(end), ..own }),
            after.map(|start| Segment { after: last, start, ..own }),
        ])
    }
}
