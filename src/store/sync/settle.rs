//! Settling replicas: storing their change counts, before the other side is told of them.

use alloc::{boxed::Box, vec::Vec};

use super::edit::Edit;
use super::parcel::Contents;
use super::replica::{Replica, Side};
use super::summary::{Head, Summary};
use super::unit::Unit;
use crate::Result;
use crate::backend::BoxFuture;
use crate::store::schema::SessionKeys;
use crate::store::txn::{Attempt, Step, Txn, commit_together};

/// A replica whose changes are counted, and stored unless it was only looked at.
pub(super) struct Settled {
    pub(super) replica: Replica,
    pub(super) summary: Summary,
    /// Whether storing them changed its token.
    has_new_token: bool,
}

struct Settle<'a> {
    side: &'a Side,
    unit: &'a Unit,
    is_dry_run: bool,
}

impl Step for Settle<'_> {
    type Output = Settled;

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<Settled>> {
        Box::pin(async move {
            let mut replica = Replica::load(self.side, self.unit).await?;
            let (summary, before) = (replica.summary().await?, txn.pending.writes.len());
            if !self.is_dry_run && !replica.is_settled() {
                let contents = Contents::default();
                let mut edit = Edit::new(replica, &contents);
                edit.write(txn).await?;
                replica = edit.replica;
            }
            let has_new_token =
                txn.pending.writes[before..].iter().any(|write| SessionKeys::is_info(write.key()));
            Ok(Settled { replica, summary, has_new_token })
        })
    }
}

pub(super) async fn settle(side: &Side, units: &[&Unit], is_dry_run: bool) -> Vec<Result<Settled>> {
    let mut steps: Vec<_> = units.iter().map(|unit| Settle { side, unit, is_dry_run }).collect();
    commit_together(&side.store, &mut steps).await
}

impl Settled {
    /// The token that stands for its summary, unless the unit has changed again already.
    pub(super) async fn token(&self) -> Result<Option<u64>> {
        let Replica { side, unit, token, .. } = &self.replica;
        if self.has_new_token {
            token_at(side, unit, self.summary.head()).await
        } else {
            Ok(Some(*token))
        }
    }
}

pub(super) async fn load(side: &Side, unit: &Unit) -> Result<Replica> {
    side.store.txn().run((side, unit), |(side, unit), _| Box::pin(Replica::load(side, unit))).await
}

/// The unit's token, if it is settled at `head`.
pub(super) async fn token_at(side: &Side, unit: &Unit, head: Head) -> Result<Option<u64>> {
    let replica = load(side, unit).await?;
    Ok((replica.is_settled() && replica.head() == head).then_some(replica.token))
}
