//! Removal markers: the record that a session which syncs keeps of what was removed from it on purpose.

use alloc::{format, string::String, vec::Vec};

use super::sync_state::{Edition, hex_array, parse_hex_array};
use crate::log::{alone, write_checksum};
use crate::{Cursor, Result, Timestamp, hash, json};

const CHECKSUM_DIGITS: usize = 8;

/// One removal. It holds cursors, and no content or name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Removal {
    /// A random number, by which each copy applies the removal only once.
    pub(crate) id: u64,
    pub(crate) kind: RemovalKind,
    /// Records that go, unless one that stays descends from them.
    pub(crate) paths: Vec<CursorPath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RemovalKind {
    /// A rewind, a replace, a removed branch or an accepted edit.
    Records,
    /// A trim, whose records go whatever descends from them.
    Trim(CursorPath),
    /// The deletion of the session that had these [lineages](super::SyncState::lineages).
    Deletion { lineages: Vec<u64> },
    /// The same, by the erasure of its owner. The hash in that edition is [salted](Removal::salted).
    Erasure { lineages: Vec<u64>, owner: Edition },
}

/// The cursors of records that follow one another. All of them are needed, since another copy of the session
/// may end at any one, and two cursors alone don't show whether one descends from the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CursorPath {
    /// The record before the first.
    pub(crate) after: Cursor,
    /// For each run of consecutive numbers, its first `seq` and its checksums in hex.
    runs: Vec<(u64, String)>,
}

impl CursorPath {
    pub(crate) fn after(after: Cursor) -> Self {
        Self { after, runs: Vec::new() }
    }

    /// Adds the next record. One that is out of order, as a damaged line may claim to be, is left out.
    pub(crate) fn push(&mut self, cursor: Cursor) {
        let last = self.last_seq();
        let Some(checksum) = cursor.checksum.filter(|_| cursor.seq > last) else { return };
        if self.runs.is_empty() || cursor.seq > last + 1 {
            self.runs.push((cursor.seq, String::new()));
        }
        if let Some((_, checksums)) = self.runs.last_mut() {
            write_checksum(checksum, checksums);
        }
    }

    pub(crate) fn last_seq(&self) -> u64 {
        self.runs.last().map_or(self.after.seq, |(first, checksums)| {
            first + (checksums.len() / CHECKSUM_DIGITS) as u64 - 1
        })
    }

    /// The cursor of its record with this `seq`.
    pub(crate) fn at(&self, seq: u64) -> Option<Cursor> {
        let run = self.runs.partition_point(|&(first, _)| first <= seq).checked_sub(1)?;
        let (first, checksums) = &self.runs[run];
        let digits =
            checksums.as_bytes().chunks(CHECKSUM_DIGITS).nth((seq - first).try_into().ok()?)?;
        let checksum = u32::from_str_radix(core::str::from_utf8(digits).ok()?, 16).ok()?;
        Some(Cursor::checked(seq, checksum))
    }

    #[cfg(feature = "sync")]
    pub(crate) fn first(&self) -> Option<Cursor> {
        self.at(self.runs.first()?.0)
    }

    pub(crate) fn contains(&self, cursor: Cursor) -> bool {
        self.at(cursor.seq) == Some(cursor)
    }

    /// What comes after the last of `cursors` that it has.
    fn after_last_of(&self, cursors: &[Cursor]) -> Self {
        let on_path = cursors.iter().filter(|&&cursor| self.contains(cursor));
        let Some(&last) = on_path.max_by_key(|cursor| cursor.seq) else { return self.clone() };
        let mut rest = Self::after(last);
        for (first, checksums) in &self.runs {
            let seqs = (*first..).take(checksums.len() / CHECKSUM_DIGITS);
            seqs.filter_map(|seq| self.at(seq)).for_each(|cursor| rest.push(cursor));
        }
        rest
    }

    fn encode(&self) -> String {
        let runs: Vec<_> = self
            .runs
            .iter()
            .map(|(first, checksums)| format!("[{first},\"{checksums}\"]"))
            .collect();
        format!("{{\"after\":\"{}\",\"runs\":{}}}", self.after, json::array(&runs))
    }

    fn decode(text: &str) -> Option<Self> {
        let after: Cursor = json::get_string(text, "after")?.parse().ok()?;
        let mut path = Self::after(after.is_checked().then_some(after)?);
        for run in json::elements(json::get(text, "runs")?) {
            let mut parts = json::elements(run);
            let first = json::integer(parts.next()?.as_bytes())?;
            let checksums = json::string(parts.next()?)?;
            let is_hex = checksums.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
            let is_whole =
                is_hex && !checksums.is_empty() && checksums.len() % CHECKSUM_DIGITS == 0;
            let is_in_order = first > path.last_seq() && first <= crate::limits::SEQ;
            (is_whole && is_in_order).then(|| path.runs.push((first, checksums)))?;
        }
        Some(path)
    }
}

impl Removal {
    /// The same removal, less each of `tips` and its ancestors.
    pub(crate) fn sparing(&self, tips: &[Cursor]) -> Self {
        let paths = self.paths.iter().map(|path| path.after_last_of(tips)).collect();
        Self { id: self.id, kind: self.kind.clone(), paths }
    }

    /// `hash`, in a form that matches nothing outside the marker with this ID.
    pub(crate) fn salted(id: u64, hash: u64) -> u64 {
        hash::short(&[&format!("{id:016x}{hash:016x}")])
    }

    /// Its line, with a checksum.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let kind = match &self.kind {
            RemovalKind::Records => String::new(),
            RemovalKind::Trim(path) => format!(",\"trimmed\":{}", path.encode()),
            RemovalKind::Deletion { lineages } => format!(",\"deleted\":{}", hex_array(lineages)),
            RemovalKind::Erasure { lineages, owner } => {
                format!(",\"erased\":{},\"owner\":\"{}\"", hex_array(lineages), owner.encode())
            }
        };
        let paths: Vec<_> = self.paths.iter().map(CursorPath::encode).collect();
        let object =
            format!("{{\"id\":\"{:016x}\"{kind},\"paths\":{}}}", self.id, json::array(&paths));
        alone::seal(1, Timestamp::default(), object)
    }

    fn decode(line: &[u8]) -> Option<Self> {
        let (_, _, text) = alone::unseal(line)?;
        let kind = if let Some(path) = json::get(text, "trimmed") {
            RemovalKind::Trim(CursorPath::decode(path)?)
        } else if let Some(lineages) = json::get(text, "deleted") {
            RemovalKind::Deletion { lineages: parse_hex_array(lineages)? }
        } else if let Some(lineages) = json::get(text, "erased") {
            let owner = Edition::decode(&json::get_string(text, "owner")?)?;
            RemovalKind::Erasure { lineages: parse_hex_array(lineages)?, owner }
        } else {
            RemovalKind::Records
        };
        let paths = json::elements(json::get(text, "paths")?).map(CursorPath::decode);
        let id = hash::parse_hex(&json::get_string(text, "id")?)?;
        Some(Self { id, kind, paths: paths.collect::<Option<_>>()? })
    }

    /// The marker on each line, or `None` for a line that is damaged.
    pub(crate) fn decode_lines(bytes: &[u8]) -> impl Iterator<Item = Option<Self>> {
        alone::lines(bytes).map(Self::decode)
    }

    pub(crate) fn are_sound(lines: &[u8]) -> bool {
        Self::decode_lines(lines).all(|removal| removal.is_some())
    }

    pub(crate) fn encode_lines<'a>(
        removals: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Vec<u8>> {
        Ok(removals.into_iter().map(Self::encode).collect::<Result<Vec<_>>>()?.concat())
    }
}
