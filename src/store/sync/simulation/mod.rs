//! A seeded simulation of a hub and three devices, on the real code and a backend in memory.
//!
//! Each history mixes every kind of write with rounds of sync that advance one request at a time. Messages are
//! lost, repeated, delayed and cut, and stores crash, are copied, restored and emptied. The [`Ledger`](ledger)
//! knows what each user did and saw, and judges what is there after quiet rounds.
//!
//! `LOGKEEL_SEED=<n> cargo test --lib sync::simulation::one -- --ignored --nocapture` replays one history.

extern crate std;

mod contents;
mod ledger;
mod node;
mod world;
mod writes;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, format, println, thread, vec::Vec};

use spin::Mutex;

use self::world::World;
use super::rules::{RULES, TAKEN_OUT};

/// Runs the histories with these seeds on every processor, and gives how many requests they made.
fn run_histories(seeds: Range<u64>) -> u64 {
    let (next, requests, faults) =
        (AtomicU64::new(seeds.start), AtomicU64::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < seeds.end
            && faults.lock().len() < 30
        {
            match World::run(seed, false) {
                Ok(made) => _ = requests.fetch_add(made, Ordering::Relaxed),
                Err(fault) => {
                    faults.lock().push(format!("with the seed {seed}, {}", first_line(&fault)));
                }
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().map_or(1, usize::from))
            .for_each(|_| drop(scope.spawn(work)));
    });
    let faults = faults.into_inner();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    requests.into_inner()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

#[test]
fn nothing_is_lost_and_nothing_returns() {
    assert!(run_histories(0..400) > 0);
}

#[test]
fn histories_that_once_failed_pass() {
    for seed in [7400, 10_875, 17_155, 20_297, 44_142, 80_680] {
        assert_eq!(World::run(seed, false).err(), None, "with the seed {seed}");
    }
}

#[test]
fn it_notices_each_rule_that_is_taken_out() {
    for &rule in RULES {
        TAKEN_OUT.set(Some(rule));
        let found = (0..2000).find_map(|seed| Some((seed, World::run(seed, false).err()?)));
        let (seed, fault) = found.unwrap_or_else(|| panic!("no history needs the rule {rule:?}"));
        TAKEN_OUT.set(None);
        assert!(
            World::run(seed, false).is_ok(),
            "the history {seed} fails with every rule in place too"
        );
        println!("without {rule:?}, history {seed}: {}", first_line(&fault));
    }
}

#[test]
#[ignore = "it is long; scripts/soak runs it"]
fn soak() {
    let number = |name, default| env::var(name).map_or(default, |number| number.parse().unwrap());
    let (first, count) = (number("LOGKEEL_SEED", 0), number("LOGKEEL_HISTORIES", 100_000));
    println!("{count} histories, with {} requests", run_histories(first..first + count));
}

#[test]
#[ignore = "it needs LOGKEEL_SEED"]
fn one() {
    World::run(env::var("LOGKEEL_SEED").unwrap().parse().unwrap(), true)
        .unwrap_or_else(|fault| panic!("{fault}"));
}
