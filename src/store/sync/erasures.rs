//! A store's erasure markers. Both sides have the same ones before anything else travels. So whatever a store
//! holds of an actor when it learns of an erasure was created without knowing of it.

use alloc::collections::BTreeSet;
use alloc::{boxed::Box, vec::Vec};

use super::rules::Rule;
use super::unit;
use crate::backend::{Span, Version};
use crate::hash::mix;
use crate::store::actor::erase::erase_folders;
use crate::store::history::removals::append_lines;
use crate::store::schema::{ActorKeys, Erasure, layout};
use crate::store::txn::migration::raise_format;
use crate::store::txn::{Attempt, Store, Txn};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Erasures {
    /// `None` if the store has never synced.
    pub(super) version: Option<Version>,
    pub(super) all: Vec<Erasure>,
}

impl Erasures {
    /// It fails if a marker is damaged. Learning that one again would erase what was created since.
    pub(super) async fn read(store: &Store) -> Result<Self> {
        let key = layout::erasures();
        let [Some(stored)] = store.read([(&key, Span::ALL)]).await? else {
            return Ok(Self::default());
        };
        let all = Erasure::decode_lines(&stored.bytes).ok_or_else(|| Error::unreadable(&key))?;
        Ok(Self { version: Some(stored.version), all })
    }

    /// Makes the store one that syncs: it is in format 2, and its erasures leave markers.
    pub(super) async fn begin(store: &Store) -> Result<Self> {
        raise_format(store).await?;
        store.txn().run((), |(), txn| Box::pin(record(&[], txn))).await?;
        Self::read(store).await
    }

    pub(super) fn digest(&self) -> u64 {
        self.all.iter().fold(0, |sum: u64, erasure| sum.wrapping_add(mix([erasure.id])))
    }

    /// Those of `others` that it lacks.
    pub(super) fn new_among(&self, others: &[Erasure]) -> Vec<Erasure> {
        let mut known: BTreeSet<_> = self.all.iter().map(|erasure| erasure.id).collect();
        others.iter().filter(|erasure| known.insert(erasure.id)).copied().collect()
    }
}

/// Whether markers were added between two versions of their object. Its generation doesn't tell, since on files
/// that also changes when some other object is replaced.
pub(super) fn have_grown(earlier: Option<Version>, later: Option<Version>) -> bool {
    earlier.map(|version| version.len) != later.map(|version| version.len)
}

/// Carries out each erasure, in one commit with storing its marker, unless the store has that marker already.
pub(super) async fn apply(store: &Store, erasures: &[Erasure]) -> Result<()> {
    store.txn().run(erasures, |erasures, txn| Box::pin(try_apply(erasures, txn))).await
}

async fn try_apply(erasures: &[Erasure], txn: &mut Txn) -> Attempt<()> {
    // The erasures make commits of their own.
    txn.release_fairness_lock();
    let (store, arrivals) = (txn.store.clone(), layout::actor_arrivals());
    let (version, actors) = (store.version(&arrivals).await?, unit::actors(&store).await?);
    let mut of_no_actor = Vec::new();
    // An actor that owns a session has a folder, so the folders have every name that a marker can match.
    for &erasure in erasures {
        let found =
            actors.iter().map(ActorKeys::names).find(|(agent, actor)| erasure.covers(agent, actor));
        match found.filter(|_| Rule::ErasuresTravel.holds()) {
            Some((agent, actor)) => {
                let agent = Some(agent).filter(|_| !erasure.is_under_every_agent());
                erase_folders(&store, agent, actor, erasure).await?;
            }
            None => of_no_actor.push(erasure),
        }
    }
    record(&of_no_actor, txn.check(&arrivals, version)).await
}

async fn record(erasures: &[Erasure], txn: &mut Txn) -> Attempt<()> {
    let (key, stored) = (layout::erasures(), Erasures::read(&txn.store).await?);
    let lines = stored
        .new_among(erasures)
        .iter()
        .map(Erasure::encode)
        .collect::<Result<Vec<_>>>()?
        .concat();
    if stored.version.is_none() || !lines.is_empty() {
        txn.check(&key, stored.version);
        append_lines(&key, lines, txn).await?;
        txn.commit().await?;
    }
    Ok(())
}
