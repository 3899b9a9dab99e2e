//! Repairing a session.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::ops::RangeInclusive;

use super::Checkup;
use super::plan::Plan;
use crate::backend::{Commit, Key, Span, Write};
use crate::log::{Encoder, Runs, Trust};
use crate::store::extras::Extras;
use crate::store::info::Info;
use crate::store::page::Stretch;
use crate::store::prefix::Prefix;
use crate::store::staging::Staging;
use crate::store::task::{Task, runnable};
use crate::store::txn::{Attempt, Txn, transact};
use crate::store::view::View;
use crate::store::{Batch, Session, Store};
use crate::{Cursor, DamageKind, Error, Result};

/// The result of a [`Repair`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repaired {
    /// The session as it was. If that is sound, nothing was done.
    pub found: Checkup,
    /// The numbers that no good record has. Appends don't use them again.
    pub lost: Vec<RangeInclusive<u64>>,
    /// The records that were kept though nothing vouches for them: each is well-formed, but has no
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
/// document or attachment is moved aside, and damaged info is begun anew, with no owner or TTL. The original bytes are kept
/// until the session is deleted.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Repair {
    session: Session,
    is_dry_run: bool,
    accepted: Vec<u64>,
}

impl Store {
    /// Repairs what [`check`](Self::check) finds in the backend's own files, and no session. A copy of
    /// a folder that was being written may need it. It gives the paths of any bytes that it set aside.
    pub fn repair(&self) -> Task<Vec<String>> {
        let store = self.clone();
        let work = async move {
            store.check_writable()?;
            store.backend.repair().await
        };
        Task::on(self.backend.clone(), Box::pin(work))
    }
}

impl Session {
    /// Repairs what [`check`](Self::check) finds.
    pub fn repair(&self) -> Repair {
        Repair { session: self.clone(), is_dry_run: false, accepted: Vec::new() }
    }
}

impl Repair {
    /// Only tells what it would do.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    /// Keeps the line with this `seq` as it is, though its checksum is wrong: it was edited on purpose.
    pub fn accept(mut self, seq: u64) -> Self {
        self.accepted.push(seq);
        self
    }

    fn into_task(self) -> Task<Repaired> {
        self.session.clone().task(|session| {
            Box::pin(async move {
                let store = session.store();
                // The backend comes first, since damage to its own files can stop every commit.
                let (unreadable, mut originals) = (store.backend.check().await?, Vec::new());
                if !self.is_dry_run {
                    originals = store.repair().into_work().await?;
                }
                let mut repaired = transact!(store, |txn| self.attempt(txn).await)?;
                repaired.found.unreadable.extend(unreadable);
                repaired.originals.extend(originals);
                Ok(repaired)
            })
        })
    }

    async fn attempt(&self, txn: &Txn) -> Attempt<Repaired> {
        let mut runs = Runs::accepting(self.accepted.clone());
        let (found, mut view) = self.session.examine(Some(&mut runs)).await?;
        view.end.encoder()?;
        if let Some(&newer) =
            found.damage.iter().find(|damage| damage.kind == DamageKind::NewerFormat)
        {
            return Err(Error::from(newer).into());
        } else if let Some(seq) = runs.accepted.first() {
            let cause =
                format!("no damaged line is a JSON object with seq {seq}; check lists the damage");
            return Err(Error::invalid_argument(cause).into());
        }
        let plan = Plan::new(runs, &view, !found.damage.is_empty());
        let intact_through = plan.intact.as_ref().map_or(Cursor::START, |run| run.last);
        let mut repaired = Repaired {
            found,
            lost: plan.lost.clone(),
            unverified: plan.unverified.clone(),
            intact_through,
            originals: Vec::new(),
        };
        if self.is_dry_run || repaired.found.is_sound() {
            return Ok(repaired);
        }
        let mut job = Job {
            session: &self.session,
            log: Staging::within(&self.session, txn),
            original: Staging::within(&self.session, txn),
        };
        let result = job.run(&plan, &mut view, &mut repaired, txn).await;
        let result = job.log.discard_on_failure(result).await;
        job.original.discard_on_failure(result).await.map(|()| repaired)
    }
}

runnable!(Repair => Repaired);

struct Job<'a> {
    session: &'a Session,
    log: Staging,
    original: Staging,
}

impl Job<'_> {
    async fn run(
        &mut self,
        plan: &Plan,
        view: &mut View,
        repaired: &mut Repaired,
        txn: &Txn,
    ) -> Attempt<()> {
        let (session, keys, store) = (self.session, self.session.keys(), self.session.store());
        let has_damage = !repaired.found.damage.is_empty();
        let mut info =
            view.info.clone().unwrap_or_else(|| Info::new(session.id(), 0, view.last_active()));
        info.set_number("base", &plan.base);
        if has_damage {
            let (last, highest) = (self.rewrite(plan, view).await?, view.end.highest_seq());
            self.original.push_range(&view.log, 0..view.log.len()).await?;
            self.original.finish().await?;
            // No record follows this gap yet, so the info holds its mark for the next append.
            info.set_gap(last, Some(highest).filter(|&highest| highest > plan.last));
        }

        let extras = Extras { adopted: Some(info.text), ..Extras::default() };
        let mut commit =
            session.prepare(view, &extras, Cursor::START, store.backend.now()).await?.commit;
        let unique = store.backend.unique();
        let mut keep = |key: &Key| {
            let aside = keys.damaged(key, unique);
            repaired.originals.push(aside.as_str().into());
            aside
        };
        for key in repaired.found.unreadable.iter().filter_map(|path| Key::new(path)) {
            if key == keys.info {
                let [original] = store.read([(&key, Span::ALL)]).await?;
                commit.writes.extend(
                    original.map(|slice| Write::Blob { key: keep(&key), bytes: slice.bytes }),
                );
            } else {
                self.move_aside(&key, &mut keep, &mut commit).await?;
            }
        }
        if has_damage {
            self.original.publish(keep(&keys.log), &mut commit).await?;
            self.log.publish(keys.log.clone(), &mut commit).await?;
        }
        store.commit(commit, txn).await.map(drop)
    }

    /// An attachment's bytes and its note go together.
    async fn move_aside(
        &self,
        key: &Key,
        keep: &mut (impl FnMut(&Key) -> Key + Send),
        commit: &mut Commit,
    ) -> Result<()> {
        let keys = self.session.keys();
        let hash =
            key.inside(&keys.attachments()).map(|name| name.strip_suffix(".json").unwrap_or(name));
        let pair = hash.map(|hash| Vec::from(<[_; 2]>::from(keys.attachment(hash))));
        for from in pair.unwrap_or_else(|| [key.clone()].into()) {
            if let Some(version) = self.session.store().version(&from).await? {
                commit.checks.push((from.clone(), Some(version)));
                commit.writes.push(Write::Rename { to: keep(&from), from });
            }
        }
        Ok(())
    }

    /// Stages the repaired log, and returns its last record.
    async fn rewrite(&mut self, plan: &Plan, view: &mut View) -> Attempt<Cursor> {
        let (mut encoder, mut last) = (Encoder::anew(plan.base), Cursor::START);
        if let Some(intact) = &plan.intact {
            let prefix = Prefix::ending_at(view, intact.end, intact.last).await?;
            self.log.push_range(&view.log, 0..prefix.keep).await?;
            self.log.push(&prefix.ending).await?;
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
            let mut stretch =
                Stretch { position: run.start, end: run.end, limit: usize::MAX, salvage: true };
            if let Trust::Accepted(edit) = &run.trust {
                add(run.first, Ok(Batch::from_edit(edit.clone())), &mut encoder)?;
                stretch.limit = 0;
            }
            while !stretch.is_over() {
                for record in &stretch.next_page(self.session, view).await?.records {
                    add(record.seq, Batch::copy_of(&record), &mut encoder)?;
                }
                self.log.push(&encoder.take()).await?;
            }
        }
        self.log.push(&encoder.take()).await?;
        self.log.finish().await?;
        Ok(last)
    }
}
