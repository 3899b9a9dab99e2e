//! How far a round has come with one unit.

use alloc::{string::String, vec::Vec};

use super::cache::Entry;
use super::report::Conflict;
use super::summary::Head;
use super::unit::Unit;
use crate::{Error, Result};

/// Stands in the cache for a token that was out of date before it could be read.
const OUTDATED_TOKEN: u64 = u64::MAX;

pub(super) struct Job {
    pub(super) unit: Unit,
    /// The session's ID, once either side has stated it.
    pub(super) id: Option<String>,
    pub(super) progress: Progress,
    pub(super) has_sent: bool,
    pub(super) has_received: bool,
    pub(super) records_sent: u64,
    pub(super) records_received: u64,
    pub(super) conflicts: Vec<Conflict>,
}

pub(super) enum Progress {
    /// The next pass takes it up.
    Open,
    /// It is done, with this entry for the cache.
    InStep(Option<Entry>),
    /// A draft is running in it, on one side.
    Busy,
    Failed(Error),
}

impl Job {
    pub(super) fn new(unit: Unit) -> Self {
        Self {
            unit,
            id: None,
            progress: Progress::Open,
            has_sent: false,
            has_received: false,
            records_sent: 0,
            records_received: 0,
            conflicts: Vec::new(),
        }
    }

    pub(super) fn session_id(&self) -> Option<String> {
        let Unit::Session(folder) = &self.unit else { return None };
        self.id.clone().or_else(|| folder.id(None))
    }

    /// The value of `result`. An error stops this job alone: for this pass, for this round, or as a problem.
    pub(super) fn unless_failed<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| match error {
                Error::Busy { .. } => self.progress = Progress::Busy,
                // Another writer has removed what was being read, which the next pass will see.
                Error::NotFound { .. } | Error::Deleted { .. } => {}
                error => self.progress = Progress::Failed(error),
            })
            .ok()
    }

    pub(super) fn note_sent(&mut self, has_changed: bool, records: u64) {
        self.has_sent |= has_changed;
        self.records_sent += records;
    }

    pub(super) fn note_received(&mut self, has_changed: bool, records: u64) {
        self.has_received |= has_changed;
        self.records_received += records;
    }

    /// Ends the job, now that both replicas have been at `head`. A token is `None` if that side has moved on
    /// since, which is the next round's business.
    pub(super) fn finish(&mut self, own: Option<u64>, hub: Option<u64>, head: Head) {
        let [own, hub] = [own, hub].map(|token| token.unwrap_or(OUTDATED_TOKEN));
        self.progress = Progress::InStep(Some(Entry { own, hub, tip: head.tip, rest: head.rest }));
    }
}
