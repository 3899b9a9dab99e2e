//! The short way, for replicas that differ only in that one's log continues the other's. It costs what the new
//! records do, and writes nothing else.

use alloc::{boxed::Box, vec::Vec};

use super::encoding::PAYLOAD_BYTES;
use super::replica::{Replica, Side};
use super::summary::Head;
use super::unit::Unit;
use crate::backend::{BoxFuture, Durability, Landing, Write};
use crate::log::Sealed;
use crate::store::history::{Tree, verify};
use crate::store::schema::{BranchName, info};
use crate::store::session::{SideChanges, draft};
use crate::store::txn::{Attempt, LogReader, Step, Txn};
use crate::{Cursor, Timestamp};

impl Replica {
    /// The lines of the live records after `cursor`, if that is live and they fit in a message.
    pub(super) async fn records_after(&mut self, cursor: Cursor) -> Attempt<Option<Vec<u8>>> {
        let tip = self.head().tip;
        if cursor == tip {
            return Ok(Some(Vec::new()));
        }
        let (Some(content), Some(run)) = (self.session(), BranchName::new(cursor, tip)) else {
            return Ok(None);
        };
        let mut tree = Tree::of_log(content.session.staging_area(), &content.view).await?;
        // A first record also decides where the log's numbering starts, which is in the info.
        let splice =
            if tree.split_live(cursor).await? { tree.splice_run(run).await? } else { None };
        match splice.filter(|splice| splice.len() <= PAYLOAD_BYTES as u64) {
            Some(splice) => tree.read(&splice, 0..splice.len()).await.map(Some),
            None => Ok(None),
        }
    }
}

/// Brings a replica up to the other side's `head`, given the lines of the records `after` its own tip.
pub(super) struct Extension<'a> {
    pub(super) side: &'a Side,
    pub(super) unit: &'a Unit,
    pub(super) head: Head,
    pub(super) after: Cursor,
    pub(super) records: &'a [u8],
}

impl Step for Extension<'_> {
    /// How many records it added, or `None` if the replica differs in other ways too.
    type Output = Option<u64>;

    fn add_to<'a>(&'a mut self, txn: &'a mut Txn) -> BoxFuture<'a, Attempt<Option<u64>>> {
        Box::pin(self.attempt(txn))
    }
}

impl Extension<'_> {
    async fn attempt(&self, txn: &mut Txn) -> Attempt<Option<u64>> {
        let mut replica = Replica::load(self.side, self.unit).await?;
        let own = replica.head();
        if !replica.is_settled() || own.rest != self.head.rest {
            return Ok(None);
        }
        let Some(content) = replica.session() else { return Ok(Some(0)) };
        let (session, view) = (&content.session, &content.view);
        let (mut active, mut append) = (view.last_active(), None);
        if let Some(run) =
            BranchName::new(self.after, self.head.tip).filter(|_| own.tip == self.after)
        {
            if own.tip == Cursor::START || !view.end.torn().is_empty() || view.end.lacks_newline() {
                return Ok(None);
            }
            let reader =
                LogReader::in_memory(session.store(), &session.keys().log, self.records.into());
            let mut tree = Tree::empty(session.staging_area());
            let segment = tree.receive(&verify(reader, run).await?);
            let splice = tree.splice(&[segment]).await?;
            let bytes = tree.read(&splice, 0..splice.len()).await?;
            active = Sealed::last_of(&bytes)
                .map(|(_, ts)| ts)
                .max(view.get(info::LAST_ACTIVE))
                .unwrap_or_default();
            append = Some((bytes, run.tip.seq - run.after.seq));
        }
        let mut changes = SideChanges::default();
        let other_active = Timestamp::from_duration(self.head.active);
        if other_active > active && (append.is_some() || own.tip == self.head.tip) {
            let adopted = changes.adopted.insert(content.info.clone());
            adopted.set(info::LAST_ACTIVE, other_active);
        } else if append.is_none() {
            return Ok(Some(0));
        }
        changes.add_to(txn, session, view, self.head.tip, txn.store.now()).await?;
        let Some((bytes, count)) = append else { return Ok(Some(0)) };
        draft::refuse_if_running(session, txn).await?;
        // Several records may be several batches, of which none may reach the disk before the one that it follows.
        let is_atomic = count > 1 && session.store().durability == Durability::Strict;
        let landing = if is_atomic { Landing::Whole } else { Landing::Barriers([0].into()) };
        txn.write(Write::Log {
            key: session.keys().log.clone(),
            keep: view.log.len(),
            bytes,
            landing,
        });
        Ok(Some(count))
    }
}
