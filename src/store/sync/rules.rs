//! The rules of merging, as pure functions. None reads a clock.

use alloc::vec::Vec;

use super::summary::{Outline, Summary};
use crate::Cursor;
use crate::store::history::clip;
use crate::store::schema::sync_state::{Edition, OWNER, Tracked, ValueKind};
use crate::store::schema::{CursorPath, Removal, RemovalKind};

/// Declares [`Rule`], so that the simulation's list of the rules can't miss one.
macro_rules! rules {
    ($($rule:ident,)*) => {
        /// The rules that keep sync from losing something or bringing it back. Each is named where it is applied,
        /// so that the simulation can take it out and show that it then finds a fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Rule {
            $($rule,)*
        }

        #[cfg(test)]
        pub(super) const RULES: &[Rule] = &[$(Rule::$rule,)*];
    };
}

rules! {
    PartedRecordsBecomeABranch,
    MovesTravel,
    RemovalsTravel,
    TrimsTravel,
    DeletionsTravel,
    UnseenRecordsKeepASession,
    ValuesMergeThreeWays,
    CountsShowARestoredHub,
    OwnEditionsAreNoConflict,
    LosingDocumentsAreCopied,
    DetachesYieldToRecords,
    OwnersKeepSessionsApart,
    ErasuresTravel,
    ErasuresReachUnownedCopies,
    DevicesKeepToTheirAccount,
    HubRefusesStaleMerges,
}

impl Rule {
    #[cfg(not(test))]
    #[expect(clippy::unused_self, reason = "only the simulation can take a rule out")]
    pub(super) fn holds(self) -> bool {
        true
    }

    #[cfg(test)]
    pub(super) fn holds(self) -> bool {
        TAKEN_OUT.get() != Some(self)
    }
}

#[cfg(test)]
extern crate std;
#[cfg(test)]
std::thread_local! {
    pub(super) static TAKEN_OUT: core::cell::Cell<Option<Rule>> = const { core::cell::Cell::new(None) };
}

/// Whose edition of a value both sides keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Same,
    Device,
    Hub,
    /// Both changed it. The hub's stays, and the device's is reported.
    Conflict,
}

/// Compares a device's value with the hub's. What they last agreed on counts only if their replicas are
/// [related](Outline::is_related_to).
pub(super) fn judge(own: &Tracked, hub: Edition, are_related: bool) -> Verdict {
    let (agreed, earlier) =
        if are_related { (own.agreed, &own.earlier[..]) } else { Default::default() };
    if own.current.hash == hub.hash {
        return Verdict::Same;
    } else if !Rule::ValuesMergeThreeWays.holds() {
        return Verdict::Hub;
    }
    let is_own = earlier.contains(&hub)
        && (hub.count < agreed.count || Rule::OwnEditionsAreNoConflict.holds());
    // A hub that was restored, and then changed, has another value under a count that this device has seen.
    let was_rewritten = hub.count == agreed.count
        || (hub.count < agreed.count && earlier.iter().any(|known| known.count == hub.count));
    let has_changed = own.current.hash != agreed.hash;
    // With a higher count, the hub may have had this device's edition, and then been changed back.
    let is_unchanged =
        hub.hash == agreed.hash && hub.count <= if are_related { own.current.count } else { 0 };
    if hub.count < agreed.count && !Rule::CountsShowARestoredHub.holds() {
        Verdict::Hub
    } else if is_own || is_unchanged || (hub.count < agreed.count && !was_rewritten) {
        Verdict::Device
    } else if has_changed || was_rewritten {
        Verdict::Conflict
    } else {
        Verdict::Hub
    }
}

/// Which sides have records that the other has never seen.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unseen {
    pub(super) on_device: bool,
    pub(super) on_hub: bool,
}

/// [`judge`], with the exceptions for some kinds of value.
pub(super) fn judge_among(
    own: &Tracked,
    hub: Edition,
    [device, theirs]: [&Outline; 2],
    unseen: Unseen,
) -> Verdict {
    let are_related = device.is_related_to(&theirs.lineages);
    let verdict = judge(own, hub, are_related);
    // The new records may refer to the attachment.
    let may_be_needed =
        own.key.kind == ValueKind::Attachment && Rule::DetachesYieldToRecords.holds();
    match verdict {
        Verdict::Device if may_be_needed && own.current.hash == 0 && unseen.on_hub => Verdict::Hub,
        Verdict::Hub | Verdict::Conflict if may_be_needed && hub.hash == 0 && unseen.on_device => {
            Verdict::Device
        }
        // Otherwise erasing the actor would miss the device's records.
        Verdict::Conflict
            if own.key == ValueKind::Info.key(OWNER)
                && !are_related
                && theirs.owner == 0
                && device.owner != 0 =>
        {
            Verdict::Device
        }
        verdict => verdict,
    }
}

/// Whether two sessions have different owners. If their records have parted, merging them would put one
/// actor's records under the other.
pub(super) fn have_different_owners(device: &Outline, hub: &Outline) -> bool {
    device.owner != 0
        && hub.owner != 0
        && device.owner != hub.owner
        && Rule::OwnersKeepSessionsApart.holds()
}

/// The hub's markers, less the records that the hub has put back since, as an import may. If the device has
/// removed and put back the same ones, each side's marker would otherwise take them from the other.
pub(super) fn less_restored(markers: &[Removal], hub_tips: &[Cursor]) -> Vec<Removal> {
    markers.iter().map(|removal| removal.sparing(hub_tips)).collect()
}

/// Removal markers that a replica has yet to apply.
#[derive(Clone, Copy)]
pub(super) struct Unapplied<'a>(pub(super) &'a [Removal]);

impl<'a> Unapplied<'a> {
    /// The records that go unless one that stays descends from them. A deletion takes all or nothing, so it has
    /// no part in these.
    pub(super) fn removed(self) -> Vec<&'a CursorPath> {
        let is_partial = |removal: &&Removal| {
            matches!(removal.kind, RemovalKind::Records | RemovalKind::Trim(_))
        };
        self.0
            .iter()
            .filter(is_partial)
            .flat_map(|removal| &removal.paths)
            .filter(|_| Rule::RemovalsTravel.holds())
            .collect()
    }

    /// The records that go whatever descends from them.
    pub(super) fn trimmed(self) -> Vec<&'a CursorPath> {
        let trimmed = |removal: &'a Removal| {
            if let RemovalKind::Trim(path) = &removal.kind { Some(path) } else { None }
        };
        self.0.iter().filter_map(trimmed).filter(|_| Rule::TrimsTravel.holds()).collect()
    }

    /// Where the history that ended in `tip` ends afterwards, unless it is trimmed away.
    pub(super) fn tip_after(self, tip: Cursor) -> Option<Cursor> {
        Some(clip(tip, &self.removed()))
            .filter(|&tip| !self.trimmed().iter().any(|path| path.contains(tip)))
    }

    /// The records in which a replica with these `tips` and `roots` is sure to have a history end afterwards.
    pub(super) fn tips_left(self, tips: &[Cursor], roots: &[Cursor]) -> Vec<Cursor> {
        // A removal may reach back past a root, to a record that the replica doesn't have.
        let left_of = |&tip: &Cursor| {
            let may_be_lacking =
                |left: &Cursor| roots.iter().any(|root| (left.seq..tip.seq).contains(&root.seq));
            self.tip_after(tip).filter(|left| !may_be_lacking(left))
        };
        tips.iter().filter_map(left_of).collect()
    }

    /// Whether these markers delete `replica`. They came from a side whose own replica has `other_lineages`.
    pub(super) fn would_delete(self, replica: &Summary, other_lineages: &[u64]) -> bool {
        let outline = &replica.outline;
        if !outline.exists() {
            return false;
        }
        // The other side has these markers and still has the session, so it was kept there. That isn't so if
        // all that the two share is another session of this ID, which `replica` was merged with.
        let was_kept = |deleted: &[u64]| {
            let has_deleted = deleted.iter().any(|lineage| other_lineages.contains(lineage));
            outline.is_related_to(other_lineages)
                && (has_deleted || !outline.is_related_to(deleted))
        };
        let (tips, roots) = (replica.tips(), replica.roots());
        self.0.iter().any(|removal| match &removal.kind {
            RemovalKind::Records | RemovalKind::Trim(_) => false,
            RemovalKind::Deletion { lineages } | RemovalKind::Erasure { lineages, .. }
                if was_kept(lineages) =>
            {
                false
            }
            RemovalKind::Deletion { lineages } => {
                let was_seen = |&tip: &Cursor| {
                    self.tip_after(tip).is_none_or(|tip| {
                        tip == Cursor::START
                            || roots.contains(&tip)
                            || removal.paths.iter().any(|path| path.contains(tip))
                    })
                };
                let has_deleted_record =
                    tips.iter().any(|&tip| removal.paths.iter().any(|path| path.contains(tip)));
                (outline.is_related_to(lineages) || has_deleted_record)
                    && (tips.iter().all(was_seen) || !Rule::UnseenRecordsKeepASession.holds())
                    && Rule::DeletionsTravel.holds()
            }
            // A copy that was given to another owner since is spared.
            RemovalKind::Erasure { lineages, owner } => {
                let own = replica.edition(ValueKind::Info.key(OWNER));
                outline.is_related_to(lineages)
                    && (own.count < owner.count
                        || Removal::salted(removal.id, own.hash) == owner.hash)
                    && Rule::ErasuresReachUnownedCopies.holds()
            }
        })
    }
}

/// One side's live tip, once the two trees are joined.
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveTip {
    /// `None` if its whole history was trimmed away.
    pub(super) cursor: Option<Cursor>,
    /// Whether the other side removed the record that it was on.
    pub(super) was_removed: bool,
    /// Whether the other side has never seen that record.
    pub(super) is_unseen: bool,
    pub(super) continues_other: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Live {
    Device,
    Hub,
    /// Both moved their tips, and neither continues the other. The hub's is live.
    Parted,
}

/// Chooses the live tip. `moves` compares the two sides' last moves other than appends.
pub(super) fn choose_live(
    device: LiveTip,
    hub: LiveTip,
    moves: Verdict,
    hub_is_mended: bool,
) -> Live {
    let is_intact = |tip: LiveTip| !tip.was_removed && tip.cursor != Some(Cursor::START);
    let moves = if Rule::MovesTravel.holds() { moves } else { Verdict::Same };
    match () {
        () if device.cursor.is_none() || device.cursor == hub.cursor => Live::Hub,
        () if hub.cursor.is_none() => Live::Device,
        () if device.was_removed && is_intact(hub) => Live::Hub,
        () if hub.was_removed && is_intact(device) => Live::Device,
        () if moves == Verdict::Device && !hub.is_unseen => Live::Device,
        () if moves == Verdict::Hub && !device.is_unseen => Live::Hub,
        () if hub.continues_other => Live::Hub,
        // A repair removes nothing on purpose, so the intact history returns.
        () if device.continues_other || hub_is_mended => Live::Device,
        () => Live::Parted,
    }
}
