//! Seeded property tests that hold the pure decoders and searches to a simple oracle.

mod cuts;
mod faults;
mod oracle;
mod plain;
mod samples;
mod searches;

use proptest::test_runner::{Config, RngSeed};

/// A fixed seed, unless `PROPTEST_RNG_SEED` gives another. `PROPTEST_CASES` runs more.
fn seeded(cases: u32) -> Config {
    let from_environment = Config::default();
    let is_set = |name| std::env::var_os(name).is_some();
    Config {
        cases: if is_set("PROPTEST_CASES") { from_environment.cases } else { cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") {
            from_environment.rng_seed
        } else {
            RngSeed::Fixed(1)
        },
        failure_persistence: None,
        ..from_environment
    }
}
