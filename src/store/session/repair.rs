//! Repairing a session.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::ops::RangeInclusive;

use super::batch::Batch;
use super::check::{Checkup, examine};
use super::copy::Prefix;
use super::handle::Session;
use super::page::Scan;
use super::repair_history::{LogRepair, repair_history};
use super::repair_plan::Plan;
use super::side_changes::SideChanges;
use crate::backend::{Key, Span, Write};
use crate::log::{Encoder, Runs, Trust};
use crate::store::runtime::runnable;
use crate::store::schema::{SessionKeys, info};
use crate::store::txn::{Attempt, Staging, Txn, View};
use crate::{Cursor, DamageKind, Error, Result};

/// The result of a [`Repair`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repaired {
    /// The session as it was. If that is sound, nothing was done.
    pub found: Checkup,
    /// The numbers that no good record has. Appends don't use them again.
    pub lost: Vec<RangeInclusive<u64>>,
    /// The records that were kept though they could not be verified: each is well-formed, but has no
    /// checksum, or has lost the line that its checksum follows from.
    pub unverified: Vec<u64>,
    /// The last record whose cursor still holds.
    pub intact_through: Cursor,
    /// Where the original bytes are now, from the store's root. A dry run has none.
    pub originals: Vec<String>,
}

/// Makes a damaged session readable again, in one commit.
///
/// Every good record stays, under its own `seq`, and the one after a gap says how many are
/// [lost](crate::Record::gap). Cursors before the damage hold, and later ones become stale. A damaged
/// branch is mended in the same way, and so gets another ID. A damaged document or attachment is moved aside, and damaged info is begun anew, with no owner or TTL. The original bytes are kept
/// until the session is deleted.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Repair {
    session: Session,
    is_dry_run: bool,
    accepted: Vec<u64>,
}

impl Repair {
    pub(crate) fn new(session: &Session) -> Self {
        Self { session: session.clone(), is_dry_run: false, accepted: Vec::new() }
    }

    /// Only tells what it would do.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    /// Keeps the line with this `seq` as it is, though its checksum is wrong: it was edited on purpose.
    pub fn accept(mut self, seq: u64) -> Self {
        self.accepted.push(seq);
        self
    }

    async fn run(self) -> Result<Repaired> {
        let store = self.session.store();
        // The backend comes first, since damage to its own files can stop every commit.
        let (unreadable, mut originals) = (store.backend.check().await?, Vec::new());
        if !self.is_dry_run {
            store.check_writable()?;
            originals = store.backend.repair().await?;
        }
        let mut repaired = store.txn().run(&self, |this, txn| Box::pin(this.attempt(txn))).await?;
        repaired.found.unreadable.extend(unreadable);
        repaired.originals.extend(originals);
        Ok(repaired)
    }

    async fn attempt(&self, txn: &mut Txn) -> Attempt<Repaired> {
        let mut runs = Runs::accepting(self.accepted.clone());
        let (found, mut view) = examine(&self.session, Some(&mut runs)).await?;
        view.end.encoder()?;
        let newer = found.damage.iter().find(|damage| damage.kind == DamageKind::NewerFormat);
        if let Some(&newer) = newer {
            return Err(Error::from(newer).into());
        } else if let Some(seq) = runs.accepted.first() {
            let cause =
                format!("no damaged line is a JSON object with seq {seq}; check lists the damage");
            return Err(Error::invalid_argument(cause).into());
        }
        let plan = Plan::new(runs, &view, !found.damage.is_empty());
        let intact_through = plan.intact.as_ref().map_or(Cursor::START, |run| run.last);
        let mut originals = Vec::new();
        if !self.is_dry_run && !found.is_sound() {
            let is_edit = !self.accepted.is_empty() && plan.lost.is_empty();
            originals = apply(&self.session, &plan, &found, is_edit, &mut view, txn).await?;
        }
        let Plan { lost, unverified, .. } = plan;
        Ok(Repaired { found, lost, unverified, intact_through, originals })
    }
}

runnable!(Repair => Repaired, |repair| repair.session.clone().task(|_| repair.run()));

/// Commits the repair, and gives the paths at which it kept the originals. It `is_edit` if the log's only
/// damage is lines that were edited on purpose.
async fn apply(
    session: &Session,
    plan: &Plan,
    found: &Checkup,
    is_edit: bool,
    view: &mut View,
    txn: &mut Txn,
) -> Attempt<Vec<String>> {
    let (keys, area, has_damage) =
        (session.keys(), session.staging_area(), !found.damage.is_empty());
    let (mut log, mut original_log) = (Staging::within(txn, area), Staging::within(txn, area));
    let mut info = session.info_or_blank(view);
    info.set_or_clear(info::BASE, plan.base);
    let mut outcome = LogRepair::Untouched;
    if has_damage {
        let (last, highest) = (rewrite(plan, view, &mut log).await?, view.end.highest_seq());
        let intact_through = plan.intact.as_ref().map_or(Cursor::START, |run| run.last);
        outcome =
            if is_edit { LogRepair::Edited { intact_through } } else { LogRepair::Mended { last } };
        original_log.push_range(&view.log, 0..view.log.len()).await?;
        original_log.finish().await?;
        // A gap is marked on the record after it. At the end there is none, so the info keeps the mark.
        info.set_gap(last, Some(highest).filter(|&highest| highest > plan.last));
    }
    session.check_unchanged(view, txn);
    let history = repair_history(session, view, found, outcome, txn).await?;
    let changes = SideChanges { adopted: Some(info), history, ..SideChanges::default() };
    changes.add_to(txn, session, view, Cursor::START, txn.store.now()).await?;

    let (unique, mut originals) = (txn.store.backend.unique(), Vec::new());
    let mut keep = |key: &Key| {
        let aside = keys.damaged(key, unique);
        originals.push(aside.as_str().into());
        aside
    };
    let damaged = found.unreadable.iter().filter_map(|path| Key::new(path));
    for key in damaged.flat_map(|key| with_partner(keys, key)) {
        if txn.pending.writes.iter().any(|write| *write.key() == key) {
            // The commit also writes a new object under this name, so the old one is copied and not renamed.
            if let [Some(original)] = txn.store.read([(&key, Span::ALL)]).await? {
                txn.put(&keep(&key), original.bytes);
            }
        } else if let Some(version) = txn.store.version(&key).await? {
            txn.check(&key, Some(version)).write(Write::Rename { to: keep(&key), from: key });
        }
    }
    if has_damage {
        original_log.publish(&keep(&keys.log), txn).await?;
        log.publish(&keys.log, txn).await?;
    }
    txn.commit().await.map(|_| originals)
}

/// `key` alone, or if it is an attachment's bytes or metadata, both of those.
fn with_partner(keys: &SessionKeys, key: Key) -> Vec<Key> {
    let Some(name) = key.inside(&keys.attachments()) else { return [key].into() };
    let (bytes, metadata) = keys.attachment(name.strip_suffix(".json").unwrap_or(name));
    [bytes, metadata].into()
}

/// Stages the repaired log, and returns its last record.
async fn rewrite(plan: &Plan, view: &mut View, log: &mut Staging) -> Attempt<Cursor> {
    let (mut encoder, mut last) = (Encoder::anew(plan.base), Cursor::START);
    if let Some(intact) = &plan.intact {
        let prefix = Prefix::ending_at(view, intact.end, intact.last).await?;
        log.push_range(&view.log, 0..prefix.keep).await?;
        log.push(&prefix.ending).await?;
        (encoder, last) = (Encoder::after(intact.last)?, intact.last);
    }
    let mut add = |seq: u64, batch: Result<Batch>, encoder: &mut Encoder| {
        if seq > encoder.cursor().seq {
            encoder.skip_through(seq - 1);
            batch?.encode(encoder, &mut last, crate::Timestamp::default())?;
        }
        Ok::<_, Error>(())
    };
    for run in &plan.others {
        let mut scan = Scan::salvaging(run.start, run.end);
        if let Trust::Accepted(edit) = &run.trust {
            add(run.first, Ok(Batch::from_edit(edit.clone())), &mut encoder)?;
            scan.limit = 0;
        }
        while !scan.is_over() {
            for record in &scan.next_page(view).await?.records {
                add(record.seq, Batch::copy_of(&record), &mut encoder)?;
            }
            log.push(&encoder.take()).await?;
        }
    }
    log.push(&encoder.take()).await?;
    log.finish().await?;
    Ok(last)
}
