//! Timing contenders in turn, and printing the results as JSON Lines.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;

const ROUNDS: usize = 9;

/// A name, and a function that sets a round up and gives the time of its measured part.
pub(crate) type Contender<'a> = (&'static str, &'a mut dyn FnMut() -> Result<Duration>);

pub(crate) fn is_wanted(row: &str) -> bool {
    let mut wanted = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).peekable();
    wanted.peek().is_none() || wanted.any(|part| row.contains(&part))
}

pub(crate) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    let result = std::hint::black_box(work()?);
    let elapsed = start.elapsed();
    drop(result);
    Ok(elapsed)
}

/// The first round warms up, and each starts with another contender.
pub(crate) fn compare(
    workload: &str,
    row: &str,
    count: usize,
    contenders: &mut [Contender<'_>],
) -> Result {
    if !is_wanted(row) {
        return Ok(());
    }
    let mut times: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let without = std::env::var("WITHOUT").unwrap_or_default();
    for round in 0..=ROUNDS {
        for (name, run) in contenders.iter_mut().filter(|(name, _)| !without.contains(name)) {
            let millis = run()?.as_secs_f64() * 1e3;
            times.entry(*name).or_default().extend((round > 0).then_some(millis));
        }
        contenders.rotate_left(1);
    }
    println!(
        "{}",
        json!({ "place": "native", "workload": workload, "row": row, "count": count, "times": times })
    );
    Ok(())
}

pub(crate) fn state(workload: &str, row: &str, values: &Value) {
    println!(
        "{}",
        json!({ "place": "native", "workload": workload, "row": row, "values": values })
    );
}

/// Runs this program again, and gives the number that it prints.
pub(crate) fn ask_new_process(args: &[&str], path: &std::path::Path) -> Result<u64> {
    let output =
        std::process::Command::new(std::env::current_exe()?).args(args).arg(path).output()?;
    let answer = String::from_utf8(output.stdout)?.trim().parse();
    Ok(answer.map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?)
}
