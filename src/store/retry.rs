//! Retry keys: telling an append that was stored before.

use alloc::vec::Vec;

use super::page::Stretch;
use super::txn::{Attempt, Txn};
use super::view::View;
use super::{Receipt, Session};
use crate::backend::{Commit, Landing, Version, Write};
use crate::limits::RETRY_RECORDS;
use crate::log::{RetryKey, Seek};
use crate::{Cursor, Details, Error, Result, Timestamp};

/// The keys in the last records of a log. A handle keeps them, and so reads each record once.
#[derive(Debug, Default)]
pub(super) struct RecentKeys {
    /// The last record that they account for.
    through: Option<Cursor>,
    /// Oldest first.
    keyed: Vec<Keyed>,
}

#[derive(Clone, Copy, Debug)]
struct Keyed {
    key: RetryKey,
    cursor: Cursor,
    ts: Timestamp,
}

impl RecentKeys {
    pub(super) fn reaches(&self, end: Cursor) -> bool {
        self.through == Some(end)
    }

    /// Reads the keys that it lacks of the log in `view`.
    pub(super) async fn catch_up(&mut self, session: &Session, view: &mut View) -> Attempt<()> {
        let end = view.end.cursor();
        if self.reaches(end) {
            return Ok(());
        }
        let oldest = end.seq.saturating_sub(RETRY_RECORDS);
        let mut position = None;
        if let Some(through) = self.through.take().filter(|through| through.seq >= oldest) {
            // If that record is gone, so may the keys before it be.
            position = view.log.search(Seek::new(through, &view.end)).await?.ok();
        }
        let position = if let Some(position) = position {
            position
        } else {
            self.keyed.clear();
            view.log.search(Seek::within((&view.end).into(), oldest.into(), 0)).await??
        };
        let mut stretch =
            Stretch { position, end: view.end.torn().start, limit: usize::MAX, salvage: true };
        while !stretch.is_over() {
            for record in &stretch.next_page(session, view).await?.records {
                self.note(record.key, record.cursor, record.ts);
            }
        }
        self.settle(end);
        Ok(())
    }

    /// What the append with this key was told, if it is among the records up to `last`.
    pub(super) fn first_receipt(&self, key: RetryKey, last: Cursor) -> Result<Option<Receipt>> {
        let recent = self.keyed.iter().rev().take_while(|keyed| is_recent(keyed, last));
        match recent.copied().find(|keyed| keyed.key.name == key.name) {
            Some(first) if first.key != key => {
                Err(Error::KeyReused(Details::of_cursor(first.cursor)))
            }
            first => Ok(first.map(|Keyed { cursor, ts, .. }| Receipt::new(cursor, ts))),
        }
    }

    pub(super) fn note(&mut self, key: Option<RetryKey>, cursor: Cursor, ts: Timestamp) {
        self.keyed.extend(key.map(|key| Keyed { key, cursor, ts }));
    }

    /// Says that the log ends at `end`. Keys that were noted past it were not stored.
    pub(super) fn settle(&mut self, end: Cursor) {
        self.keyed.retain(|keyed| keyed.cursor.seq <= end.seq && is_recent(keyed, end));
        self.through = Some(end);
    }
}

fn is_recent(keyed: &Keyed, last: Cursor) -> bool {
    keyed.cursor.seq + RETRY_RECORDS > last.seq
}

impl Session {
    /// Makes `commit`, and with it the log durable as it is at `version`. A retry must, since the
    /// first writer may have died between writing and syncing.
    pub(super) async fn confirm(
        &self,
        mut commit: Commit,
        version: Option<Version>,
        txn: &Txn,
    ) -> Attempt<()> {
        let (key, keep) = (self.keys().log.clone(), version.map_or(0, |version| version.len));
        commit.checks.push((key.clone(), version));
        commit.writes.push(Write::Log { key, keep, bytes: Vec::new(), landing: Landing::ANY });
        self.store().commit(commit, txn).await.map(drop)
    }
}
