//! The first page of a large store's list, in a process that has just started.

use std::path::Path;
use std::time::Duration;

use logkeel::Durability;

use crate::Result;
use crate::measure::{ask_new_process, compare, is_wanted, timed};

const ROW: &str = "first 50 sessions, new process";
const SESSIONS: usize = 10_000;

pub(crate) fn first_page(root: &Path) -> Result<usize> {
    Ok(logkeel::open(root).wait()?.list().limit(50).wait()?.items.len())
}

/// The least that could order the sessions: a `stat` of each one's log.
pub(crate) fn stat_each(root: &Path) -> Result<usize> {
    std::env::set_current_dir(root.join("sessions"))?;
    let modified = |name: &Path| name.join("events.jsonl").metadata()?.modified();
    let times = std::fs::read_dir(".")?.map(|entry| modified(entry?.file_name().as_ref()));
    Ok(times.collect::<std::io::Result<Vec<_>>>()?.len())
}

/// Prints the nanoseconds that `work` takes.
pub(crate) fn in_new_process(root: &Path, work: fn(&Path) -> Result<usize>) -> Result {
    println!("{}", timed(|| work(root))?.as_nanos());
    Ok(())
}

pub(crate) fn run(root: &Path) -> Result {
    if !is_wanted(ROW) {
        return Ok(());
    }
    let store = logkeel::open(root).durability(Durability::Relaxed).wait()?;
    for n in 0..SESSIONS {
        store.session(format!("chat-{n}"))?.append_all(["hello"; 20]).wait()?;
    }
    // Files that changed in the last two seconds are not cached.
    std::thread::sleep(Duration::from_secs(3));
    let time = |role| Ok(Duration::from_nanos(ask_new_process(&[role], root)?));
    compare(
        "tokens",
        ROW,
        SESSIONS,
        &mut [("logkeel", &mut || time("--list")), ("floor", &mut || time("--stat"))],
    )?;
    let mut uncached = || {
        std::fs::remove_dir_all(root.join(".cache"))?;
        time("--list")
    };
    compare(
        "tokens",
        &format!("{ROW}, no cache"),
        SESSIONS,
        &mut [("logkeel", &mut uncached), ("floor", &mut || time("--stat"))],
    )
}
