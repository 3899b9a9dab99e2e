//! The hub's reply to each kind of call.

use alloc::collections::BTreeSet;
use alloc::{boxed::Box, vec::Vec};
use core::cmp::Reverse;
use core::time::Duration;

use serde::Serialize;
use serde_bytes::ByteBuf;

use super::accept::MergeStep;
use super::calls::Calls;
use super::encoding::{self, CALL_BYTES, PAYLOAD_BYTES};
use super::extend::Extension;
use super::message::{
    Compare, Compared, Erase, Extend, Extended, Fetch, Hello, Listed, Merge, Read, Refusal, Upload,
};
use super::parcel::{Parcel, discard_uploads};
use super::replica::{Replica, Side};
use super::settle::{Settled, settle};
use super::sketch::Difference;
use super::summary::Item;
use super::unit::Unit;
use super::{erasures, unit, upload};
use crate::backend::{BoxFuture, Shareable, Version};
use crate::hash::mix;
use crate::id::storage_name;
use crate::sort::sorted;
use crate::store::catalog::List;
use crate::store::txn::{Attempt, commit_together};
use crate::{Error, Result};

/// About how many bytes a unit takes in a whole list, for each cell of a sketch that would be as large.
const CELLS_FOR_A_UNIT: usize = 4;
/// How much larger a device makes a sketch that was too small.
pub(super) const SKETCH_GROWTH: usize = 16;

/// The number that stands for a unit and its token in a sketch.
pub(super) fn listed_number(id: u64, token: u64) -> u64 {
    mix([id, token])
}

pub(super) struct Server {
    pub(super) side: Side,
    pub(super) is_dry_run: bool,
    /// The version of the erasure markers that the device has too.
    pub(super) erasures: Option<Version>,
    pub(super) failures: Vec<Error>,
}

/// The replies so far.
#[derive(Default)]
struct Replies {
    encoded: Vec<ByteBuf>,
    bytes: usize,
    failures: Vec<Error>,
}

impl Replies {
    /// Adds a reply, and tells whether it fitted. The device repeats the calls that got none.
    fn push(&mut self, reply: Result<impl Serialize>) -> bool {
        let encoded = encoding::encode(&reply.as_ref().map_err(Refusal::of));
        self.failures.extend(reply.err().filter(Refusal::is_internal));
        self.bytes += encoded.len();
        let fits = self.encoded.is_empty() || self.bytes <= CALL_BYTES;
        self.encoded.extend(fits.then(|| encoded.into()));
        fits
    }
}

impl Server {
    pub(super) async fn answer(&mut self, calls: Calls) -> Result<Vec<ByteBuf>> {
        let mut replies = Replies::default();
        self.reply_to(calls, &mut replies).await?;
        self.failures = replies.failures;
        Ok(replies.encoded)
    }

    fn reply_to<'a>(&'a self, calls: Calls, replies: &'a mut Replies) -> BoxFuture<'a, Result<()>> {
        match calls {
            Calls::Hello(calls) => Box::pin(self.hello(calls, replies)),
            Calls::Erase(calls) => Box::pin(self.erase(calls, replies)),
            Calls::Extend(calls) => Box::pin(self.extend(calls, replies)),
            Calls::Compare(calls) => Box::pin(self.compare(calls, replies)),
            Calls::Fetch(calls) => Box::pin(self.read_each(calls, replies, fetch)),
            Calls::Read(calls) => Box::pin(self.read_each(calls, replies, read)),
            Calls::Upload(calls) => Box::pin(self.upload(calls, replies)),
            Calls::Merge(calls) => Box::pin(self.merge(calls, replies)),
        }
    }

    async fn hello(&self, mut calls: Vec<Hello>, replies: &mut Replies) -> Result<()> {
        let Some(Hello { sketch: Some(sketch), newest }) = calls.pop() else {
            replies.push(Ok(None::<Difference<Listed>>));
            return Ok(());
        };
        let store = &self.side.store;
        let listed =
            |(unit, token)| Listed { unit, token, active: Duration::ZERO, is_recent: true };
        let all: Vec<_> = unit::survey(store)
            .await?
            .into_iter()
            .filter(|(_, token)| *token != 0)
            .map(listed)
            .collect();
        let is_worth_more =
            all.len() * CELLS_FOR_A_UNIT > sketch.len() * SKETCH_GROWTH && sketch.len() > 0;
        let mut difference = sketch.compare(all, |one| listed_number(one.unit.id(), one.token));
        if is_worth_more && matches!(difference, Difference::Whole(_)) {
            replies.push(Ok(None::<Difference<Listed>>));
            return Ok(());
        }
        let (Difference::Whole(changed) | Difference::Partial { extra: changed, .. }) =
            &mut difference;
        if changed.len() > 1 {
            let units: Vec<_> = changed.iter().map(|one| one.unit.clone()).collect();
            changed
                .iter_mut()
                .zip(unit::activity(store, &units).await?)
                .for_each(|(one, time)| one.active = time);
        }
        if let Some(newest) = newest.filter(|_| !changed.is_empty()) {
            let recent = List::new(store.clone())
                .limit(newest.try_into().unwrap_or(usize::MAX))
                .into_work()
                .await?
                .items;
            let recent: BTreeSet<_> = recent.iter().map(|info| storage_name(&info.id)).collect();
            for one in changed.iter_mut() {
                one.is_recent =
                    !matches!(&one.unit, Unit::Session(folder) if !recent.contains(&folder.name));
            }
        }
        *changed =
            sorted(core::mem::take(changed), |a, b| Reverse(a.active).cmp(&Reverse(b.active)));
        replies.push(Ok(Some(difference)));
        Ok(())
    }

    async fn erase(&self, calls: Vec<Erase>, replies: &mut Replies) -> Result<()> {
        let erasures: Vec<_> = calls.iter().map(|call| call.0).collect();
        erasures::apply(&self.side.store, &erasures).await?;
        for _ in calls {
            replies.push(Ok(()));
        }
        Ok(())
    }

    async fn extend(&self, calls: Vec<Extend>, replies: &mut Replies) -> Result<()> {
        let side = &self.side;
        let mut steps = Vec::new();
        for Extend { unit, head, after, records } in &calls {
            steps.push(Extension { side, unit, head: *head, after: *after, records });
        }
        for (call, added) in calls.iter().zip(commit_together(&side.store, &mut steps).await) {
            let reply = match added {
                Ok(Some(added)) => {
                    let state = (side, call, added);
                    side.store
                        .txn()
                        .run(state, |(side, call, added), _| Box::pin(extended(side, call, *added)))
                        .await
                }
                other => other.map(|_| None),
            };
            if !replies.push(reply) {
                break;
            }
        }
        Ok(())
    }

    async fn compare(&self, mut calls: Vec<Compare>, replies: &mut Replies) -> Result<()> {
        unit::resolve(&self.side.store, calls.iter_mut().map(|call| &mut call.unit).collect())
            .await?;
        let units: Vec<_> = calls.iter().map(|call| &call.unit).collect();
        for (call, settled) in calls.iter().zip(settle(&self.side, &units, self.is_dry_run).await) {
            let reply = match settled {
                Ok(settled) => compared(call, settled).await,
                Err(error) => Err(error),
            };
            if !replies.push(reply) {
                break;
            }
        }
        Ok(())
    }

    /// Replies to calls that only read, until the replies fill a message.
    async fn read_each<C: Shareable, T: Serialize + Shareable>(
        &self,
        calls: Vec<C>,
        replies: &mut Replies,
        attempt: for<'a> fn(&'a Side, &'a C) -> BoxFuture<'a, Attempt<T>>,
    ) -> Result<()> {
        for call in &calls {
            let (mut txn, state) = (self.side.store.txn(), (&self.side, call, attempt));
            let reply = txn.run(state, |(side, call, attempt), _| attempt(side, call)).await;
            if !replies.push(reply) || replies.bytes >= PAYLOAD_BYTES {
                break;
            }
        }
        Ok(())
    }

    async fn upload(&self, calls: Vec<Upload>, replies: &mut Replies) -> Result<()> {
        for Upload { name, offset, bytes } in calls {
            replies.push(upload::add(&self.side.store, name, offset, bytes.into_vec()).await);
        }
        Ok(())
    }

    async fn merge(&self, calls: Vec<Merge>, replies: &mut Replies) -> Result<()> {
        let store = &self.side.store;
        let mut calls = calls.into_iter().peekable();
        while let Some(first) = calls.next() {
            // What came in uploads may be large in memory, so such a merge shares its commit with no other.
            let uploads = first.parcel.uploads();
            let is_small = |next: &Merge| uploads.is_empty() && next.parcel.uploads().is_empty();
            let group: Vec<_> = [first]
                .into_iter()
                .chain(core::iter::from_fn(|| calls.next_if(is_small)))
                .collect();
            let (mut steps, mut refusals) = (Vec::new(), Vec::new());
            for mut call in group {
                match core::mem::take(&mut call.parcel).unpack(store).await {
                    Ok(contents) => {
                        steps.push(MergeStep {
                            side: &self.side,
                            erasures: self.erasures,
                            call,
                            contents,
                        });
                        refusals.push(None);
                    }
                    Err(error) => refusals.push(Some(error)),
                }
            }
            let results = commit_together(store, &mut steps).await;
            discard_uploads(store, &uploads).await;
            let mut results = steps.iter().zip(results);
            for refusal in refusals {
                let reply = match refusal.map_or_else(|| Ok(results.next()), Err) {
                    Ok(Some((step, Ok(Some(stored))))) => step.merged(stored).await.map(Some),
                    Ok(Some((_, Err(error)))) | Err(error) => Err(error),
                    Ok(_) => Ok(None),
                };
                if !replies.push(reply) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn fetch<'a>(side: &'a Side, call: &'a Fetch) -> BoxFuture<'a, Attempt<Option<Parcel>>> {
    Box::pin(async move {
        let mut replica = Replica::load(side, &call.unit).await?;
        if replica.guard() == call.guard {
            replica.pack(&call.order).await.map(Some)
        } else {
            Ok(None)
        }
    })
}

fn read<'a>(side: &'a Side, call: &'a Read) -> BoxFuture<'a, Attempt<ByteBuf>> {
    Box::pin(async move {
        let mut replica = Replica::load(side, &call.unit).await?;
        let reader = replica.open_part(&call.part).await?;
        let range = call.offset..call.offset.saturating_add(PAYLOAD_BYTES as u64);
        replica.read_part(&reader, range).await.map(ByteBuf::from)
    })
}

async fn extended(side: &Side, call: &Extend, added: u64) -> Attempt<Option<Extended>> {
    let mut replica = Replica::load(side, &call.unit).await?;
    let (token, head) = (replica.token, replica.head());
    if !replica.is_settled() || head.rest != call.head.rest {
        return Ok(None);
    }
    let records = replica.records_after(call.head.tip).await?;
    Ok(records.map(|records| Extended { token, head, added, records: records.into() }))
}

async fn compared(call: &Compare, mut settled: Settled) -> Result<Compared> {
    let token = settled.token().await?;
    let has_tip = match settled.replica.tree().await {
        // If the log has changed meanwhile, the device will find that out from its next call.
        Ok(Some(tree)) => tree.split(call.tip).await.unwrap_or(false),
        _ => false,
    };
    let Settled { summary, .. } = settled;
    let items = call.sketch.compare(summary.items, Item::number);
    Ok(Compared { unit: call.unit.clone(), token, outline: summary.outline, items, has_tip })
}
