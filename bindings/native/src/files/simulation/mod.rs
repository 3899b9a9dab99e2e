//! The real store and the real order of file operations, over a simulated disk.
//!
//! Processes write, read and follow at once, and fail or die at any call. After each change to the
//! disk and each answer, a copy of the disk loses power, and must then hold what the model allows.
//! Other runs suspend a process at any call, or copy the folder while it is written.
//! `docs/reliability.md` says what that shows. To replay a failure, set `LOGKEEL_SEED` to its seed.

mod copy;
mod disk;
mod model;
mod observe;
mod operations;
mod process;
mod scheduler;
mod world;
mod wreck;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use fastrand::Rng;

use self::model::SESSIONS;
use self::operations::{Operation, READS, WRITES};
use self::process::{FAULTS, Fault, Host, Sabotage};
use self::world::{Suspension, Thread, Weather, World};

const WRITERS: usize = 3;
const WRITES_EACH: usize = 5;

/// How often each thing happened.
#[derive(Debug, Default, PartialEq, Eq)]
struct Tally {
    counts: BTreeMap<String, u64>,
    crash_states: u64,
}

impl Tally {
    fn add(&mut self, what: &str) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    fn crash(&mut self, operation: &str) {
        self.crash_states += 1;
        self.add(&format!("crash states: {operation}"));
    }

    fn merge(&mut self, other: Self) {
        self.crash_states += other.crash_states;
        for (what, count) in other.counts {
            *self.counts.entry(what).or_default() += count;
        }
    }

    fn print(&self) {
        for (what, count) in &self.counts {
            println!("{count:>10}  {what}");
        }
        println!("{:>10}  crash states in all", self.crash_states);
    }
}

/// Three writers, and a process that reads and follows.
fn interleave(seed: u64, sabotage: Option<Sabotage>) -> Tally {
    let mut rng = Rng::with_seed(seed);
    let world = World::new(WRITERS + 1, &mut rng, sabotage);
    std::thread::scope(|scope| {
        for index in 0..=WRITERS {
            let thread = Thread::new(&world, index, rng.fork());
            let fault = FAULTS[rng.usize(..FAULTS.len())];
            let calls = rng
                .usize(..if matches!(fault, Fault::Full | Fault::ShortWrite) { 80 } else { 800 });
            thread.set_weather(Weather {
                faults: vec![(calls, fault)],
                cuts_at_changes: index < WRITERS,
                cuts_at_answers: true,
                ..Weather::default()
            });
            scope.spawn(move || {
                thread.scheduled(|| if index < WRITERS { write(&thread) } else { read(&thread) });
            });
        }
    });
    world.finish()
}

/// As [`interleave`], but the first writer is suspended, and nothing else goes wrong.
fn suspend_a_writer(seed: u64) -> Tally {
    let mut rng = Rng::with_seed(seed);
    let world = World::new(WRITERS + 1, &mut rng, None);
    let suspension = Suspension {
        after_calls: rng.usize(..300),
        longest: if rng.bool() { usize::MAX } else { rng.usize(..300) },
    };
    std::thread::scope(|scope| {
        for index in 0..=WRITERS {
            let thread = Thread::new(&world, index, rng.fork());
            let suspension = (index == 0).then_some(suspension);
            thread.set_weather(Weather { suspension, cuts_at_answers: true, ..Weather::default() });
            scope.spawn(move || {
                thread.scheduled(|| if index < WRITERS { write(&thread) } else { read(&thread) });
            });
        }
    });
    world.finish()
}

/// Three writers, and a process that copies their folder again and again.
fn copy_while_writing(seed: u64) -> Tally {
    let mut rng = Rng::with_seed(seed);
    let world = World::new(WRITERS + 1, &mut rng, None);
    std::thread::scope(|scope| {
        for index in 0..WRITERS {
            let thread = Thread::new(&world, index, rng.fork());
            scope.spawn(move || thread.scheduled(|| write(&thread)));
        }
        let copier = Thread::new(&world, WRITERS, rng.fork());
        copier.scheduled(|| {
            while !copier.is_alone() {
                copy::copy_and_examine(&copier);
            }
        });
    });
    world.finish()
}

fn write(thread: &Arc<Thread>) {
    let mut client = None;
    for _ in 0..WRITES_EACH {
        // The first four entries of `WRITES` are plain appends. Favour them, since they are most of what a
        // store does.
        let choices = if thread.roll(3) == 0 { 4 } else { WRITES.len() };
        thread.run(&mut client, WRITES[thread.roll(choices)], thread.roll(SESSIONS.len()));
    }
}

fn read(thread: &Arc<Thread>) {
    let mut client = None;
    while !thread.is_alone() {
        thread.run(&mut client, READS[thread.roll(READS.len())], thread.roll(SESSIONS.len()));
        thread.wait();
    }
}

/// Fails one call of an operation, and perhaps one of the recovery after it. `None` if the operation
/// makes no more than `calls`.
fn fail_once(
    seed: u64,
    operation: Operation,
    calls: usize,
    fault: Fault,
    cuts_at_changes: bool,
) -> Option<Tally> {
    let mut rng = Rng::with_seed(seed);
    let world = World::new(1, &mut rng, None);
    let (thread, mut client) = (Thread::new(&world, 0, rng.fork()), None);
    for name in ["batch", "snapshot with info", "facts"] {
        thread.run(&mut client, *WRITES.iter().find(|(known, _)| *known == name).unwrap(), 0);
    }
    thread.set_weather(Weather {
        faults: vec![(calls, fault)],
        cuts_at_answers: true,
        ..Weather::default()
    });
    thread.run(&mut client, operation, 0);

    let mut rng = Rng::with_seed(seed ^ calls as u64);
    let faults = vec![(rng.usize(..60), FAULTS[rng.usize(..FAULTS.len())])];
    let unused = thread
        .set_weather(Weather { faults, cuts_at_changes, cuts_at_answers: true, suspension: None })
        .faults;
    for _ in 0..2 {
        thread.run(&mut client, WRITES[rng.usize(..2)], 0);
    }
    unused.is_empty().then(|| world.finish())
}

fn fail_each_call(seed: u64, stride: usize, cuts_at_changes: bool) -> Tally {
    let mut tally = Tally::default();
    for (&operation, fault) in
        WRITES.iter().flat_map(|operation| FAULTS.map(|fault| (operation, fault)))
    {
        for calls in (Rng::with_seed(seed).usize(..stride)..).step_by(stride) {
            let run = || fail_once(seed, operation, calls, fault, cuts_at_changes);
            let Some(one) =
                naming(&format!("seed {seed}, {fault:?} at call {calls} of {}", operation.0), run)
            else {
                break;
            };
            tally.merge(one);
        }
    }
    tally
}

fn naming<T>(run: &str, work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| panic!("the run with {run} failed"))
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("the setting is a number"))
}

fn run_each(seeds: Range<u64>, run: fn(u64) -> Tally) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        tally.merge(naming(&format!("seed {seed}"), || run(seed)));
    }
    tally.print();
    tally
}

/// The first `count` seeds, unless one is set.
fn seeds(count: u64) -> Range<u64> {
    setting("LOGKEEL_SEED").map_or(0..count, |seed| seed..seed + 1)
}

#[track_caller]
fn assert_has_met(tally: &Tally, cases: &[&str]) {
    let has_met = |case: &&str| tally.counts.contains_key(*case);
    assert!(setting("LOGKEEL_SEED").is_some() || cases.iter().all(has_met));
}

#[test]
fn a_suspended_writer_stops_no_reader_and_no_writer_for_ever() {
    let tally = run_each(seeds(30), suspend_a_writer);
    assert_has_met(
        &tally,
        &["timeouts", "beside a suspended process: read", "beside a suspended process: append"],
    );
}

#[test]
fn a_copy_of_a_live_folder_can_be_repaired() {
    assert_has_met(
        &run_each(seeds(20), copy_while_writing),
        &["copies whose intent needed a repair"],
    );
}

#[test]
fn interleaved_processes_lose_nothing() {
    let tally = run_each(seeds(20), |seed| interleave(seed, None));
    let has_succeeded =
        |(name, _): &Operation| tally.counts.contains_key(&format!("succeeded: {name}"));
    assert!(setting("LOGKEEL_SEED").is_some() || WRITES.iter().chain(READS).all(has_succeeded));
}

#[test]
fn a_failure_at_any_call_loses_nothing() {
    let replay = setting("LOGKEEL_SEED").map(|seed| fail_each_call(seed, 1, true));
    let tally = replay.unwrap_or_else(|| fail_each_call(0, 11, false));
    tally.print();
    assert!(FAULTS.iter().all(|fault| tally.counts.contains_key(&format!("faults: {fault:?}"))));
}

#[test]
fn a_seed_replays_its_run() {
    assert_eq!(interleave(100, None), interleave(100, None));
}

#[test]
fn taking_out_a_safeguard_is_noticed() {
    for sabotage in [Sabotage::FileSyncs, Sabotage::FolderSyncs, Sabotage::Locks, Sabotage::Checks]
    {
        let is_noticed = |seed| catch_unwind(|| interleave(seed, Some(sabotage))).is_err();
        assert!((0..12).any(is_noticed), "{sabotage:?} went unnoticed");
    }
}

#[test]
#[ignore = "scripts/soak runs it"]
fn soak() {
    let (mut seed, wanted) = (
        setting("LOGKEEL_SEED").unwrap_or(1000),
        setting("LOGKEEL_CRASH_STATES").unwrap_or(1_000_000),
    );
    let (first, mut tally) = (seed, fail_each_call(seed, 1, true));
    while tally.crash_states < wanted {
        tally.merge(naming(&format!("seed {seed}"), || interleave(seed, None)));
        seed += 1;
    }
    tally.print();
    println!("with the seeds {first} to {}", seed - 1);
    for run in [suspend_a_writer, copy_while_writing] {
        run_each(first..first + 1000, run);
    }
}
