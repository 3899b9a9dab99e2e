//! The edits and questions by which sync brings two copies of a tree together.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::segment::{Origin, RecordSet, Segment};
use super::splice::Splice;
use super::tree::Tree;
use super::verify::Verified;
use crate::Cursor;
use crate::store::schema::{BranchName, CursorPath};
use crate::store::txn::Attempt;

/// How much further back each of a tip's samples is than the one before.
const SAMPLE_SPACING: u64 = 4;

/// The last record on the way to `tip` that is on none of the `removed` paths.
pub(crate) fn clip(mut tip: Cursor, removed: &[&CursorPath]) -> Cursor {
    while let Some(path) = removed.iter().find(|path| path.contains(tip)) {
        tip = path.after;
    }
    tip
}

/// A cursor as the key of a map.
fn rank(cursor: Cursor) -> (u64, Option<u32>) {
    (cursor.seq, cursor.checksum)
}

impl Tree {
    fn all(&self) -> Vec<Segment> {
        [&self.live[..], &self.others].concat()
    }

    /// [`receive`](Self::receive), for records in an upload, which the tree may rename into place.
    pub(crate) fn receive_upload(&mut self, records: &Verified) -> Segment {
        let segment = self.receive(records);
        self.sources.all[segment.source].origin = Origin::Upload;
        segment
    }

    /// The records that the tree lacks although it has one that follows them.
    pub(crate) async fn roots(&mut self) -> Attempt<Vec<Cursor>> {
        let mut roots = Vec::new();
        for Segment { after, .. } in self.all() {
            let is_a_tip = self.others.iter().any(|other| other.tip == after);
            if !(after == Cursor::START
                || is_a_tip
                || roots.contains(&after)
                || self.split_live(after).await?)
            {
                roots.push(after);
            }
        }
        Ok(roots)
    }

    /// Whether the history that ends in `later` has the record `earlier`, or continues the empty one.
    pub(crate) async fn continues(&mut self, later: Cursor, earlier: Cursor) -> Attempt<bool> {
        self.split(earlier).await?;
        let is_on_path = |segment: &Segment| segment.tip == earlier || segment.after == earlier;
        Ok(earlier == Cursor::START || self.path_to(later).await?.iter().any(is_on_path))
    }

    /// Removes the records on the `removed` paths, except those that a record which stays descends from.
    pub(crate) async fn remove(&mut self, removed: &[&CursorPath]) -> Attempt<()> {
        self.rewind(clip(self.live_tip(), removed)).await?;
        loop {
            let doomed =
                |tip: Cursor| Some((tip, removed.iter().find(|path| path.contains(tip))?.after));
            let Some((tip, before)) = self.branch_tips().into_iter().find_map(doomed) else {
                return Ok(());
            };
            self.split(before).await?;
            self.others.retain(|segment| segment.tip != tip);
        }
    }

    /// The last record of `segment` that is on `path`.
    async fn last_on(&mut self, segment: Segment, path: &CursorPath) -> Attempt<Option<Cursor>> {
        if segment.tip.seq <= path.after.seq || path.last_seq() <= segment.after.seq {
            return Ok(None);
        }
        let own_first = self.sources.first(segment).await?;
        let Some(first) =
            [Some(own_first), path.first()].into_iter().flatten().max_by_key(|first| first.seq)
        else {
            return Ok(None);
        };
        if !path.contains(first) || self.sources.find(segment, first).await?.is_none() {
            return Ok(None);
        }
        self.sources.last_shared(segment, first, RecordSet::Path(path)).await.map(Some)
    }

    /// Removes the records on `path` and their ancestors, whatever descends from them.
    pub(crate) async fn trim(&mut self, path: &CursorPath) -> Attempt<()> {
        // The parts of the path that the tree has need not be connected.
        let mut ends = Vec::new();
        for segment in self.all() {
            ends.extend(self.last_on(segment, path).await?);
        }
        for last in ends {
            self.cut_through(last).await?;
        }
        Ok(())
    }

    /// What is left of `segment`, which is not in the tree, after those trims.
    pub(crate) async fn untrimmed(
        &mut self,
        mut segment: Segment,
        trims: &[&CursorPath],
    ) -> Attempt<Option<Segment>> {
        for path in trims {
            if let Some(last) = self.last_on(segment, path).await? {
                let start = self.sources.find(segment, last).await?.filter(|_| last != segment.tip);
                let Some(start) = start else { return Ok(None) };
                segment = Segment { after: last, start, ..segment };
            }
        }
        Ok(Some(segment))
    }

    /// Cursors on the way to `tip`, ever further apart. A copy that lacks `tip` finds among them one that is
    /// near the last record which the two have in common.
    pub(crate) async fn samples(&mut self, tip: Cursor) -> Attempt<Vec<Cursor>> {
        let (mut samples, mut distance) = (Vec::new(), 1);
        for segment in self.path_to(tip).await? {
            while tip.seq.saturating_sub(distance) > segment.after.seq {
                let sample = self.sources.last_up_to(segment, tip.seq - distance).await?;
                samples.extend(Some(sample).filter(|&sample| sample != segment.after));
                distance *= SAMPLE_SPACING;
            }
        }
        Ok(samples)
    }

    /// The runs of records that lead to the `wanted` ones, and that another copy lacks. That copy `has` some
    /// records with their ancestors, back to any of its `roots`.
    pub(crate) async fn missing(
        &mut self,
        wanted: &[Cursor],
        has: &[Cursor],
        roots: &[Cursor],
    ) -> Attempt<Vec<BranchName>> {
        // All splits come first, since each one changes the segments that the paths are made of.
        let mut visited = BTreeSet::new();
        for mut cursor in [wanted, has, roots].concat() {
            while visited.insert(rank(cursor)) && self.split(cursor).await? {
                cursor = self.ending_at(cursor).map_or(Cursor::START, |segment| segment.after);
            }
        }
        // A walk takes its segments out, so a later one stops where it meets an earlier one.
        let mut unvisited: BTreeMap<_, _> =
            self.all().into_iter().map(|one| (rank(one.tip), one)).collect();
        for &(mut cursor) in has {
            while let Some(segment) =
                unvisited.remove(&rank(cursor)).filter(|one| !roots.contains(&one.after))
            {
                cursor = segment.after;
            }
        }
        let mut missing = Vec::new();
        for &(mut cursor) in wanted {
            let start = missing.len();
            while let Some(segment) = unvisited.remove(&rank(cursor)) {
                missing.push(segment);
                cursor = segment.after;
            }
            missing[start..].reverse();
        }
        let mut runs: Vec<BranchName> = Vec::new();
        for segment in missing {
            match runs.last_mut() {
                Some(run) if run.tip == segment.after => run.tip = segment.tip,
                _ => runs.push(segment.name()),
            }
        }
        Ok(runs)
    }

    /// The lines of one such run, if the tree still has it.
    pub(crate) async fn splice_run(&mut self, run: BranchName) -> Attempt<Option<Splice>> {
        self.split(run.after).await?;
        let mut path = self.path_to(run.tip).await?;
        let Some(first) = path.iter().position(|segment| segment.after == run.after) else {
            return Ok(None);
        };
        path.truncate(first + 1);
        path.reverse();
        self.splice(&path).await.map(Some)
    }
}
