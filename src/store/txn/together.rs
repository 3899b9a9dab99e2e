//! Letting the changes to many sessions share a commit, which on a disk costs far less than one for each.

use alloc::{boxed::Box, vec::Vec};

use super::attempt::{Attempt, Interrupt};
use super::store::Store;
use super::transaction::Txn;
use crate::backend::{BoxFuture, Capability, Sendable, Write};
use crate::{Error, Result};

/// A change that doesn't depend on the others that it shares a commit with.
pub(crate) trait Step: Sendable {
    type Output: Sendable;

    /// Reads, decides, and adds its checks and writes to `txn`. It may be called again after a conflict.
    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<Self::Output>>;
}

/// Commits each step atomically, and gives the result of each. They share one commit if none fails or meets a
/// conflict. Otherwise each gets a transaction of its own, so that one can't hold up the rest.
pub(crate) async fn commit_together<S: Step>(
    store: &Store,
    steps: &mut [S],
) -> Vec<Result<S::Output>> {
    // A backend that can erase an actor can commit to many sessions at once.
    if steps.len() > 1 && store.backend.supports(Capability::Erasure) {
        let mut txn = store.txn();
        let shared = txn.run((&mut *steps, true), |(steps, is_first), txn| {
            let is_first = core::mem::take(is_first);
            Box::pin(async move {
                if is_first { attempt(steps, txn).await.map(Some) } else { Ok(None) }
            })
        });
        match shared.await {
            Ok(Some(outputs)) => return outputs.into_iter().map(Ok).collect(),
            // If it was applied, a step that ran again would find nothing to do, and so nothing to report.
            Err(error @ Error::OutcomeUnknown { .. }) => {
                return steps.iter().map(|_| Err(error.clone())).collect();
            }
            // Any other failure is met again by the step that it belongs to.
            _ => {}
        }
    }
    let mut results = Vec::new();
    for step in steps.chunks_mut(1) {
        let outputs = store.txn().run(step, |step, txn| Box::pin(attempt(step, txn))).await;
        results.push(outputs.map(|mut outputs| outputs.remove(0)));
    }
    results
}

async fn attempt<S: Step>(steps: &mut [S], txn: &mut Txn) -> Attempt<Vec<S::Output>> {
    let mut outputs = Vec::new();
    for step in steps {
        let earlier = core::mem::take(&mut txn.pending.writes);
        outputs.push(step.add_to(txn).await?);
        // Several steps may write the same empty object, such as an actor's `joined`. No other object may be written twice.
        let mut own = core::mem::replace(&mut txn.pending.writes, earlier);
        own.retain(|write| {
            !(matches!(write, Write::Blob { bytes, .. } if bytes.is_empty())
                && txn.pending.writes.contains(write))
        });
        let overlap =
            |a: &Write, b: &Write| a.key().is_within(b.key()) || b.key().is_within(a.key());
        if own.iter().any(|own| txn.pending.writes.iter().any(|other| overlap(own, other))) {
            return Err(Interrupt::Changed);
        }
        txn.pending.writes.extend(own);
    }
    if !txn.pending.writes.is_empty() {
        txn.commit().await?;
    }
    Ok(outputs)
}
