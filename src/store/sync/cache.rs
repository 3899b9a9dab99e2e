//! A device's cache of the units that were in step after earlier rounds.
//!
//! An entry says that two tokens, the device's and the hub's, stood for equal replicas. That stays true
//! whatever happens later, so a lost or stale entry costs only a comparison.

use alloc::collections::BTreeMap;
use alloc::{boxed::Box, format, string::String, vec::Vec};

use crate::backend::{Durability, Span};
use crate::store::schema::layout;
use crate::store::txn::{Attempt, Store, Txn};
use crate::{Cursor, Result, hash};

/// The cache is written afresh once it has this many lines beyond twice its entries.
const SPARE_LINES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    /// The device's token, or 0 for a session that it has chosen not to take.
    pub(super) own: u64,
    pub(super) hub: u64,
    /// Their [head](super::summary::Head), less its time.
    pub(super) tip: Cursor,
    pub(super) rest: u64,
}

/// Its object is a line for the options that it holds for, and then a line for each change of an entry.
pub(super) struct Cache {
    options: String,
    pub(super) entries: BTreeMap<u64, Entry>,
    /// How many lines are stored, or `None` if those are for other options.
    stored_lines: Option<usize>,
    unsaved: Vec<u64>,
}

impl Cache {
    pub(super) async fn load(store: &Store, options: String) -> Result<Self> {
        let [stored] = store.read([(&layout::sync_cache(), Span::ALL)]).await?;
        let text = String::from_utf8_lossy(stored.as_ref().map_or(&[], |stored| &stored.bytes));
        let mut cache =
            Self { options, entries: BTreeMap::new(), stored_lines: None, unsaved: Vec::new() };
        let mut lines = text.lines();
        if lines.next() == Some(&cache.options) {
            cache.stored_lines = Some(lines.clone().count());
            for (id, entry) in lines.filter_map(parse_line) {
                cache.put(id, entry);
            }
        }
        Ok(cache)
    }

    fn put(&mut self, id: u64, entry: Option<Entry>) -> Option<Entry> {
        match entry {
            Some(entry) => self.entries.insert(id, entry),
            None => self.entries.remove(&id),
        }
    }

    pub(super) fn set(&mut self, id: u64, entry: Option<Entry>) {
        // The hub lists only the units that have a token.
        let entry = entry.filter(|entry| entry.hub != 0);
        if self.put(id, entry) != entry {
            self.unsaved.push(id);
        }
    }

    pub(super) async fn save(&mut self, store: &Store) -> Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let lines = store.txn().run(&*self, |this, txn| Box::pin(this.try_save(txn))).await?;
        (self.stored_lines, self.unsaved) = (Some(lines), Vec::new());
        Ok(())
    }

    /// Gives how many lines are stored afterwards.
    async fn try_save(&self, txn: &mut Txn) -> Attempt<usize> {
        let (key, opening) = (layout::sync_cache(), format!("{}\n", self.options));
        let [start] = txn.store.read([(&key, Span::Range(0..opening.len() as u64))]).await?;
        let version = start.as_ref().map(|start| start.version);
        let lines_of = |ids: &mut dyn Iterator<Item = &u64>| {
            ids.map(|id| line(*id, self.entries.get(id))).collect::<String>()
        };
        let appended = self.stored_lines.map(|stored| stored + self.unsaved.len());
        txn.pending.durability = Durability::Relaxed;
        txn.check(&key, version);
        let lines = match (appended, start) {
            (Some(lines), Some(start))
                if lines <= 2 * self.entries.len() + SPARE_LINES
                    && start.bytes == opening.as_bytes() =>
            {
                txn.write_log(&key, start.version.len, lines_of(&mut self.unsaved.iter()).into());
                lines
            }
            _ => {
                txn.write_log(&key, 0, (opening + &lines_of(&mut self.entries.keys())).into());
                self.entries.len()
            }
        };
        txn.commit().await.map(|_| lines)
    }
}

fn line(id: u64, entry: Option<&Entry>) -> String {
    match entry {
        Some(Entry { own, hub, tip, rest }) => {
            format!("{id:016x} {own:016x} {hub:016x} {rest:016x} {tip}\n")
        }
        None => format!("{id:016x}\n"),
    }
}

fn parse_line(line: &str) -> Option<(u64, Option<Entry>)> {
    let words: Vec<_> = line.split(' ').collect();
    let entry = || {
        let &[_, own, hub, rest, tip] = &words[..] else { return None };
        let [own, hub, rest] = [own, hub, rest].map(hash::parse_hex);
        Some(Entry { own: own?, hub: hub?, rest: rest?, tip: tip.parse().ok()? })
    };
    Some((hash::parse_hex(words.first()?)?, entry()))
}
