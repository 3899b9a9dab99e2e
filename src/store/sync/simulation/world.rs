//! One history: the stores, the network between them, and what happens to both.

extern crate std;

use alloc::collections::BTreeSet;
use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use spin::Mutex;

use super::contents::{self, ACTORS, Contents, ROUGH, SESSIONS, STEADY, SessionContents};
use super::ledger::{Change, Ledger, RemovalKind};
use super::node::{self, Backup, Faults, Node, Universe};
use super::writes::{Write, Writer};
use crate::store::sync::encoding;
use crate::store::sync::message::Request;
use crate::sync::{Device, Hub, Report, Round};
use crate::{Error, InfoChange, Json, Store};

const HUB: usize = 0;
const NODES: usize = 4;
const HOUR: u64 = 3_600_000;

type Verdict<T = ()> = Result<T, String>;

pub(super) struct World {
    random: Rng,
    is_verbose: bool,
    universe: Arc<Universe>,
    nodes: Vec<Node>,
    /// Another user's store, behind the same URL.
    other_account: Node,
    /// Each device's round, if one is under way.
    rounds: [Option<Round>; NODES],
    /// Requests that the network may deliver once more, at any later time.
    delayed: Vec<Vec<u8>>,
    backups: Vec<Backup>,
    archives: Vec<Vec<u8>>,
    ledger: Arc<Mutex<Ledger>>,
    /// The sessions that this history writes to. With few, they meet more often.
    sessions: Vec<&'static str>,
    writes: u64,
    requests: u64,
}

impl World {
    /// Gives how many requests the history made, or the first fault that it found.
    pub(super) fn run(seed: u64, is_verbose: bool) -> Verdict<u64> {
        let (mut random, universe) = (Rng::with_seed(seed), Arc::<Universe>::default());
        universe.millis.store(1_800_000_000_000, Relaxed);
        let nodes = (0..NODES)
            .map(|_| Node::new(&universe, random.u64(..10 * HOUR), &Vec::new()))
            .collect();
        let sessions = (0..random.usize(1..4))
            .map(|_| [SESSIONS[random.usize(..5)], SESSIONS[random.usize(..2)]][random.usize(..2)])
            .collect();
        let other_account = Node::new(&universe, 0, &Vec::new());
        let (rounds, delayed, backups, archives, ledger) = Default::default();
        let mut world = Self {
            random,
            is_verbose,
            universe,
            nodes,
            other_account,
            rounds,
            delayed,
            backups,
            archives,
            ledger,
            sessions,
            writes: 0,
            requests: 0,
        };
        let has_disasters = world.random.bool();
        for _ in 0..world.random.usize(10..120) {
            world.step(has_disasters)?;
        }
        world.settle_and_judge()?;
        for _ in 0..2 {
            world.write_in_calm()?;
        }
        Ok(world.requests)
    }

    fn log(&self, text: impl FnOnce() -> String) {
        if self.is_verbose {
            std::println!("{}", text());
        }
    }

    fn step(&mut self, has_disasters: bool) -> Verdict {
        let (node, device) = (self.random.usize(..NODES), self.random.usize(1..NODES));
        self.universe.millis.fetch_add(self.random.u64(..60_000), Relaxed);
        match self.random.u8(..100) {
            0..38 => drop(self.write(node)),
            38..42 => self.write_memory(node),
            42..44 => self.erase(node),
            44..56 => self.advance(device, usize::MAX, false)?,
            56..88 => {
                let requests = self.random.usize(1..5);
                self.advance(device, requests, true)?;
            }
            88..90 => {
                self.nodes[node].faults.lock().crash =
                    Some((self.random.u32(..4), self.random.bool()));
            }
            90..93 => self.plant_interloper(node),
            93..95 => {
                if let Some(request) = self.random.choice(&self.delayed).cloned() {
                    self.log(|| "an old request arrives".into());
                    self.deliver(request);
                }
            }
            95..97 => self.backups.push(self.nodes[HUB].backup()),
            _ if has_disasters => self.disaster(device),
            _ => {}
        }
        Ok(())
    }

    /// Makes a random write, and tells whether its user would expect every store to follow it.
    fn write(&mut self, node: usize) -> bool {
        let id = self.sessions[self.random.usize(..self.sessions.len())];
        let write = self.random.choice(Write::all_for(id)).unwrap();
        let store = self.nodes[node].store.clone();
        self.writes += 1;
        let (number, random, archives) = (self.writes, &mut self.random, &mut self.archives);
        let after = observe(&self.ledger, node, &store, id, Some(write), |before| {
            Writer { node: &mut self.nodes[node], id, before, number, random, archives }
                .write(write);
        });
        self.log(|| {
            format!(
                "{node}: {write:?} in {id} gives {:?} {:?} {:?}",
                after.live,
                after.branches,
                after.values.keys()
            )
        });
        if write == Write::Repair {
            self.ledger.lock().note_losses(&self.contents());
        } else if write == Write::Import {
            self.ledger.lock().note_reimport(id, &after);
        }
        // An import may bring back what a trim cut from the live log, which sync then joins to it again.
        let starts_late = after.live.first().is_some_and(|first| !first.starts_with("1-"));
        write != Write::Repair && !(write == Write::Import && starts_late)
    }

    fn plant_interloper(&mut self, node: usize) {
        let (ledger, store) = (self.ledger.clone(), self.nodes[node].store.clone());
        let id = if self.sessions.contains(&STEADY) { STEADY } else { ROUGH };
        self.writes += 1;
        let (text, is_append, is_verbose) =
            (format!("{}", self.writes), self.random.bool(), self.is_verbose);
        self.nodes[node].faults.lock().interloper = Some(Box::new(move || {
            let update = store.session(id).unwrap().update();
            let update = if is_append {
                update.append(&text)
            } else {
                update.info(InfoChange::new().title(&*text))
            };
            let after = observe(&ledger, node, &store, id, Some(Write::Append), |_| {
                drop(update.wait().unwrap());
            });
            if is_verbose {
                std::println!(
                    "{node}: a write comes between, and gives {:?} {:?}",
                    after.live,
                    after.values.get("title")
                );
            }
        }));
    }

    fn write_memory(&mut self, node: usize) {
        let (store, index) = (&self.nodes[node].store, self.random.usize(..2));
        let (actor, before) =
            (store.agent("bot").actor(ACTORS[index]), contents::memories(store, ACTORS[index]));
        self.writes += 1;
        let (kind, number) = (self.random.u8(..5), self.writes);
        match kind {
            0..3 => actor
                .merge_facts([Json::from_raw(&format!(r#"{{"id":"{number}"}}"#)).unwrap()])
                .wait()
                .unwrap(),
            3 => actor.set_relationship(&number).wait().unwrap(),
            _ => {
                let id = self
                    .random
                    .choice(&before)
                    .and_then(|fact| crate::json::get_string(fact, "id"));
                actor.delete_fact(&id.unwrap_or_default()).wait().unwrap();
            }
        }
        let (after, mut ledger) = (contents::memories(store, ACTORS[index]), self.ledger.lock());
        self.log(|| format!("{node}: {} has {after:?}", ACTORS[index]));
        before.difference(&after).for_each(|text| ledger.note_forgotten(text));
        for text in after.difference(&before) {
            ledger.note_personal(index, text.clone(), &contents::erasures(store), kind < 3);
        }
    }

    fn erase(&mut self, node: usize) {
        let (store, index) = (self.nodes[node].store.clone(), self.random.usize(..2));
        self.log(|| format!("{node}: erases {}", ACTORS[index]));
        let (known, is_everywhere) = (contents::erasures(&store), self.random.bool());
        for text in contents::memories(&store, ACTORS[index]) {
            self.ledger.lock().note_forgotten(&text);
        }
        observe(&self.ledger, node, &store, contents::ANAS, None, |_| {
            let erasure = if is_everywhere {
                store.erase_actor(ACTORS[index])
            } else {
                store.agent("bot").actor(ACTORS[index]).erase()
            };
            erasure.wait().unwrap();
        });
        self.ledger
            .lock()
            .note_erasure(index, contents::erasures(&store).difference(&known).next().cloned());
    }

    fn disaster(&mut self, device: usize) {
        let (node, backup) = match self.random.u8(..3) {
            0 => (HUB, Vec::new()),
            1 => (HUB, self.random.choice(&self.backups).cloned().unwrap_or_default()),
            _ => {
                let original = self.random.usize(1..NODES);
                self.log(|| format!("{original} is copied"));
                let [copied, hub] =
                    [original, HUB].map(|node| contents::all(&self.nodes[node].store));
                self.ledger.lock().note_copy(&copied, &hub);
                (device, self.nodes[original].backup())
            }
        };
        self.replace(node, &backup);
    }

    fn replace(&mut self, node: usize, backup: &Backup) {
        self.log(|| format!("{node} is replaced, with {} objects", backup.len()));
        self.rounds[node] = None;
        self.nodes[node] = Node::new(&self.universe, self.random.u64(..10 * HOUR), backup);
        self.ledger.lock().note_reset(node, node == HUB, &self.contents());
    }

    /// The hub's answer, unless it died.
    fn deliver(&mut self, request: Vec<u8>) -> Option<Vec<u8>> {
        self.requests += 1;
        let answer = Hub::new(&self.nodes[HUB].faulty).answer(request).wait().unwrap();
        (!core::mem::take(&mut self.nodes[HUB].faults.lock().has_crashed)).then_some(answer.body)
    }

    /// Takes the round of `device` some requests further, starting one if need be.
    fn advance(&mut self, device: usize, requests: usize, has_faults: bool) -> Verdict {
        let mut round = self.rounds[device]
            .take()
            .unwrap_or_else(|| Device::new(&self.nodes[device].faulty).round());
        for _ in 0..requests {
            let next = round.next_request().wait();
            let has_crashed = core::mem::take(&mut self.nodes[device].faults.lock().has_crashed);
            let mut request = match next {
                _ if has_crashed => {
                    return {
                        self.log(|| format!("{device}: crashes"));
                        Ok(())
                    };
                }
                Ok(Some(request)) => request,
                Ok(None) => return self.check_report(device, &round.report()).map(drop),
                Err(Error::InvalidMessage { .. } | Error::WrongAccount { .. }) => return Ok(()),
                Err(error) => return Err(format!("a round failed: {error}")),
            };
            let fault = if has_faults { self.random.u8(..30) } else { u8::MAX };
            let kind = || encoding::unseal::<Request>(&request).unwrap().kind;
            self.log(|| format!("{device}: {:?}, with the fault {fault}", kind()));
            if request.windows(6).any(|window| window == b"secret") {
                return Err("a secret was sent".into());
            }
            match fault {
                0 => return Ok(()),
                1 => request.truncate(self.random.usize(..request.len())),
                2 => drop(self.deliver(request.clone())),
                3 | 4 => self.delayed.push(request.clone()),
                5 if node::read(&self.nodes[device].store, "sync/account.json").is_some() => {
                    round.receive(self.ask_other_account(request)?);
                    continue;
                }
                _ => {}
            }
            let Some(mut answer) =
                self.deliver(request).filter(|_| !matches!(fault, 4 | 6 | 7 | 8))
            else {
                return Ok(());
            };
            if fault == 9 {
                answer.truncate(self.random.usize(..answer.len()));
            }
            round.receive(answer);
        }
        self.rounds[device] = Some(round);
        Ok(())
    }

    fn ask_other_account(&self, request: Vec<u8>) -> Verdict<Vec<u8>> {
        let answer =
            Hub::new(&self.other_account.store).account("other").answer(request).wait().unwrap();
        if self.other_account.backup().is_empty() {
            Ok(answer.body)
        } else {
            Err("another account was written to".into())
        }
    }

    /// Gives the sessions that it reports as left apart. Nothing else may be a problem.
    fn check_report(&self, device: usize, report: &Report) -> Verdict<Vec<String>> {
        self.log(|| format!("{device}: {report:?}"));
        match report
            .problems
            .iter()
            .find(|problem| !matches!(problem.error, Error::Diverged { .. }))
        {
            Some(problem) => Err(format!("a round reported: {}", problem.error)),
            None => {
                Ok(report.problems.iter().filter_map(|problem| problem.session.clone()).collect())
            }
        }
    }

    fn contents(&self) -> Vec<Contents> {
        self.nodes.iter().map(|node| contents::all(&node.store)).collect()
    }

    /// Runs rounds with no faults until they have nothing to do, and gives each store's contents.
    fn settle(&mut self) -> Verdict<Vec<Contents>> {
        self.rounds = Default::default();
        for node in &mut self.nodes {
            (*node.faults.lock(), node.draft) = (Faults::default(), None);
        }
        for _ in 0..8 {
            let (mut is_quiet, mut apart) = (true, BTreeSet::new());
            for device in 1..NODES {
                let (mut round, before) =
                    (Device::new(&self.nodes[device].store).round(), self.requests);
                while let Some(request) = round
                    .next_request()
                    .wait()
                    .map_err(|error| format!("a quiet round failed: {error}"))?
                {
                    round.receive(self.deliver(request).unwrap_or_default());
                }
                let (report, ids) = (round.report(), self.check_report(device, &round.report())?);
                is_quiet &= report.erasures == 0
                    && report.total == ids.len() as u64
                    && (self.requests == before + 1 || !ids.is_empty());
                apart.extend(ids.into_iter().map(|id| (device, id)));
            }
            if is_quiet {
                return self.check_are_equal(&apart);
            }
        }
        Err("the rounds never came to rest".into())
    }

    fn check_are_equal(&self, apart: &BTreeSet<(usize, String)>) -> Verdict<Vec<Contents>> {
        let stores = self.contents();
        for (device, own) in stores.iter().enumerate() {
            let [own, hub] = [own, &stores[HUB]].map(|store| {
                let mut store = store.clone();
                store.sessions.retain(|&id, _| !apart.contains(&(device, id.into())));
                store
            });
            if let Some(difference) = own.difference(&hub) {
                return Err(format!("a device differs from the hub\n{difference}"));
            }
        }
        Ok(stores)
    }

    fn settle_and_judge(&mut self) -> Verdict {
        let stores = self.settle()?;
        self.ledger.lock().judge(&stores, &contents::erasures(&self.nodes[HUB].store))?;
        for node in &self.nodes {
            let mut checkups = node.store.check();
            while let Some(checkup) = checkups.try_next().wait().unwrap() {
                if !checkup.is_sound() || !checkup.strays.is_empty() {
                    return Err(format!("a store is damaged: {checkup:?}"));
                }
            }
        }
        Ok(())
    }

    /// When only one store writes, every other must come to be just like it, even if the hub is then restored.
    fn write_in_calm(&mut self) -> Verdict {
        let (node, backup) = (self.random.usize(..NODES), self.nodes[HUB].backup());
        self.log(|| "all is calm".into());
        let is_in_step = self.contents().windows(2).all(|pair| pair[0] == pair[1]);
        let is_to_be_followed = self.write(node) && is_in_step;
        let expected = contents::all(&self.nodes[node].store).without_times();
        for is_restored in [false, true] {
            if is_restored {
                self.replace(HUB, &backup);
            }
            let found = self.settle()?.swap_remove(HUB).without_times();
            if let Some(difference) = expected.difference(&found).filter(|_| is_to_be_followed) {
                return Err(format!("a write was not followed\n{difference}"));
            }
        }
        Ok(())
    }
}

/// Runs `write`, and tells the ledger what it did to the session `id`. With no `kind`, it is an erasure.
fn observe(
    ledger: &Mutex<Ledger>,
    node: usize,
    store: &Store,
    id: &'static str,
    kind: Option<Write>,
    write: impl FnOnce(&SessionContents),
) -> SessionContents {
    let (before, had_synced) =
        (contents::session(store, id).unwrap_or_default(), contents::has_synced(store, id));
    write(&before);
    let (after, known_erasures) =
        (contents::session(store, id).unwrap_or_default(), &contents::erasures(store));
    let removal = match kind {
        None => Some(RemovalKind::Erasure),
        Some(Write::Repair) => None,
        Some(Write::Delete | Write::Expire) => Some(RemovalKind::Deletion),
        Some(_) => Some(RemovalKind::Records),
    };
    ledger.lock().note(&Change {
        node,
        session: id,
        before: &before,
        after: &after,
        removal,
        had_synced,
        known_erasures,
    });
    after
}
