//! The second half of a pass: sending the hub what it lacks of the merged replicas.

use alloc::{boxed::Box, vec::Vec};

use super::edit::Edit;
use super::encoding::PAYLOAD_BYTES;
use super::job::Job;
use super::link::Link;
use super::message::{Merge, Merged, Upload};
use super::parcel::{Body, Contents, Order};
use super::plan::{Comparison, markers_for};
use super::pull::unless_interrupted;
use super::replica::{Replica, Side};
use super::rules::{self, Unapplied, Verdict};
use super::settle::{Settled, settle, token_at};
use super::summary::{Head, MOVE};
use super::unit::Unit;
use crate::Result;
use crate::backend::BoxFuture;
use crate::store::schema::sync_state::{Edition, ValueKey, ValueKind};
use crate::store::txn::{Attempt, Step, Txn, commit_together};

/// A merge names at most this many documents, attachments and facts, so that it fits in a message. Later passes
/// send the rest.
const MOST_VALUES: usize = 10_000;

fn is_one_of_many(key: ValueKey) -> bool {
    matches!(key.kind, ValueKind::Attachment | ValueKind::Document | ValueKind::Fact)
}

pub(super) async fn push(link: &mut Link, merged: Vec<(&mut Job, Comparison)>) -> Attempt<()> {
    let (side, mut ahead) = (link.side.clone(), Vec::new());
    for (job, comparison) in merged {
        let head = comparison.hub.head();
        let may_be_in_step = comparison.hub.outline.exists() || !comparison.own.outline.exists();
        let own =
            if may_be_in_step { token_at(&side, &comparison.unit, head).await } else { Ok(None) };
        match job.unless_failed(own) {
            Some(Some(own)) => job.finish(Some(own), comparison.hub_token, head),
            Some(None) => ahead.push((job, comparison)),
            None => {}
        }
    }
    let units: Vec<_> = ahead.iter().map(|(_, comparison)| &comparison.unit).collect();
    let settled = settle(&side, &units, false).await;
    let (mut calls, mut senders, mut bytes) = (Vec::new(), Vec::new(), 0);
    let mut ahead = ahead.into_iter().zip(settled).peekable();
    while let Some(((job, comparison), settled)) = ahead.next() {
        if let Some(mut settled) = job.unless_failed(settled)
            && let Some(mut call) =
                unless_interrupted(job, Box::pin(merge_call(&comparison, &mut settled)).await)
            && unless_interrupted(
                job,
                Box::pin(upload(link, &mut settled.replica, &mut call)).await?,
            )
            .is_some()
        {
            bytes += inline_bytes(&call);
            calls.push(call);
            senders.push((job, settled.summary.head()));
        }
        while !calls.is_empty() && (bytes >= PAYLOAD_BYTES || ahead.peek().is_none()) {
            let replies = link.call_some(&calls).await?;
            let (sent, jobs) =
                (calls.drain(..replies.len()).collect(), senders.drain(..replies.len()).collect());
            Box::pin(acknowledge(&side, sent, replies, jobs)).await;
            bytes = calls.iter().map(inline_bytes).sum();
        }
    }
    Ok(())
}

fn inline_bytes(call: &Merge) -> usize {
    call.parcel
        .0
        .iter()
        .map(|(_, body)| if let Body::Inline(bytes) = body { bytes.len() } else { 0 })
        .sum()
}

async fn merge_call(
    Comparison { unit, hub, .. }: &Comparison,
    settled: &mut Settled,
) -> Attempt<Merge> {
    let Settled { replica, summary: own, .. } = settled;
    let removals = markers_for(replica, hub).await?;
    let outgoing = Unapplied(&removals);
    let (mut order, mut values) = (Order::default(), Vec::new());
    order.removals = removals.iter().map(|removal| removal.id).collect();
    // A hub that must delete its replica does only that. The next pass sends what is here under the same ID.
    if !outgoing.would_delete(hub, &own.outline.lineages) {
        let (editions, are_related) =
            (hub.editions(), own.outline.is_related_to(&hub.outline.lineages));
        for value in replica.shared_values() {
            let seen = editions.get(&value.key).copied().unwrap_or_default();
            let is_own =
                matches!(rules::judge(value, seen, are_related), Verdict::Same | Verdict::Device);
            let has_room = values.len() < MOST_VALUES || !is_one_of_many(value.key);
            if is_own && value.current.count > seen.count && has_room {
                values.push((value.key, seen, value.current));
                let has_content =
                    ![0, seen.hash].contains(&value.current.hash) && value.key != MOVE;
                order.values.extend(has_content.then_some(value.key));
            }
        }
        order.roots = hub.roots();
        order.has = outgoing.tips_left(&hub.tips(), &order.roots);
        order.wanted = own.tips().into_iter().filter(|tip| !order.has.contains(tip)).collect();
        let own_roots = own.roots();
        order.wanted.extend(order.roots.iter().filter(|root| !own_roots.contains(root)));
    }
    let parcel = replica.pack(&order).await?;
    let (guard, seen_tip, outline) = (hub.guard(), hub.outline.tip, own.outline.clone());
    Ok(Merge { unit: unit.clone(), guard, seen_tip, outline, values, parcel })
}

/// Sends the parts that didn't fit in the call. The outer interrupt is the link's, and the inner one the unit's.
async fn upload(link: &mut Link, replica: &mut Replica, call: &mut Merge) -> Attempt<Attempt<()>> {
    for (part, body) in
        call.parcel.0.iter_mut().filter(|(_, body)| matches!(body, Body::Pending(_)))
    {
        let (reader, mut name) = match replica.open_part(part).await {
            Ok(reader) => (reader, None),
            Err(interrupt) => return Ok(Err(interrupt)),
        };
        for offset in (0..reader.len()).step_by(PAYLOAD_BYTES) {
            let bytes =
                match replica.read_part(&reader, offset..offset + PAYLOAD_BYTES as u64).await {
                    Ok(bytes) => bytes.into(),
                    Err(interrupt) => return Ok(Err(interrupt)),
                };
            name = match link.call(Upload { name, offset, bytes }).await? {
                Ok(name) => Some(name),
                Err(error) => return Ok(Err(error.into())),
            };
        }
        *body = name.map_or(Body::Inline(Vec::new().into()), Body::Uploaded);
    }
    Ok(Ok(()))
}

async fn acknowledge(
    side: &Side,
    calls: Vec<Merge>,
    replies: Vec<Result<Option<Merged>>>,
    jobs: Vec<(&mut Job, Head)>,
) {
    let (mut steps, mut accepted) = (Vec::new(), Vec::new());
    for ((call, reply), (job, sent)) in calls.into_iter().zip(replies).zip(jobs) {
        if let Some(Some(reply)) = job.unless_failed(reply) {
            job.note_sent(reply.has_changed, reply.added);
            let stored = call.values.iter().filter(|(key, ..)| !reply.skipped.contains(key));
            let values = stored.map(|&(key, _, edition)| (key, edition)).collect();
            steps.push(Acknowledgement {
                side,
                unit: call.unit,
                lineages: call.outline.lineages,
                values,
            });
            accepted.push((job, sent, reply));
        }
    }
    for ((job, sent, reply), now) in
        accepted.into_iter().zip(commit_together(&side.store, &mut steps).await)
    {
        if let Some((token, head)) = job.unless_failed(now).filter(|_| reply.head == sent) {
            job.finish((head == sent).then_some(token), reply.token, sent);
        }
    }
}

/// Notes that the hub has stored these editions.
struct Acknowledgement<'a> {
    side: &'a Side,
    unit: Unit,
    lineages: Vec<u64>,
    values: Vec<(ValueKey, Edition)>,
}

impl Step for Acknowledgement<'_> {
    /// The replica's token and head.
    type Output = (u64, Head);

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<(u64, Head)>> {
        Box::pin(async move {
            let mut replica = Replica::load(self.side, &self.unit).await?;
            let now = (replica.token, replica.head());
            if replica.outline().is_related_to(&self.lineages) {
                for &(key, edition) in &self.values {
                    let value = replica.state.entry(key);
                    if value.agreed.count <= edition.count && edition.count <= value.current.count {
                        value.agreed = edition;
                    }
                }
                Edit::new(replica, &Contents::default()).write(txn).await?;
            }
            Ok(now)
        })
    }
}
