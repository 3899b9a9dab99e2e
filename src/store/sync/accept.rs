//! The hub's side of a merge: storing what a device has sent of one unit.

use alloc::{boxed::Box, vec::Vec};

use super::edit::Edit;
use super::message::{Merge, Merged};
use super::parcel::Contents;
use super::replica::{Replica, Side};
use super::rules::{Rule, Unapplied};
use super::settle;
use crate::backend::{BoxFuture, Version};
use crate::store::schema::sync_state::{ValueKey, ValueKind};
use crate::store::txn::{Attempt, Step, Txn};
use crate::{Cursor, Result, limits};

pub(super) struct MergeStep<'a> {
    pub(super) side: &'a Side,
    /// The version of the erasure markers that the device has too.
    pub(super) erasures: Option<Version>,
    pub(super) call: Merge,
    pub(super) contents: Contents,
}

/// What a merge stored.
#[derive(Default)]
pub(super) struct Stored {
    has_changed: bool,
    added: u64,
    skipped: Vec<ValueKey>,
}

impl Step for MergeStep<'_> {
    /// `None` if the unit has changed since the device compared it.
    type Output = Option<Stored>;

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<Option<Stored>>> {
        Box::pin(self.attempt(txn))
    }
}

impl MergeStep<'_> {
    async fn attempt(&mut self, txn: &mut Txn) -> Attempt<Option<Stored>> {
        let (Merge { unit, guard, seen_tip, outline, values, .. }, side) = (&self.call, self.side);
        let mut replica = Replica::load(side, unit).await?;
        let summary = replica.summary().await?;
        let is_stale = summary.guard() != *guard && Rule::HubRefusesStaleMerges.holds();
        if is_stale || replica.has_other_erasures_than(self.erasures) {
            return Ok(None);
        }
        let known = summary.removal_ids();
        let removals: Vec<_> =
            self.contents.removals.iter().filter(|one| !known.contains(&one.id)).cloned().collect();
        let (mut edit, mut stored) = (Edit::new(replica, &self.contents), Stored::default());
        if Unapplied(&removals).would_delete(&summary, &outline.lineages) {
            edit.delete(&removals, txn).await?;
            let skipped = values.iter().map(|(key, ..)| *key).collect();
            return Ok(Some(Stored { has_changed: true, skipped, ..stored }));
        }
        // The device sends again whatever it has put back.
        edit.apply_removals(&removals, &[]).await?;
        if outline.exists() {
            edit.join(outline).await?;
            stored.added = edit.add_records(&[]).await?;
            for &(key, seen, edition) in values {
                let current =
                    edit.replica.state.get(key).map(|value| value.current).unwrap_or_default();
                let is_later = edition.count > current.count && edition.count <= limits::SEQ;
                // A detach yields to records that the device has yet to see.
                let yields = key.kind == ValueKind::Attachment
                    && edition.hash == 0
                    && summary.outline.tip != *seen_tip;
                if yields
                    || !(side.shares(key) && current == seen && is_later && edit.set(key, edition))
                {
                    stored.skipped.push(key);
                }
            }
            if !summary.outline.exists() {
                edit.replica.state.values.iter_mut().for_each(|value| value.agreed = value.current);
            }
        }
        if let Some(tree) = edit.replica.tree().await? {
            let (own, wanted) = (tree.live_tip(), outline.tip);
            let is_known =
                outline.exists() && (wanted == Cursor::START || tree.split(wanted).await?);
            // If the hub's log has grown since the device looked, both have moved their tips.
            let follows = is_known
                && (summary.outline.tip == *seen_tip || tree.continues(wanted, own).await?);
            tree.make_live(if follows { wanted } else { own }).await?;
        }
        stored.has_changed = edit.write(txn).await?;
        Ok(Some(stored))
    }

    pub(super) async fn merged(
        &self,
        Stored { has_changed, added, skipped }: Stored,
    ) -> Result<Merged> {
        let replica = settle::load(self.side, &self.call.unit).await?;
        let token = replica.is_settled().then_some(replica.token);
        Ok(Merged { token, head: replica.head(), has_changed, added, skipped })
    }
}
