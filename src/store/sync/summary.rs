//! What a replica tells the other side about itself: all that is synced, but no content.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{string::String, vec::Vec};
use core::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Cursor;
use crate::hash::mix;
use crate::store::schema::sync_state::{Edition, ValueKey, ValueKind};

/// The key of the value that stands for the last move of the live tip.
pub(super) const MOVE: ValueKey = ValueKey { kind: ValueKind::Move, name: 0 };

/// Replicas are in step if their heads are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) tip: Cursor,
    /// When the session was last active, since the epoch.
    pub(super) active: Duration,
    /// A hash of all that an append leaves as it is.
    pub(super) rest: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Summary {
    pub(super) outline: Outline,
    pub(super) items: Vec<Item>,
}

/// The part of a summary that doesn't grow with the unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Outline {
    /// The session's ID, which its folder's name may only be a hash of.
    pub(super) id: Option<String>,
    /// It is empty if the store lacks the unit.
    pub(super) lineages: Vec<u64>,
    pub(super) tip: Cursor,
    /// The `seq` that the numbering of an empty log goes on from.
    pub(super) base: u64,
    pub(super) active: Duration,
    /// Whether the live tip is that of a repair which lost records.
    pub(super) is_mended: bool,
    /// A hash of the session's agent and actor, or 0 if it has no actor.
    pub(super) owner: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Item {
    /// The tip of a branch.
    Branch(Cursor),
    /// A record that the replica lacks, although it has one that follows it.
    Root(Cursor),
    /// The ID of a removal marker.
    Removal(u64),
    Value(ValueKey, Edition),
}

impl Item {
    pub(super) fn number(&self) -> u64 {
        let of_cursor =
            |kind, cursor: Cursor| mix([kind, cursor.seq, cursor.checksum.unwrap_or(0).into()]);
        match *self {
            Self::Branch(tip) => of_cursor(1, tip),
            Self::Root(after) => of_cursor(2, after),
            Self::Removal(id) => mix([3, id]),
            Self::Value(key, edition) => {
                mix([key.kind as u64, key.name, edition.count, edition.hash])
            }
        }
    }
}

/// A hash of a set of items, whatever their order.
pub(super) fn sum(items: impl IntoIterator<Item = Item>) -> u64 {
    items.into_iter().fold(0, |sum, item| sum.wrapping_add(item.number()))
}

/// A [`Head::rest`].
pub(super) fn rest_of(lineages: &[u64], shape: u64, values: u64) -> u64 {
    mix(lineages.iter().copied().chain([shape, values]))
}

/// A hash of what a merge relies on having stayed as it was since the two sides compared: all but appends and
/// the values that have nothing to do with records. Whether an attachment stays depends on records.
pub(super) fn guard_of(lineages: &[u64], shape: u64, values: impl Iterator<Item = Item>) -> u64 {
    let is_guarded = |item: &Item| matches!(item, Item::Value(key, _) if matches!(key.kind, ValueKind::Move | ValueKind::Attachment));
    rest_of(lineages, shape, sum(values.filter(is_guarded)))
}

impl Outline {
    pub(super) const ABSENT: Self = Self {
        id: None,
        lineages: Vec::new(),
        tip: Cursor::START,
        base: 0,
        active: Duration::ZERO,
        is_mended: false,
        owner: 0,
    };

    pub(super) fn exists(&self) -> bool {
        !self.lineages.is_empty()
    }

    /// Whether it descends from a copy that had any of `lineages`.
    pub(super) fn is_related_to(&self, lineages: &[u64]) -> bool {
        self.lineages.iter().any(|own| lineages.contains(own))
    }
}

impl Summary {
    fn shape(&self) -> u64 {
        sum(self.items.iter().copied().filter(|item| !matches!(item, Item::Value(..))))
    }

    pub(super) fn head(&self) -> Head {
        let Outline { tip, active, lineages, .. } = &self.outline;
        let (all, shape) = (sum(self.items.iter().copied()), self.shape());
        Head { tip: *tip, active: *active, rest: rest_of(lineages, shape, all.wrapping_sub(shape)) }
    }

    pub(super) fn guard(&self) -> u64 {
        guard_of(&self.outline.lineages, self.shape(), self.items.iter().copied())
    }

    /// The live tip, unless the log is empty, and then those of the branches.
    pub(super) fn tips(&self) -> Vec<Cursor> {
        let branches = self
            .items
            .iter()
            .filter_map(|item| if let Item::Branch(tip) = item { Some(*tip) } else { None });
        Some(self.outline.tip)
            .filter(|&tip| tip != Cursor::START)
            .into_iter()
            .chain(branches)
            .collect()
    }

    pub(super) fn roots(&self) -> Vec<Cursor> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Root(after) = item { Some(*after) } else { None })
            .collect()
    }

    pub(super) fn removal_ids(&self) -> BTreeSet<u64> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Removal(id) = item { Some(*id) } else { None })
            .collect()
    }

    pub(super) fn editions(&self) -> BTreeMap<ValueKey, Edition> {
        let edition = |item: &Item| {
            if let Item::Value(key, edition) = item { Some((*key, *edition)) } else { None }
        };
        self.items.iter().filter_map(edition).collect()
    }

    pub(super) fn edition(&self, key: ValueKey) -> Edition {
        self.editions().get(&key).copied().unwrap_or_default()
    }

    /// What is left of it once the unit is deleted.
    pub(super) fn deleted(&self) -> Self {
        Self {
            outline: Outline::ABSENT,
            items: self.removal_ids().into_iter().map(Item::Removal).collect(),
        }
    }
}
