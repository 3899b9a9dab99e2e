//! What a device concludes from comparing a unit with the hub's, and so must fetch.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::edit::Edit;
use super::parcel::{Contents, Order};
use super::replica::Replica;
use super::rules::{self, Unapplied, Unseen, Verdict};
use super::summary::{MOVE, Summary};
use super::unit::Unit;
use crate::store::schema::Removal;
use crate::store::schema::sync_state::{Edition, Tracked, ValueKey, ValueKind};
use crate::store::txn::Attempt;
use crate::{Cursor, Error, Result};

/// The two replicas of a unit, as they were when they were compared.
pub(super) struct Comparison {
    pub(super) unit: Unit,
    pub(super) own: Summary,
    pub(super) hub: Summary,
    pub(super) hub_token: Option<u64>,
    pub(super) hub_has_own_tip: bool,
    /// The hub's removal markers that the device lacks.
    pub(super) incoming: Vec<Removal>,
}

/// What follows from a comparison, before any record or value is fetched.
pub(super) struct Plan {
    /// The device's removal markers that the hub lacks.
    pub(super) outgoing: Vec<Removal>,
    /// Whether the hub's markers delete the device's replica.
    pub(super) deletes_own: bool,
    pub(super) removes_unless_appended_to: bool,
    /// The hub's summary, as it will be once it has applied any deletion among the device's markers.
    pub(super) hub: Summary,
    unseen: Unseen,
    /// Whether the device lacks the hub's live tip.
    pub(super) lacks_hub_tip: bool,
    pub(super) order: Order,
}

/// The markers of `replica` that `other` lacks.
pub(super) async fn markers_for(replica: &mut Replica, other: &Summary) -> Result<Vec<Removal>> {
    let known = other.removal_ids();
    Ok(replica
        .markers()
        .await?
        .all
        .iter()
        .filter(|removal| !known.contains(&removal.id))
        .cloned()
        .collect())
}

impl Comparison {
    /// `replica` is the device's, and is used up: it is left as if it had applied the hub's markers.
    pub(super) async fn plan(&self, mut replica: Replica) -> Attempt<Plan> {
        let (own, incoming) = (&self.own, Unapplied(&self.incoming));
        let outgoing = markers_for(&mut replica, &self.hub).await?;
        let deletes_hub = Unapplied(&outgoing).would_delete(&self.hub, &own.outline.lineages);
        let hub = if deletes_hub { self.hub.deleted() } else { self.hub.clone() };
        let deletes_own = incoming.would_delete(own, &self.hub.outline.lineages);
        let mut plan = Plan {
            outgoing,
            deletes_own,
            removes_unless_appended_to: deletes_own,
            ..Plan::against(hub)
        };
        if deletes_own || !plan.hub.outline.exists() {
            return Ok(plan);
        }
        let are_related = own.outline.is_related_to(&plan.hub.outline.lineages);
        if !are_related && rules::have_different_owners(&own.outline, &plan.hub.outline) {
            return Err(left_apart().into());
        }

        let hub_tips = plan.hub.tips();
        let in_force = rules::less_restored(&self.incoming, &hub_tips);
        let is_unseen = |&tip: &Cursor| {
            let is_known =
                hub_tips.contains(&tip) || (tip == own.outline.tip && self.hub_has_own_tip);
            !is_known && Unapplied(&in_force).tip_after(tip) == Some(tip)
        };
        let unseen_tips: Vec<_> = own.tips().into_iter().filter(is_unseen).collect();
        let contents = Contents::default();
        let mut edit = Edit::new(replica, &contents);
        edit.apply_removals(&self.incoming, &hub_tips).await?;
        plan.order_records(&mut edit.replica, &unseen_tips).await?;
        plan.unseen.on_device = !unseen_tips.is_empty();
        for (key, edition, verdict) in self.verdicts(&plan, &edit.replica) {
            if matches!(verdict, Verdict::Hub | Verdict::Conflict) && key != MOVE {
                plan.order.values.extend((edition.hash != 0).then_some(key));
                plan.removes_unless_appended_to |=
                    edition.hash == 0 && key.kind == ValueKind::Attachment;
            }
        }
        Ok(plan)
    }

    /// For each value that either side has, the hub's edition and whose stays.
    pub(super) fn verdicts(
        &self,
        plan: &Plan,
        replica: &Replica,
    ) -> Vec<(ValueKey, Edition, Verdict)> {
        let editions = plan.hub.editions();
        let own_keys = replica.shared_values().map(|value| value.key);
        let keys: BTreeSet<_> = editions
            .keys()
            .copied()
            .filter(|&key| replica.side.shares(key))
            .chain(own_keys)
            .collect();
        let judge = |key| {
            let (edition, absent) =
                (editions.get(&key).copied().unwrap_or_default(), Tracked::absent(key));
            let outlines = [&self.own.outline, &plan.hub.outline];
            (
                key,
                edition,
                rules::judge_among(
                    replica.state.get(key).unwrap_or(&absent),
                    edition,
                    outlines,
                    plan.unseen,
                ),
            )
        };
        keys.into_iter().map(judge).collect()
    }

    /// Whether a round would change the hub, and the device.
    pub(super) fn directions(&self, replica: &Replica, lacks_records: bool) -> [bool; 2] {
        let (own, hub) = (&self.own, &self.hub);
        let lacks_markers = |a: &Summary, b: &Summary| {
            a.outline.exists() && !b.removal_ids().is_subset(&a.removal_ids())
        };
        let (hub_lacks, own_lacks) = (lacks_markers(hub, own), lacks_markers(own, hub));
        if own.outline.exists() != hub.outline.exists() {
            let is_deleted = hub_lacks || own_lacks;
            return [own.outline.exists() != is_deleted, hub.outline.exists() != is_deleted];
        }
        let plan = Plan::against(hub.clone());
        let verdicts: Vec<_> =
            self.verdicts(&plan, replica).into_iter().map(|(.., verdict)| verdict).collect();
        let hub_tips = hub.tips();
        let is_unseen = |tip: &Cursor| {
            !(hub_tips.contains(tip) || (*tip == own.outline.tip && self.hub_has_own_tip))
        };
        [
            hub_lacks
                || verdicts.contains(&Verdict::Device)
                || (!own_lacks && own.tips().iter().any(is_unseen)),
            own_lacks
                || (lacks_records && !hub_lacks)
                || verdicts
                    .iter()
                    .any(|verdict| matches!(verdict, Verdict::Hub | Verdict::Conflict)),
        ]
    }
}

pub(super) fn left_apart() -> Error {
    Error::diverged(
        "the hub has another session of this ID, with another owner, so the two are left apart",
    )
}

impl Plan {
    fn against(hub: Summary) -> Self {
        Self {
            outgoing: Vec::new(),
            deletes_own: false,
            removes_unless_appended_to: false,
            hub,
            unseen: Unseen::default(),
            lacks_hub_tip: false,
            order: Order::default(),
        }
    }

    /// Orders the hub's records that the device lacks, and has not removed.
    async fn order_records(
        &mut self,
        replica: &mut Replica,
        unseen_tips: &[Cursor],
    ) -> Attempt<()> {
        let outgoing = Unapplied(&self.outgoing);
        let tips = self.hub.tips().into_iter().filter_map(|tip| outgoing.tip_after(tip));
        let (trimmed, order) = (outgoing.trimmed(), &mut self.order);
        order.wanted = tips.filter(|&tip| tip != Cursor::START).collect();
        if let Some(tree) = replica.tree().await? {
            for tip in core::mem::take(&mut order.wanted) {
                if !tree.split(tip).await? {
                    order.wanted.push(tip);
                }
            }
            order.roots = tree.roots().await?;
            order.has = tree.branch_tips();
            order.has.push(tree.live_tip());
            for &tip in unseen_tips.iter().filter(|_| !order.wanted.is_empty()) {
                order.has.extend(tree.samples(tip).await?);
            }
        }
        // Records that the device has removed count as seen, also where they return as another's ancestors.
        let hub_tips = self.hub.tips();
        self.unseen.on_hub = order.wanted.iter().any(|tip| hub_tips.contains(tip));
        self.lacks_hub_tip = order.wanted.contains(&self.hub.outline.tip);
        // The hub may have the ancestors of a history that the device has only the end of.
        let hub_roots = self.hub.roots();
        let is_wanted = |root: &&Cursor| {
            !hub_roots.contains(root) && !trimmed.iter().any(|path| path.contains(**root))
        };
        order.wanted.extend(order.roots.iter().filter(is_wanted));
        order.has.extend(trimmed.iter().filter_map(|path| path.at(path.last_seq())));
        Ok(())
    }
}
