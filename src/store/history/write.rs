//! Writing an edited tree back.

use alloc::vec::Vec;

use super::segment::{Origin, Segment};
use super::splice::{Piece, Splice};
use super::tree::Tree;
use super::verify::verify;
use crate::backend::{Key, Landing, Write};
use crate::store::schema::SessionKeys;
use crate::store::txn::{Attempt, STAGE_BYTES, Staging, Txn};

/// The most bytes that are added to a log in place. A backend can publish staged bytes as an object but not
/// append them to one, so for more the whole log is copied.
const IN_PLACE_BYTES: u64 = 64 << 20;

impl Tree {
    /// Whether the live path is other than what the log holds.
    #[cfg(feature = "sync")]
    pub(crate) fn has_moved(&self) -> bool {
        let ends = |first: Option<&Segment>, last: Option<&Segment>| {
            first.zip(last).map(|(first, last)| (first.after, last.tip))
        };
        ends(self.live.first(), self.live.last()) != ends(self.log.as_ref(), self.log.as_ref())
    }

    /// The `seq` before the first live record, if there is one.
    pub(crate) async fn base(&mut self) -> Attempt<Option<u64>> {
        let Some(&first) = self.live.first() else { return Ok(None) };
        self.base_of(first).await.map(Some)
    }

    /// Makes `txn` store the segments that are not live, and tells whether that changes anything.
    pub(crate) async fn write_branches(&mut self, txn: &mut Txn) -> Attempt<bool> {
        let (keys, before) = (self.area.keys.clone(), txn.pending.writes.len());
        for source in &self.sources.all {
            if let Origin::Branch(name) = source.origin
                && self.others.iter().all(|segment| segment.name() != name)
            {
                txn.remove(&source.key);
            }
        }
        let is_new = |segment: &&Segment| !self.sources.is_stored(**segment);
        let new: Vec<_> = self.others.iter().filter(is_new).copied().collect();
        self.copy_branches(&new, &keys, txn).await?;
        Ok(txn.pending.writes.len() > before)
    }

    /// Makes `txn` store `segments` among the branches of the session `keys`.
    pub(crate) async fn copy_branches(
        &mut self,
        segments: &[Segment],
        keys: &SessionKeys,
        txn: &mut Txn,
    ) -> Attempt<()> {
        for &segment in segments {
            let splice = self.splice(&[segment]).await?;
            self.publish(&splice, &keys.branch(segment.name()), txn).await?;
        }
        Ok(())
    }

    /// Makes `txn` turn the log into the live path. That overwrites any torn tail.
    pub(crate) async fn write_log(&mut self, txn: &mut Txn) -> Attempt<()> {
        // A damaged branch must not spoil a sound log.
        for segment in self.live.clone() {
            if let Origin::Branch(name) = self.sources.origin(segment) {
                verify(self.sources.reader(segment.source).await?.clone(), name).await?;
            }
        }
        let (key, splice) =
            (self.area.keys.log.clone(), self.splice_log(&self.live.clone()).await?);
        let (kept, keep) = match (splice.pieces.first(), self.log) {
            (Some(Piece::Range(source, range)), Some(log))
                if (*source, range.start) == (log.source, log.start) =>
            {
                (range.end - range.start, range.end)
            }
            _ => return self.publish(&splice, &key, txn).await,
        };
        if splice.len() - kept > IN_PLACE_BYTES {
            return self.publish(&splice, &key, txn).await;
        }
        let bytes = self.read(&splice, kept..splice.len()).await?;
        txn.write(Write::Log { key, keep, bytes, landing: Landing::Whole });
        Ok(())
    }

    async fn publish(&mut self, splice: &Splice, key: &Key, txn: &mut Txn) -> Attempt<()> {
        #[cfg(feature = "sync")]
        if let [Piece::Range(source, range)] = &splice.pieces[..]
            && self.sources.all[*source].origin == Origin::Upload
            && let upload = self.sources.reader(*source).await?
            && *range == (0..upload.len())
        {
            txn.check(&upload.key, upload.version);
            txn.write(Write::Rename { from: upload.key.clone(), to: key.clone() });
            return Ok(());
        }
        let mut copy = Staging::within(txn, &self.area);
        for start in (0..splice.len()).step_by(STAGE_BYTES) {
            copy.push(&self.read(splice, start..start + STAGE_BYTES as u64).await?).await?;
        }
        copy.finish().await?;
        Ok(copy.publish(key, txn).await?)
    }
}
