//! The device's merge: making its replica the result that both sides will have.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::edit::Edit;
use super::parcel::Contents;
use super::plan::{Comparison, Plan, left_apart};
use super::replica::{Replica, Side};
use super::report::Conflict;
use super::rules::{self, Live, LiveTip, Rule, Unapplied, Verdict};
use super::session_values::is_incidental;
use super::summary::MOVE;
use super::value::{Value, kind_name};
use crate::backend::{BoxFuture, Version};
use crate::store::schema::sync_state::{Edition, OWNER, ValueKey, ValueKind};
use crate::store::txn::{Attempt, Step, Txn};
use crate::{Cursor, Json, Result};

/// Merges what was fetched into the device's replica.
pub(super) struct LocalMerge<'a> {
    pub(super) side: &'a Side,
    /// The version of the erasure markers that the hub has too.
    pub(super) erasures: Option<Version>,
    pub(super) comparison: &'a Comparison,
    pub(super) plan: &'a Plan,
    pub(super) contents: Contents,
}

#[derive(Default)]
pub(super) struct Received {
    pub(super) has_changed: bool,
    pub(super) added: u64,
    pub(super) conflicts: Vec<Conflict>,
}

impl Step for LocalMerge<'_> {
    /// `None` if the replica has changed since it was compared.
    type Output = Option<Received>;

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<Option<Received>>> {
        Box::pin(async move {
            let Self { side, erasures, comparison, plan, contents } = self;
            let replica = Replica::load(side, &comparison.unit).await?;
            if replica.guard() != comparison.own.guard()
                || replica.has_other_erasures_than(*erasures)
            {
                return Ok(None);
            }
            // An append since the comparison may save the session from a deletion, or an attachment from a detach.
            if plan.removes_unless_appended_to && replica.head().tip != comparison.own.outline.tip {
                return Ok(None);
            }
            let (mut edit, mut merged) = (Edit::new(replica, contents), Received::default());
            if plan.deletes_own {
                edit.delete(&comparison.incoming, txn).await?;
                return Ok(Some(Received { has_changed: true, ..merged }));
            }
            let own_tip = edit.replica.head().tip;
            edit.apply_removals(&comparison.incoming, &plan.hub.tips()).await?;
            if plan.hub.outline.exists() {
                let verdicts = comparison.verdicts(plan, &edit.replica);
                edit.join(&plan.hub.outline).await?;
                merged.added = edit.add_records(&Unapplied(&plan.outgoing).trimmed()).await?;
                let mut merger = Merger {
                    comparison,
                    plan,
                    contents,
                    edit: &mut edit,
                    conflicts: &mut merged.conflicts,
                };
                merger.choose_live(own_tip, &verdicts).await?;
                merger.merge_values(verdicts).await?;
            }
            merged.has_changed = edit.write(txn).await?;
            Ok(Some(merged))
        })
    }
}

struct Merger<'a, 'b> {
    comparison: &'a Comparison,
    plan: &'a Plan,
    contents: &'a Contents,
    edit: &'a mut Edit<'b>,
    conflicts: &'a mut Vec<Conflict>,
}

impl Merger<'_, '_> {
    async fn choose_live(
        &mut self,
        own_tip: Cursor,
        verdicts: &[(ValueKey, Edition, Verdict)],
    ) -> Attempt<()> {
        let (Comparison { own, incoming, hub_has_own_tip, .. }, hub) =
            (self.comparison, &self.plan.hub);
        let Some(tree) = self.edit.replica.tree().await? else { return Ok(()) };
        let incoming = &rules::less_restored(incoming, &hub.tips());
        let (mut cursors, originals) = ([None; 2], [own_tip, hub.outline.tip]);
        for ((cursor, tip), markers) in
            cursors.iter_mut().zip(originals).zip([incoming, &self.plan.outgoing])
        {
            *cursor = Unapplied(markers).tip_after(tip);
            if let Some(tip) = cursor.filter(|&tip| tip != Cursor::START) {
                *cursor = tree.split(tip).await?.then_some(tip);
            }
        }
        let is_unseen = [
            own_tip != own.outline.tip || !(*hub_has_own_tip || own_tip == Cursor::START),
            self.plan.lacks_hub_tip,
        ];
        let mut tips = [0, 1].map(|side| LiveTip {
            cursor: cursors[side],
            was_removed: cursors[side] != Some(originals[side]),
            is_unseen: is_unseen[side] && cursors[side] == Some(originals[side]),
            continues_other: false,
        });
        if let [Some(device), Some(hub)] = cursors {
            tips[0].continues_other = tree.continues(device, hub).await?;
            tips[1].continues_other = tree.continues(hub, device).await?;
        }
        let verdict_on = |wanted| {
            verdicts.iter().find(|(key, ..)| *key == wanted).map_or(Verdict::Same, |one| one.2)
        };
        let live = rules::choose_live(tips[0], tips[1], verdict_on(MOVE), hub.outline.is_mended);
        tree.make_live(cursors[usize::from(live != Live::Device)].unwrap_or(Cursor::START)).await?;
        if let (Live::Parted, Some(branch)) = (live, cursors[0]) {
            if verdict_on(ValueKind::Info.key(OWNER)) == Verdict::Conflict
                && rules::have_different_owners(&own.outline, &hub.outline)
            {
                return Err(left_apart().into());
            } else if !Rule::PartedRecordsBecomeABranch.holds() {
                tree.prune(branch);
            }
            if tips[0].is_unseen {
                self.conflicts.push(Conflict {
                    branch: Some(branch),
                    ..self.conflict(ValueKind::Move, String::new())
                });
            }
        }
        Ok(())
    }

    async fn merge_values(&mut self, verdicts: Vec<(ValueKey, Edition, Verdict)>) -> Result<()> {
        let are_related =
            self.comparison.own.outline.is_related_to(&self.plan.hub.outline.lineages);
        let lost: Vec<_> = verdicts
            .iter()
            .filter(|one| one.2 == Verdict::Conflict && !is_incidental(one.0))
            .map(|one| one.0)
            .collect();
        let losers = self.edit.replica.read_values(&lost, usize::MAX).await?;
        let mut overruled = Vec::new();
        for (key, hub, verdict) in verdicts {
            let own = self.edit.replica.state.entry(key).current;
            // Neither side's count may go down, or its own devices would take it for a restored hub.
            let edition = match verdict {
                Verdict::Same => Edition { count: own.count.max(hub.count), ..hub },
                Verdict::Device => Edition { count: own.count.max(hub.count + 1), ..own },
                Verdict::Hub | Verdict::Conflict => {
                    Edition { count: hub.count.max(own.count + 1), ..hub }
                }
            };
            let is_set = self.edit.set(key, edition);
            let tracked = self.edit.replica.state.entry(key);
            if is_set
                && (verdict != Verdict::Device || hub.count > tracked.agreed.count || !are_related)
            {
                tracked.agreed = hub;
            } else if !are_related {
                // From now on the two replicas are related, but they have not agreed on this value.
                tracked.agreed = Edition::default();
            }
            // If the hub never had the value, another device may yet bring it one of the earlier editions.
            if (!are_related && hub.count > 0) || (is_set && verdict == Verdict::Conflict) {
                tracked.earlier.clear();
            }
            overruled.extend((is_set && lost.contains(&key)).then_some(key));
        }
        for key in overruled {
            self.report_loss(
                losers.iter().find(|value| value.key() == key),
                self.contents.values.get(&key),
            );
        }
        Ok(())
    }

    fn report_loss(&mut self, own: Option<&Value>, hub: Option<&Value>) {
        let Some(named) =
            own.or(hub).filter(|_| own.map(|own| &own.json) != hub.map(|hub| &hub.json))
        else {
            return;
        };
        let mut conflict = self.conflict(named.kind, named.name.clone());
        conflict.value = own.map(|own| Json::from_checked(&*own.json));
        conflict.actor = conflict.session.is_none().then(|| named.details.clone());
        if let Some(own) = own
            .filter(|own| own.kind == ValueKind::Document && Rule::LosingDocumentsAreCopied.holds())
        {
            // The name comes from the content, so a copied device that meets the same conflict makes the same copy.
            let name = format!("{}.conflict-{:08x}", own.name, own.hash() >> 32);
            self.edit.set_own(Value { name: name.clone(), ..own.clone() });
            conflict.copy = Some(name);
        }
        self.conflicts.push(conflict);
    }

    fn conflict(&self, kind: ValueKind, name: String) -> Conflict {
        let session = self.plan.hub.outline.id.clone();
        Conflict {
            session,
            actor: None,
            kind: kind_name(kind),
            name,
            value: None,
            copy: None,
            branch: None,
        }
    }
}
