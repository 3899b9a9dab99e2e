//! A commit, in the terms that every database takes.

use std::time::Duration;

use logkeel_core::Durability;
use logkeel_core::backend::{Commit, Key, Version, Write};

use super::fault::Fault;
use super::labelling::Labelling;
use super::numbers::signed;
use crate::system;

/// The longest payload that PostgreSQL accepts in a notification.
const LONGEST_ANNOUNCEMENT: usize = 7999;

pub(super) struct Change {
    commit: Commit,
    pub(super) fairness: Lease,
    /// The new generation of every object that this commit changes other than by an append.
    pub(super) generation: i64,
}

/// An object's key, with the stored generation and length that it must have, or `None` to be absent.
pub(super) type Check<'a> = (&'a str, Option<(i64, i64)>);

pub(super) struct Step<'a> {
    pub(super) key: &'a Key,
    pub(super) action: Action<'a>,
    pub(super) time: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// Cuts the object to `keep` bytes, and adds `bytes`.
    Extend {
        keep: i64,
        bytes: &'a [u8],
    },
    Replace {
        bytes: &'a [u8],
    },
    Rename {
        from: &'a str,
    },
    Remove,
}

pub(super) enum Verdict {
    /// With the stored version of the last write's object.
    Applied(Option<Version>),
    Conflict,
}

impl Change {
    pub(super) fn new(commit: Commit, fairness: Lease) -> Self {
        Self { commit, fairness, generation: system::unique().cast_signed() }
    }

    pub(super) fn into_commit(self) -> Commit {
        self.commit
    }

    #[cfg(any(feature = "redis", feature = "postgres"))]
    pub(super) fn commit(&self) -> &Commit {
        &self.commit
    }

    /// If all that it does is to add some bytes to a log that exists, this gives those, and the log's version.
    pub(super) fn as_append(&self) -> Option<(Version, &[u8])> {
        let ([(checked, Some(before))], [Write::Log { key, keep, bytes, .. }]) =
            (&self.commit.checks[..], &self.commit.writes[..])
        else {
            return None;
        };
        (checked == key && *keep == before.len && !bytes.is_empty()).then_some((*before, bytes))
    }

    pub(super) fn is_strict(&self) -> bool {
        self.commit.durability == Durability::Strict
    }

    pub(super) fn checks(&self, epoch: u64) -> impl Iterator<Item = Check<'_>> {
        let stored = move |version| {
            let Version { generation, len } = in_epoch(version, epoch);
            (generation.cast_signed(), signed(len))
        };
        self.commit.checks.iter().map(move |(key, version)| (key.as_str(), version.map(stored)))
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.commit.writes.iter().map(|write| Step {
            key: write.key(),
            time: self.commit.time_in_any_index(write.key()).map(signed),
            action: match write {
                Write::Log { keep, bytes, .. } => Action::Extend { keep: signed(*keep), bytes },
                Write::Blob { bytes, .. } => Action::Replace { bytes },
                Write::Rename { from, .. } => Action::Rename { from: from.as_str() },
                Write::Remove(_) => Action::Remove,
            },
        })
    }

    /// The labels of the infos that it writes. Their generations are as stored, with no epoch.
    pub(super) fn labellings(&self) -> Vec<Labelling> {
        let labelling =
            |(key, summary): &_| Labelling::of(key, self.generation.cast_unsigned(), summary);
        self.commit.summaries.iter().filter_map(labelling).collect()
    }

    /// The keys that the commit writes, one on each line. It is empty if they don't fit in a notification.
    pub(super) fn announcement(&self) -> String {
        let keys: Vec<_> = self.commit.writes.iter().map(|write| write.key().as_str()).collect();
        Some(keys.join("\n")).filter(|text| text.len() <= LONGEST_ANNOUNCEMENT).unwrap_or_default()
    }
}

/// What a commit meets while another writer has the fairness lock.
pub(super) fn fairness_lock_is_taken() -> Fault {
    Fault::Busy("other writers kept the session busy".into())
}

/// The version of an object that is stored with these numbers.
pub(super) fn version(generation: i64, len: i64) -> Version {
    Version { generation: generation.cast_unsigned(), len: len.cast_unsigned() }
}

/// Mixes the server's epoch into a stored version, to give the version that the store sees. Applying it again
/// reverses that.
pub(super) fn in_epoch(version: Version, epoch: u64) -> Version {
    Version { generation: version.generation ^ epoch, ..version }
}

/// A lock that expires by the database's clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lease {
    pub(super) id: i64,
    pub(super) holder: i64,
    pub(super) term: Duration,
}

impl Lease {
    pub(super) fn millis(self) -> i64 {
        signed(self.term.as_millis())
    }
}
