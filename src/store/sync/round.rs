//! The course of a round: finding the units that may differ, and taking each batch of them through its passes.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::cmp::Reverse;
use core::time::Duration;

use super::cache::{Cache, Entry};
use super::encoding::PAYLOAD_BYTES;
use super::extend::Extension;
use super::job::{Job, Progress};
use super::link::Link;
use super::message::{Extend, Extended, Hello, Listed, Refusal};
use super::replica::{Replica, Side};
use super::report::Problem;
use super::serve::{SKETCH_GROWTH, listed_number};
use super::sketch::{self, Difference, Sketch};
use super::unit::{self, Unit};
use super::value::invalid;
use super::watch::Changes;
use super::{pull, push, settle};
use crate::sort::sorted;
use crate::store::schema::SessionFolder;
use crate::store::txn::{Attempt, Interrupt, commit_together};
use crate::{Cursor, Details, Error, Result, SessionId};

/// How many units share each request, at most. The first batch is smaller, so that a first screen fills soon.
const BATCH: usize = 128;
const FIRST_BATCH: usize = 32;
/// How often a round takes up a unit that keeps changing. A deletion and a new start take two passes, and a
/// session with many documents takes one for each 64 MiB of them.
const MOST_PASSES: usize = 6;

/// How often a round starts over because either side has erased an actor.
const MOST_STARTS: usize = 32;
/// A sketch of this many cells still fits in a message.
const LARGEST_SKETCH: usize = 128 << 10;

/// Which of the hub's sessions a device takes.
#[derive(Clone, Default)]
pub(super) struct Selection {
    pub(super) ids: Option<Vec<String>>,
    pub(super) newest: Option<u64>,
}

pub(super) struct Runner {
    link: Link,
    cache: Cache,
    selection: Selection,
    deferred: Changes,
}

impl Runner {
    pub(super) fn new(link: Link, cache: Cache, selection: Selection) -> Self {
        Self { link, cache, selection, deferred: Changes::default() }
    }

    /// Gives the cache back, with the units that it has left for the next round.
    pub(super) async fn run(mut self, mut changes: Changes) -> Result<(Cache, Changes)> {
        for _ in 0..MOST_STARTS {
            match self.attempt(changes).await {
                Ok(()) => return Ok((self.cache, self.deferred)),
                Err(Interrupt::Failed(error)) => return Err(error),
                // An erasure may have changed anything.
                Err(Interrupt::Changed) => {
                    changes = Changes { is_unsure: true, ..Changes::default() }
                }
            }
        }
        Err(Error::Timeout(Details::new(&"erasures kept interrupting the round")))
    }

    async fn attempt(&mut self, changes: Changes) -> Attempt<()> {
        self.link.prepare().await?;
        self.link.report(|report| (report.problems, report.deferred) = Default::default());
        let chosen = self.selection.ids.as_deref().map(units_of).transpose()?;
        let mut jobs = match chosen {
            None if changes.is_unsure || !self.link.is_bound() => Box::pin(self.survey()).await?,
            Some(chosen) if changes.is_unsure => self.among(chosen, true).await?,
            chosen => {
                let mut units = changes.units;
                units.retain(|id, _| chosen.as_ref().is_none_or(|chosen| chosen.contains_key(id)));
                self.among(units, false).await?
            }
        };
        self.link.report(|report| report.total = report.done + jobs.len() as u64);
        let mut size = FIRST_BATCH;
        while !jobs.is_empty() {
            let mut batch: Vec<_> = jobs.drain(..size.min(jobs.len())).collect();
            let passes = Box::pin(self.sync(&mut batch)).await;
            for job in batch {
                self.conclude(job, passes.is_ok());
            }
            passes?;
            self.save_cache().await?;
            size = BATCH;
        }
        Ok(self.save_cache().await?)
    }

    async fn save_cache(&mut self) -> Result<()> {
        if self.link.is_dry_run { Ok(()) } else { self.cache.save(&self.link.side.store).await }
    }

    /// The units that have changed on either side since they were last in step, newest first.
    async fn survey(&mut self) -> Attempt<Vec<Job>> {
        let store = self.link.side.store.clone();
        let own: BTreeMap<_, _> =
            unit::survey(&store).await?.into_iter().map(|one| (one.0.id(), one)).collect();
        // The hub must list a unit again if it has vanished here without a marker.
        let has_vanished = |(id, entry): &(&u64, &Entry)| entry.own != 0 && !own.contains_key(id);
        for id in
            self.cache.entries.iter().filter(has_vanished).map(|(&id, _)| id).collect::<Vec<_>>()
        {
            self.cache.set(id, None);
        }
        let mut changed: BTreeMap<u64, (Unit, Duration)> = BTreeMap::new();
        let (listed, gone) = self.ask_what_changed().await?;
        for id in gone {
            self.cache.set(id, None);
            changed.extend(own.get(&id).map(|(unit, _)| (id, (unit.clone(), Duration::ZERO))));
        }
        for Listed { unit, token, active, is_recent } in listed {
            match own.get(&unit.id()).filter(|(_, token)| *token != 0) {
                None if !is_recent => self.cache.set(
                    unit.id(),
                    Some(Entry { own: 0, hub: token, tip: Cursor::START, rest: 0 }),
                ),
                Some((named @ Unit::Session(_), _)) => {
                    drop(changed.insert(unit.id(), (named.clone(), active)));
                }
                _ => drop(changed.insert(unit.id(), (unit, active))),
            }
        }
        let is_new = |(id, (_, token)): &(&u64, &(Unit, u64))| {
            *token != self.cache.entries.get(id).map_or(0, |entry| entry.own)
        };
        let units: Vec<_> = own.iter().filter(is_new).map(|(_, (unit, _))| unit.clone()).collect();
        let times = if units.len() > 1 {
            unit::activity(&store, &units).await?
        } else {
            [Duration::ZERO].into()
        };
        for (unit, active) in units.into_iter().zip(times) {
            let known = changed.entry(unit.id()).or_insert((unit, active));
            known.1 = known.1.max(active);
        }
        let changed =
            sorted(changed.into_values().collect(), |a, b| Reverse(a.1).cmp(&Reverse(b.1)));
        Ok(changed.into_iter().map(|(unit, _)| Job::new(unit)).collect())
    }

    /// The hub's units whose tokens the cache lacks, and the IDs of those in the cache that the hub lacks.
    async fn ask_what_changed(&mut self) -> Attempt<(Vec<Listed>, BTreeSet<u64>)> {
        let known: BTreeMap<_, _> = self
            .cache
            .entries
            .iter()
            .map(|(&id, entry)| (listed_number(id, entry.hub), id))
            .collect();
        let (numbers, mut cells): (Vec<_>, _) = (known.keys().copied().collect(), sketch::SMALLEST);
        let (mut listed, mut gone): (_, BTreeSet<_>) = loop {
            // The hub dates what it lists by the ends of the logs, which an idle round must not read.
            let is_first = cells == sketch::SMALLEST && !numbers.is_empty();
            let sketch = if is_first { Sketch::however_few } else { Sketch::of }(&numbers, cells);
            let is_last = sketch.len() == 0;
            match self
                .link
                .call(Hello { sketch: Some(sketch), newest: self.selection.newest })
                .await??
            {
                Some(Difference::Partial { extra, lacking }) => {
                    break (
                        extra,
                        lacking.iter().filter_map(|number| known.get(number).copied()).collect(),
                    );
                }
                Some(Difference::Whole(all)) => break (all, known.values().copied().collect()),
                None if is_last => return Err(invalid("it lists no sessions").into()),
                // A sketch beyond a message's limit is left empty, and the hub then lists everything.
                None => {
                    cells = Some(cells * SKETCH_GROWTH)
                        .filter(|&cells| cells <= LARGEST_SKETCH)
                        .unwrap_or(usize::MAX);
                }
            }
        };
        listed.retain(|one| {
            gone.remove(&one.unit.id());
            !known.contains_key(&listed_number(one.unit.id(), one.token))
        });
        Ok((listed, gone))
    }

    /// Those of `units` that may have changed. With `asks_hub`, that is all of them.
    async fn among(
        &mut self,
        units: BTreeMap<u64, (Unit, Option<u64>)>,
        asks_hub: bool,
    ) -> Attempt<Vec<Job>> {
        let store = &self.link.side.store;
        let (mut units, hub_tokens): (Vec<_>, Vec<_>) = units.into_values().unzip();
        unit::resolve(store, units.iter_mut().collect()).await?;
        let (own_tokens, mut jobs, mut may_send) =
            (unit::tokens(store, &units).await?, Vec::new(), asks_hub);
        for ((unit, hub), own) in units.into_iter().zip(hub_tokens).zip(own_tokens) {
            let known =
                self.cache.entries.get(&unit.id()).map_or((0, 0), |entry| (entry.own, entry.hub));
            may_send |= own != known.0;
            jobs.extend(
                (asks_hub || own != known.0 || hub.is_some_and(|hub| hub != known.1))
                    .then(|| Job::new(unit)),
            );
        }
        if may_send {
            // The user may have changed, so nothing is sent until the hub has accepted this store's account.
            self.link.call(Hello { sketch: None, newest: None }).await??;
        }
        Ok(jobs)
    }

    async fn sync(&mut self, jobs: &mut [Job]) -> Attempt<()> {
        if !self.link.is_dry_run {
            Box::pin(self.extend(jobs)).await?;
        }
        for _ in 0..MOST_PASSES {
            let open: Vec<_> =
                jobs.iter_mut().filter(|job| matches!(job.progress, Progress::Open)).collect();
            if open.is_empty() {
                break;
            }
            let compared = Box::pin(pull::pull(&mut self.link, open)).await?;
            Box::pin(push::push(&mut self.link, compared)).await?;
        }
        Ok(())
    }

    /// Tries the short way for the units that have changed only by appends here, if at all.
    async fn extend(&mut self, jobs: &mut [Job]) -> Attempt<()> {
        let side = self.link.side.clone();
        let (mut calls, mut callers, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut jobs = jobs.iter_mut().peekable();
        while let Some(job) = jobs.next() {
            if let Some(&entry) = self.cache.entries.get(&job.unit.id()) {
                let (mut txn, state) = (side.store.txn(), (&side, &job.unit, entry));
                let call = txn
                    .run(state, |(side, unit, entry), _| Box::pin(extend_call(side, unit, *entry)))
                    .await;
                if let Some(Some(call)) = job.unless_failed(call) {
                    bytes += call.records.len();
                    calls.push(call);
                    callers.push(job);
                }
            }
            while !calls.is_empty() && (bytes >= PAYLOAD_BYTES || jobs.peek().is_none()) {
                let replies = self.link.call_some(&calls).await?;
                let (answered, jobs) = (
                    calls.drain(..replies.len()).collect(),
                    callers.drain(..replies.len()).collect(),
                );
                take_extensions(&side, answered, replies, jobs).await;
                bytes = calls.iter().map(|call| call.records.len()).sum();
            }
        }
        Ok(())
    }

    fn conclude(&mut self, job: Job, is_whole: bool) {
        let (id, session) = (job.unit.id(), job.session_id());
        self.link.report(|report| {
            report.sent += u64::from(job.has_sent);
            report.received += u64::from(job.has_received);
            report.records_sent += job.records_sent;
            report.records_received += job.records_received;
            report.conflicts.extend(job.conflicts);
            report.done += u64::from(is_whole);
        });
        match job.progress {
            Progress::InStep(entry) => self.cache.set(id, entry),
            _ if !is_whole => {}
            Progress::Failed(error) => {
                let error = match session.as_deref().map(SessionId::new) {
                    Some(Ok(id)) => error.in_session(&id),
                    _ => error,
                };
                // A failure of either side's storage may pass without any change to the unit.
                if Refusal::is_internal(&error) {
                    self.defer(job.unit.clone(), session.clone());
                }
                let folder = job.unit.path().as_str().into();
                self.link.report(|report| report.problems.push(Problem { session, folder, error }));
            }
            Progress::Open | Progress::Busy => self.defer(job.unit, session),
        }
    }

    fn defer(&mut self, unit: Unit, session: Option<String>) {
        let name = session.unwrap_or_else(|| unit.path().as_str().into());
        self.link.report(|report| report.deferred.push(name));
        self.deferred.add(unit, Some(unit::UNKNOWN_TOKEN));
    }
}

fn units_of(ids: &[String]) -> Result<BTreeMap<u64, (Unit, Option<u64>)>> {
    let mut units = BTreeMap::new();
    for id in ids {
        let unit = SessionFolder::named(SessionId::new(id)?.folder_name())
            .map(|folder| Unit::Session(Box::new(folder)));
        units.extend(unit.map(|unit| (unit.id(), (unit, None))));
    }
    Ok(units)
}

async fn extend_call(side: &Side, unit: &Unit, entry: Entry) -> Attempt<Option<Extend>> {
    let mut replica = Replica::load(side, unit).await?;
    let head = replica.head();
    if !replica.is_settled() || head.rest != entry.rest || !replica.is_agreed() {
        return Ok(None);
    }
    let records = replica.records_after(entry.tip).await?;
    Ok(records.map(|records| Extend {
        unit: unit.clone(),
        head,
        after: entry.tip,
        records: records.into(),
    }))
}

async fn take_extensions(
    side: &Side,
    calls: Vec<Extend>,
    replies: Vec<Result<Option<Extended>>>,
    jobs: Vec<&mut Job>,
) {
    let mut taken = Vec::new();
    for ((call, reply), job) in calls.iter().zip(replies).zip(jobs) {
        if let Some(Some(reply)) = job.unless_failed(reply) {
            job.note_sent(reply.added > 0, reply.added);
            taken.push((call, reply, job));
        }
    }
    let (mut steps, mut outcomes) = (Vec::new(), Vec::new());
    for (call, Extended { head, records, .. }, _) in
        taken.iter().filter(|(call, reply, _)| call.head != reply.head)
    {
        steps.push(Extension {
            side,
            unit: &call.unit,
            head: *head,
            after: call.head.tip,
            records,
        });
    }
    outcomes.extend(commit_together(&side.store, &mut steps).await);
    let mut outcomes = outcomes.into_iter();
    for (call, reply, job) in taken {
        let outcome =
            if call.head == reply.head { Ok(Some(0)) } else { outcomes.next().unwrap_or(Ok(None)) };
        if let Some(Some(added)) = job.unless_failed(outcome) {
            job.note_received(added > 0, added);
            let own = settle::token_at(side, &call.unit, reply.head).await;
            if let Some(own) = job.unless_failed(own) {
                job.finish(own, Some(reply.token), reply.head);
            }
        }
    }
}
