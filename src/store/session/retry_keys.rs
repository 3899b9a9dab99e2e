//! Retry keys, which make an append idempotent.

use alloc::vec::Vec;

use super::batch::{Batch, Receipt};
use super::page::Scan;
use crate::limits::RETRY_RECORDS;
use crate::log::{RetryKey, Seek};
use crate::store::txn::{Attempt, View};
use crate::{Cursor, Details, Error, Result, Timestamp};

/// The retry keys in a log's last records. A handle caches them, so that it reads each record once.
#[derive(Debug, Default)]
pub(crate) struct RetryKeys {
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

impl RetryKeys {
    pub(crate) fn reaches(&self, end: Cursor) -> bool {
        self.through == Some(end)
    }

    /// Reads the keys that it lacks of the log in `view`.
    pub(crate) async fn catch_up(&mut self, view: &mut View) -> Attempt<()> {
        let end = view.end.cursor();
        if self.reaches(end) {
            return Ok(());
        }
        let oldest = end.seq.saturating_sub(RETRY_RECORDS);
        let mut position = None;
        if let Some(through) = self.through.take().filter(|through| through.seq >= oldest) {
            // If that record was rewound, any of the cached keys may be gone too.
            position = view.log.search(Seek::new(through, &view.end)).await?.ok();
        }
        let position = if let Some(position) = position {
            position
        } else {
            self.keyed.clear();
            view.log.search(Seek::within((&view.end).into(), oldest.into(), 0)).await??
        };
        let mut scan = Scan::salvaging(position, view.end.torn().start);
        while !scan.is_over() {
            for record in &scan.next_page(view).await?.records {
                self.note(record.key, record.cursor, record.ts);
            }
        }
        self.end_at(end);
        Ok(())
    }

    /// The original receipt, if `batch` is a retry of an append among the records up to `last`.
    pub(crate) fn first_receipt(&self, batch: &Batch, last: Cursor) -> Result<Option<Receipt>> {
        let Some(key) = batch.key_to_look_for() else { return Ok(None) };
        let recent = self.keyed.iter().rev().take_while(|keyed| is_recent(keyed, last));
        match recent.copied().find(|keyed| keyed.key.name == key.name) {
            Some(first) if first.key != key => {
                Err(Error::KeyReused(Details::of_cursor(first.cursor)))
            }
            first => Ok(first.map(|Keyed { cursor, ts, .. }| Receipt::new(cursor, ts))),
        }
    }

    pub(crate) fn note(&mut self, key: Option<RetryKey>, cursor: Cursor, ts: Timestamp) {
        self.keyed.extend(key.map(|key| Keyed { key, cursor, ts }));
    }

    /// Notes that the log ends at `end`, and drops any key that was noted for a record after it.
    pub(crate) fn end_at(&mut self, end: Cursor) {
        self.keyed.retain(|keyed| keyed.cursor.seq <= end.seq && is_recent(keyed, end));
        self.through = Some(end);
    }
}

fn is_recent(keyed: &Keyed, last: Cursor) -> bool {
    keyed.cursor.seq + RETRY_RECORDS > last.seq
}
