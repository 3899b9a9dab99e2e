//! The tree of a session's records, and the edits that move its live tip or remove parts of it.

use alloc::{sync::Arc, vec::Vec};
use core::ops::ControlFlow;

use super::segment::{Origin, Segment, Sources};
use crate::log::{BOM, Line, Sealed};
use crate::store::schema::{BranchName, CursorPath, SessionKeys};
use crate::store::txn::{Attempt, StagingArea, Store, View};
use crate::{Cursor, Result, Timestamp};

/// A session's records, as segments that share none.
///
/// An edit first splits the segments so that each record which matters to it ends one. From there on, a
/// segment's parent is the one whose `tip` is its `after`. A segment has no parent if it starts a history, or
/// if its ancestors were trimmed. The stored branches are already split wherever another leaves them, so an
/// edit reads only the records that it moves.
pub(crate) struct Tree {
    pub(super) area: Arc<StagingArea>,
    pub(super) sources: Sources,
    /// All that the log held when the tree was loaded.
    pub(super) log: Option<Segment>,
    /// The path to the live tip, oldest first.
    pub(super) live: Vec<Segment>,
    pub(super) others: Vec<Segment>,
}

pub(crate) async fn branch_names(store: &Store, keys: &SessionKeys) -> Result<Vec<BranchName>> {
    let names = store.names_in(&keys.branches()).await?;
    Ok(names.iter().filter_map(|name| BranchName::parse(name)).collect())
}

impl Tree {
    pub(crate) fn empty(area: &Arc<StagingArea>) -> Self {
        let sources = Sources { store: area.store.clone(), all: Vec::new() };
        Self { area: area.clone(), sources, log: None, live: Vec::new(), others: Vec::new() }
    }

    /// Reads the tree's shape. Call [`deduplicate`](Self::deduplicate) before relying on its branches.
    pub(crate) async fn load(area: &Arc<StagingArea>, view: &View) -> Attempt<Self> {
        let mut tree = Self::of_log(area, view).await?;
        if view.exists() {
            for name in branch_names(&area.store, &area.keys).await? {
                let segment =
                    tree.sources.add(Origin::Branch(name), area.keys.branch(name), None, name);
                tree.others.push(segment);
            }
        }
        Ok(tree)
    }

    /// [`load`](Self::load), and [`deduplicate`](Self::deduplicate) all of it.
    pub(crate) async fn load_whole(area: &Arc<StagingArea>, view: &View) -> Attempt<Self> {
        let mut tree = Self::load(area, view).await?;
        tree.deduplicate(0).await?;
        Ok(tree)
    }

    /// The live log alone.
    pub(crate) async fn of_log(area: &Arc<StagingArea>, view: &View) -> Attempt<Self> {
        let mut tree = Self::empty(area);
        let Some(name) = BranchName::new(Cursor::START, view.end.cursor()) else { return Ok(tree) };
        let (key, reader) = (area.keys.log.clone(), Some(view.log.clone()));
        let mut log = tree.sources.add(Origin::Log, key, reader, name);
        log.end = Some(view.end.torn().start);
        let mut trimmed = None;
        let mut read_origin = |line: Line<'_>| {
            trimmed = Sealed::parse(line.bytes).and_then(|first| first.trimmed());
            if line.is_blank() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        tree.sources.scan(log, &mut read_origin).await?;
        log.after =
            trimmed.filter(|&after| BranchName::new(after, log.tip).is_some()).unwrap_or(log.after);
        // A byte order mark is ignored only at the start of a log, so it must not move with the first line.
        if tree.sources.bytes(log.source, 0..BOM.len() as u64).await? == BOM {
            log.start = BOM.len() as u64;
        }
        (tree.log, tree.live) = (Some(log), [log].into());
        Ok(tree)
    }

    #[cfg(feature = "sync")]
    pub(crate) fn live_tip(&self) -> Cursor {
        self.live.last().map_or(Cursor::START, |segment| segment.tip)
    }

    /// The segments that are not live.
    pub(crate) fn others(&self) -> &[Segment] {
        &self.others
    }

    /// The tip of each branch.
    pub(crate) fn branch_tips(&self) -> Vec<Cursor> {
        let tips = self.others.iter().map(|segment| segment.tip);
        tips.filter(|&tip| !self.is_left_at(tip)).collect()
    }

    /// Whether a segment that is not live follows the record `cursor`.
    pub(super) fn is_left_at(&self, cursor: Cursor) -> bool {
        self.others.iter().any(|segment| segment.after == cursor)
    }

    /// The segments that are not live on the way to `tip`, from the last to the first.
    pub(crate) fn side_path(&self, mut tip: Cursor) -> Vec<Segment> {
        let next = || {
            let segment = *self.others.iter().find(|segment| segment.tip == tip)?;
            tip = segment.after;
            Some(segment)
        };
        core::iter::from_fn(next).collect()
    }

    /// The record after which the branch `tip` leaves the live log, if the two have a history in common.
    pub(crate) async fn fork_point(&mut self, tip: Cursor) -> Attempt<Option<Cursor>> {
        let after = self.side_path(tip).last().map_or(tip, |first| first.after);
        let is_last_trimmed = self.live.first().is_some_and(|first| first.after == after);
        let is_shared =
            after != Cursor::START && (is_last_trimmed || self.split_live(after).await?);
        Ok(is_shared.then_some(after))
    }

    /// How many records the branch `tip` has that are not live, and the time of its last.
    pub(crate) async fn describe_branch(&mut self, tip: Cursor) -> Attempt<(u64, Timestamp)> {
        let path = self.side_path(tip);
        let (Some(&last), Some(&first)) = (path.first(), path.last()) else {
            return Ok(Default::default());
        };
        let base = self.base_of(first).await?;
        Ok((tip.seq - base, self.sources.time_of_tip(last).await?))
    }

    /// The `seq` before the first record of `segment`.
    pub(super) async fn base_of(&mut self, segment: Segment) -> Attempt<u64> {
        // A history that replaced another goes on from its numbering.
        let is_root = segment.after == Cursor::START;
        Ok(if is_root { self.sources.first(segment).await?.seq - 1 } else { segment.after.seq })
    }

    /// Makes a segment end at `cursor`, and tells whether the tree has that record.
    pub(crate) async fn split(&mut self, cursor: Cursor) -> Attempt<bool> {
        Ok(self.others.iter().any(|segment| segment.tip == cursor)
            || self.split_live(cursor).await?
            || split_in(&mut self.others, &mut self.sources, cursor, true).await?)
    }

    /// The same, among the live records alone.
    pub(crate) async fn split_live(&mut self, cursor: Cursor) -> Attempt<bool> {
        split_in(&mut self.live, &mut self.sources, cursor, true).await
    }

    /// Splits the segments that are not live wherever another one leaves them.
    pub(crate) async fn split_at_forks(&mut self) -> Attempt<()> {
        for segment in self.others.clone() {
            // Two stored segments can't fork off each other's middles, so they need not be compared.
            let is_new = !self.sources.is_stored(segment);
            split_in(&mut self.others, &mut self.sources, segment.after, is_new).await?;
        }
        Ok(())
    }

    pub(super) fn ending_at(&self, tip: Cursor) -> Option<Segment> {
        self.live.iter().chain(&self.others).find(|segment| segment.tip == tip).copied()
    }

    /// The segments on the way to `tip`, from the last to the first. It is empty if the tree lacks that record.
    pub(crate) async fn path_to(&mut self, mut tip: Cursor) -> Attempt<Vec<Segment>> {
        let mut path = Vec::new();
        while self.split(tip).await? {
            path.extend(self.ending_at(tip));
            tip = path.last().map_or(Cursor::START, |segment: &Segment| segment.after);
        }
        Ok(path)
    }

    /// Makes `tip` the live tip, or empties the log if the tree lacks that record. No record is removed.
    pub(crate) async fn make_live(&mut self, tip: Cursor) -> Attempt<()> {
        let mut path = self.path_to(tip).await?;
        path.reverse();
        self.others.append(&mut self.live);
        self.others.retain(|segment| !path.contains(segment));
        self.live = path;
        self.split_at_forks().await
    }

    /// Moves the live records after `last` out of the log, or all of them if `last` is not live.
    pub(super) async fn rewind(&mut self, last: Cursor) -> Attempt<()> {
        self.split_live(last).await?;
        let kept = self.live.iter().position(|segment| segment.tip == last).map_or(0, |at| at + 1);
        self.others.extend(self.live.drain(kept..));
        self.split_at_forks().await
    }

    /// Removes the branch `tip`, except the records that other branches descend from, and gives what it removed.
    pub(crate) fn prune(&mut self, tip: Cursor) -> Vec<Segment> {
        let mut removed = Vec::new();
        for segment in self.side_path(tip) {
            if self.is_left_at(segment.tip) {
                break;
            }
            self.others.retain(|other| *other != segment);
            removed.push(segment);
        }
        removed
    }

    /// Removes the record `last` and its ancestors, whatever descends from them, and gives what it removed.
    pub(super) async fn cut_through(&mut self, last: Cursor) -> Attempt<Vec<Segment>> {
        let path = self.path_to(last).await?;
        self.live.retain(|segment| !path.contains(segment));
        self.others.retain(|segment| !path.contains(segment));
        Ok(path)
    }

    /// Removes every record, and gives them.
    pub(crate) fn clear(&mut self) -> Vec<Segment> {
        self.live.drain(..).chain(self.others.drain(..)).collect()
    }

    /// The cursors of the live records after `last`.
    pub(crate) async fn stated_after(mut self, last: Cursor) -> Attempt<Vec<CursorPath>> {
        // A last line that was edited lies after the log's last good record.
        if let Some(log) = self.log.filter(|log| log.tip == last) {
            let start = self.sources.end_of_line(log, last).await?;
            return self.cursors([Segment { after: last, start, ..log }].into()).await;
        }
        self.rewind(last).await?;
        self.cursors(self.others.clone()).await
    }

    pub(crate) async fn cursors(&mut self, segments: Vec<Segment>) -> Attempt<Vec<CursorPath>> {
        let mut paths = Vec::new();
        for segment in segments {
            paths.push(self.sources.cursors(segment).await?);
        }
        Ok(paths)
    }
}

/// Splits the one of `segments` that holds the record `cursor`, and tells whether there is one.
async fn split_in(
    segments: &mut Vec<Segment>,
    sources: &mut Sources,
    cursor: Cursor,
    may_be_stored: bool,
) -> Attempt<bool> {
    if segments.iter().any(|segment| segment.tip == cursor) {
        return Ok(true);
    }
    for at in 0..segments.len() {
        let whole = segments[at];
        if (may_be_stored || !sources.is_stored(whole))
            && let Some(offset) = sources.find(whole, cursor).await?
        {
            segments[at] = Segment { tip: cursor, end: Some(offset), ..whole };
            segments.insert(at + 1, Segment { after: cursor, start: offset, ..whole });
            return Ok(true);
        }
    }
    Ok(false)
}
