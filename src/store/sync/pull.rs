//! The first half of a pass: comparing units with the hub's, fetching what the device lacks, and merging it.

use alloc::{boxed::Box, vec::Vec};

use super::job::{Job, Progress};
use super::link::Link;
use super::merge::LocalMerge;
use super::message::{Compare, Compared, Fetch, Read};
use super::parcel::{Body, Contents, Order, Parcel, discard_uploads};
use super::plan::{Comparison, Plan};
use super::replica::Replica;
use super::settle::{Settled, settle};
use super::sketch::{self, Sketch};
use super::summary::{Item, Summary};
use super::unit::Unit;
use super::upload;
use super::value::invalid;
use crate::store::txn::{Attempt, Interrupt, commit_together};
use crate::{Error, Result};

/// A unit on its way through a pass. One that drops out stays open for the next pass, unless it has failed.
struct Pulling<'a> {
    job: &'a mut Job,
    comparison: Comparison,
    replica: Replica,
}

/// Gives the units whose replica now has all that the hub's did, each with its comparison.
pub(super) async fn pull<'a>(
    link: &mut Link,
    jobs: Vec<&'a mut Job>,
) -> Attempt<Vec<(&'a mut Job, Comparison)>> {
    let mut different = Box::pin(compare(link, jobs)).await?;
    if link.is_dry_run {
        for one in different {
            preview(one).await;
        }
        return Ok(Vec::new());
    }
    different = Box::pin(fetch_markers(link, different)).await?;
    let mut planned = Vec::new();
    for Pulling { job, comparison, replica } in different {
        if let Some(plan) = unless_interrupted(job, Box::pin(comparison.plan(replica)).await) {
            planned.push((job, comparison, plan));
        }
    }
    let (mut to_fetch, ready): (Vec<_>, Vec<_>) =
        planned.into_iter().partition(|(.., plan)| !plan.order.is_empty());
    let mut merged =
        Box::pin(merge(link, ready.into_iter().map(|one| (one, Contents::default())).collect()))
            .await;
    while !to_fetch.is_empty() {
        let call = |(_, comparison, plan): &Planned<'_>| fetch_call(comparison, plan.order.clone());
        let replies = link.call_some(&to_fetch.iter().map(call).collect::<Vec<_>>()).await?;
        let mut fetched = Vec::new();
        for (reply, one) in
            replies.into_iter().zip(core::iter::from_fn(|| Some(to_fetch.remove(0))))
        {
            let Some(Some(mut parcel)) = one.0.unless_failed(reply) else { continue };
            let contents = receive(link, &one.1.unit, &mut parcel).await?;
            fetched.extend(one.0.unless_failed(contents).map(|contents| (one, contents)));
            // What came in uploads may be large in memory, so it doesn't wait for the others.
            if !parcel.uploads().is_empty() {
                merged.extend(Box::pin(merge(link, core::mem::take(&mut fetched))).await);
                discard_uploads(&link.side.store, &parcel.uploads()).await;
            }
        }
        merged.extend(Box::pin(merge(link, fetched)).await);
    }
    Ok(merged)
}

type Planned<'a> = (&'a mut Job, Comparison, Plan);

/// An interrupted read leaves the job open for the next pass.
pub(super) fn unless_interrupted<T>(job: &mut Job, attempt: Attempt<T>) -> Option<T> {
    match attempt {
        Ok(value) => Some(value),
        Err(Interrupt::Changed) => None,
        Err(Interrupt::Failed(error)) => job.unless_failed(Err(error)),
    }
}

/// Gives the units whose replicas differ, and finishes the others.
async fn compare<'a>(link: &mut Link, jobs: Vec<&'a mut Job>) -> Attempt<Vec<Pulling<'a>>> {
    let units: Vec<_> = jobs.iter().map(|job| &job.unit).collect();
    let settled = settle(&link.side, &units, link.is_dry_run).await;
    let own: Vec<_> = jobs
        .into_iter()
        .zip(settled)
        .filter_map(|(job, one)| Some((job.unless_failed(one)?, job)))
        .collect();
    let call = |(Settled { summary, .. }, job): &(Settled, &mut Job)| {
        let numbers: Vec<_> = summary.items.iter().map(Item::number).collect();
        Compare {
            unit: job.unit.clone(),
            sketch: Sketch::of(&numbers, sketch::SMALLEST),
            tip: summary.outline.tip,
        }
    };
    let replies = link.call_all(&own.iter().map(call).collect::<Vec<_>>()).await?;
    let mut different = Vec::new();
    for ((settled, job), reply) in own.into_iter().zip(replies) {
        job.id.clone_from(&settled.summary.outline.id);
        let Some(Compared { unit, token, outline, items, has_tip }) = job.unless_failed(reply)
        else {
            continue;
        };
        if unit.id() != job.unit.id() {
            return Err(invalid("it is about another session").into());
        } else if !matches!(unit, Unit::Deleted(_)) {
            job.unit = unit;
        }
        job.id = job.id.take().or(outline.id.clone());
        let hub =
            Summary { outline, items: items.applied_to(&settled.summary.items, Item::number) };
        if hub.head() == settled.summary.head() && settled.replica.is_agreed() {
            let own = settled.token().await;
            if let Some(own) = job.unless_failed(own) {
                job.finish(own, token, hub.head());
            }
            continue;
        }
        let Settled { replica, summary: own, .. } = settled;
        let comparison = Comparison {
            unit: job.unit.clone(),
            own,
            hub,
            hub_token: token,
            hub_has_own_tip: has_tip,
            incoming: Vec::new(),
        };
        different.push(Pulling { job, comparison, replica });
    }
    Ok(different)
}

/// Notes what a round would do with the unit.
async fn preview(Pulling { job, comparison, mut replica }: Pulling<'_>) {
    let mut lacks_records = false;
    if let Some(Some(tree)) = unless_interrupted(job, replica.tree().await) {
        for tip in comparison.hub.tips() {
            lacks_records |= unless_interrupted(job, tree.split(tip).await) == Some(false);
        }
    }
    if matches!(job.progress, Progress::Open) {
        [job.has_sent, job.has_received] = comparison.directions(&replica, lacks_records);
        job.progress = Progress::InStep(None);
    }
}

fn fetch_call(comparison: &Comparison, order: Order) -> Fetch {
    Fetch { unit: comparison.unit.clone(), guard: comparison.hub.guard(), order }
}

/// The markers come first, since they decide which records are worth fetching.
async fn fetch_markers<'a>(link: &mut Link, all: Vec<Pulling<'a>>) -> Attempt<Vec<Pulling<'a>>> {
    let lacking = |one: &Pulling<'_>| {
        let Comparison { own, hub, .. } = &one.comparison;
        hub.removal_ids().difference(&own.removal_ids()).copied().collect::<Vec<_>>()
    };
    let (mut ready, to_fetch): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|one| lacking(one).is_empty());
    let call = |one: &Pulling<'_>| {
        fetch_call(&one.comparison, Order { removals: lacking(one), ..Order::default() })
    };
    let replies = link.call_all(&to_fetch.iter().map(call).collect::<Vec<_>>()).await?;
    for (mut one, reply) in to_fetch.into_iter().zip(replies) {
        let Some(Some(mut parcel)) = one.job.unless_failed(reply) else { continue };
        let contents = receive(link, &one.comparison.unit, &mut parcel).await?;
        discard_uploads(&link.side.store, &parcel.uploads()).await;
        if let Some(removals) = one.job.unless_failed(contents).map(|contents| contents.removals) {
            let wanted = lacking(&one);
            one.comparison.incoming = removals
                .into_iter()
                .filter(|removal| wanted.binary_search(&removal.id).is_ok())
                .collect();
            ready.push(one);
        }
    }
    Ok(ready)
}

/// Fetches the parts that didn't fit in `parcel`, and verifies all of it. `parcel` is left with only its uploads.
async fn receive(link: &mut Link, unit: &Unit, parcel: &mut Parcel) -> Attempt<Result<Contents>> {
    let (store, mut whole) = (link.side.store.clone(), core::mem::take(parcel));
    for (part, body) in &mut whole.0 {
        let len = match *body {
            Body::Inline(_) => continue,
            Body::Pending(len) => len,
            Body::Uploaded(_) => return Ok(Err(invalid("it names an upload"))),
        };
        let (mut name, mut offset) = (None, 0);
        while offset < len {
            let piece = link.call(Read { unit: unit.clone(), part: part.clone(), offset }).await?;
            let (start, is_first) = (offset, name.is_none());
            let added = match piece {
                Ok(piece) if !piece.is_empty() => {
                    offset += piece.len() as u64;
                    upload::add(&store, name, start, piece.into_vec()).await
                }
                piece => Err(piece.err().unwrap_or_else(|| Error::not_found("the rest of a part"))),
            };
            let Ok(added) = added else { return Ok(added.map(|_| Contents::default())) };
            *body = Body::Uploaded(added.clone());
            parcel.0.extend(is_first.then(|| (part.clone(), body.clone())));
            name = Some(added);
        }
    }
    Ok(whole.unpack(&store).await)
}

async fn merge<'a>(
    link: &Link,
    fetched: Vec<(Planned<'a>, Contents)>,
) -> Vec<(&'a mut Job, Comparison)> {
    let (planned, contents): (Vec<_>, Vec<_>) = fetched.into_iter().unzip();
    let (side, erasures, mut steps) = (&link.side, link.erasures.version, Vec::new());
    for ((_, comparison, plan), contents) in planned.iter().zip(contents) {
        steps.push(LocalMerge { side, erasures, comparison, plan, contents });
    }
    let results = commit_together(&side.store, &mut steps).await;
    drop(steps);
    let mut merged = Vec::new();
    for ((job, comparison, plan), result) in planned.into_iter().zip(results) {
        if let Some(Some(result)) = job.unless_failed(result) {
            job.note_received(result.has_changed, result.added);
            job.conflicts.extend(result.conflicts);
            // After a deletion, the next pass takes whatever the hub has under the same ID.
            if !plan.deletes_own {
                merged.push((job, comparison));
            }
        }
    }
    merged
}
