//! Predicting which chunks a script will touch, since Redis requires a script's keys to be declared.
//!
//! A script that needs an undeclared chunk returns its key, and is sent again. So a wrong guess costs only a
//! round trip.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use logkeel_core::backend::{Key, Span};

use crate::database::change::{Action, Change};

/// As in `objects.lua`.
const CHUNK_BYTES: u64 = 256 << 10;
const MOST_REMEMBERED: usize = 10_000;

/// The objects that a store's connections have lately seen.
pub(super) struct Chunks {
    /// Starts the key of every chunk.
    pub(super) prefix: String,
    /// Each object's ID and length.
    seen: Mutex<HashMap<Key, (String, u64)>>,
}

impl Chunks {
    pub(super) fn new(prefix: String) -> Self {
        Self { prefix, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<Key, (String, u64)>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes an object's ID and length, or that it is absent.
    pub(super) fn note(&self, key: &Key, object: Option<(String, i64)>) {
        let mut seen = self.seen();
        if seen.len() >= MOST_REMEMBERED {
            seen.clear();
        }
        match object {
            Some((id, len)) => drop(seen.insert(key.clone(), (id, len.cast_unsigned()))),
            None => drop(seen.remove(key)),
        }
    }

    pub(super) fn of_reads(&self, reads: &[(Key, Span)]) -> Vec<String> {
        let (seen, mut keys) = (self.seen(), Vec::new());
        for (key, span) in reads {
            if let Some((id, len)) = seen.get(key) {
                keys.extend(self.holding(id, span.within(*len)));
            }
        }
        keys
    }

    pub(super) fn of_change(&self, change: &Change) -> Vec<String> {
        let (seen, mut keys) = (self.seen(), Vec::new());
        for (number, step) in (1..).zip(change.steps()) {
            // This is the ID that `commit.lua` gives a new object.
            let new = (format!("{}.{number}", change.generation), 0);
            let (id, len) = seen.get(step.key).unwrap_or(&new);
            let (keep, added) = match step.action {
                Action::Extend { keep, bytes } => (keep.cast_unsigned(), bytes.len()),
                Action::Replace { bytes } => (0, bytes.len()),
                Action::Rename { .. } | Action::Remove => (0, 0),
            };
            keys.extend(self.holding(id, keep..(keep + added as u64).max(*len)));
        }
        keys
    }

    fn holding(&self, id: &str, bytes: Range<u64>) -> impl Iterator<Item = String> {
        let indexes = bytes.start / CHUNK_BYTES..bytes.end.div_ceil(CHUNK_BYTES);
        indexes.map(move |index| format!("{}{id}:{index}", self.prefix))
    }
}
