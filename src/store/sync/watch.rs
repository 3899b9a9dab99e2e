//! Hearing which units change, in a store and from a hub.
//!
//! A hub's news are lines of text. `<token> <unit>` tells of one unit, `*` says that any may have changed, and an
//! empty line says only that the connection is alive.

use alloc::collections::BTreeMap;
use alloc::{format, vec::Vec};

use super::unit::{self, Unit};
use crate::backend::Key;
use crate::store::runtime::{FeedSender, Watch};
use crate::store::schema::{SessionKeys, layout};
use crate::store::txn::Store;
use crate::{Result, hash};

/// More than any line of news takes.
const LONGEST_LINE: usize = 1024;

/// The units that may have changed.
#[derive(Default)]
pub(super) struct Changes {
    /// Whether others may have too.
    pub(super) is_unsure: bool,
    /// By their IDs, each with the hub's token if that told of it.
    pub(super) units: BTreeMap<u64, (Unit, Option<u64>)>,
}

impl Changes {
    pub(super) fn add(&mut self, unit: Unit, token: Option<u64>) {
        let known = self.units.entry(unit.id()).or_insert((unit.clone(), None));
        if !matches!(unit, Unit::Deleted(_)) {
            known.0 = unit;
        }
        known.1 = token.or(known.1);
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.is_unsure |= other.is_unsure;
        other.units.into_values().for_each(|(unit, token)| self.add(unit, token));
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.is_unsure && self.units.is_empty()
    }

    fn note(&mut self, key: &Key) {
        match Unit::holding(key) {
            Some((Unit::Session(_), object))
                if !object.is_empty() && !SessionKeys::DATED.contains(&object) => {}
            Some((unit, _)) => self.add(unit, None),
            // On files, an agent's new folder may be filled before it is watched.
            None => {
                self.is_unsure |=
                    *key == layout::erasures() || key.inside(&layout::agents()).is_some();
            }
        }
    }

    /// Takes the whole lines at the start of `news`.
    pub(super) fn parse(news: &mut Vec<u8>) -> Self {
        let whole = news.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let mut changes = Self::default();
        for line in news[..whole].split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            let parts = simdutf8::basic::from_utf8(line).ok().and_then(|line| line.split_once(' '));
            match parts
                .and_then(|(token, unit)| Some((Unit::parse(unit)?, hash::parse_hex(token)?)))
            {
                Some((unit, token)) => changes.add(unit, Some(token)),
                None => changes.is_unsure = true,
            }
        }
        news.drain(..whole);
        news.truncate(LONGEST_LINE);
        changes
    }

    /// The news of these changes to `store`.
    pub(super) async fn into_news(self, store: &Store) -> Result<Vec<u8>> {
        if self.is_unsure {
            return Ok(b"*\n".into());
        }
        let units: Vec<_> = self.units.into_values().map(|(unit, _)| unit).collect();
        let lines = units.iter().zip(unit::tokens(store, &units).await?);
        Ok(lines
            .flat_map(|(unit, token)| format!("{token:016x} {}\n", unit.path()).into_bytes())
            .collect())
    }
}

pub(super) struct Watcher(Vec<Watch>);

impl Watcher {
    pub(super) async fn new(store: &Store) -> Result<Self> {
        let mut watches = Vec::new();
        for folder in [layout::sessions(), layout::agents(), layout::tombstones(), layout::sync()] {
            watches.push(store.watch(&folder).await?);
        }
        Ok(Self(watches))
    }

    pub(super) async fn next<T>(&self, out: &FeedSender<T>) -> Changes {
        loop {
            let hint = Watch::next_of_any(&self.0, out).await;
            let mut changes = Changes { is_unsure: hint.is_unsure, ..Changes::default() };
            hint.keys.iter().for_each(|key| changes.note(key));
            if !changes.is_empty() {
                return changes;
            }
        }
    }
}
