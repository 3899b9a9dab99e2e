//! Appends. Each contender starts a round with a session that exists, and serialises as it goes.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use logkeel::Durability::{self, Relaxed, Strict};
use logkeel::log::{Cursor, Encoder};
use logkeel::{Timestamp, ToJson};

use crate::Result;
use crate::measure::{compare, timed};
use crate::sqlite::Sqlite;
use crate::workload::{Event, Workload};

/// Long enough that no append is part of a burst.
const PAUSE: Duration = Duration::from_millis(3);
/// Enough for SQLite to have checkpointed once. From then on it overwrites its WAL, which syncs faster.
const WARMING_COMMITS: usize = 1500;

#[derive(Clone, Copy)]
struct Load {
    durability: Durability,
    count: usize,
    batch_size: usize,
    pause: Option<Duration>,
    /// How many commits the store has had before.
    age: usize,
}

pub(crate) fn run<E: Event>(workload: &Workload<E>, folder: &Path) -> Result {
    let single =
        Load { durability: Relaxed, count: 1000, batch_size: 1, pause: None, age: WARMING_COMMITS };
    let rows = [
        ("single appends, relaxed", Load { count: workload.scaled(50_000), ..single }),
        ("single appends 3 ms apart, relaxed", Load { count: 300, pause: Some(PAUSE), ..single }),
        ("single appends to a new store, strict", Load { durability: Strict, age: 1, ..single }),
        ("single appends, strict", Load { durability: Strict, ..single }),
        (
            "batches of 100, relaxed",
            Load { count: workload.scaled(200_000), batch_size: 100, ..single },
        ),
    ];
    rows.into_iter().try_for_each(|(row, load)| appends(workload, folder, row, load))
}

/// The time of all the writes, without the pauses between them.
fn paced<T>(
    mut commits: impl Iterator<Item = T>,
    pause: Option<Duration>,
    mut write: impl FnMut(T) -> Result,
) -> Result<Duration> {
    let Some(pause) = pause else { return timed(|| commits.try_for_each(write)) };
    let each = |commit| {
        std::thread::sleep(pause);
        timed(|| write(commit))
    };
    commits.map(each).sum()
}

fn appends<E: Event>(
    workload: &Workload<E>,
    folder: &Path,
    row: &str,
    Load { durability, count, batch_size, pause, age }: Load,
) -> Result {
    let events = workload.events(count);
    let (first, batches) = (&events[..1], || events.chunks(batch_size));
    let (mut encoder, mut encoded) = (Encoder::after(Cursor::START)?, Vec::new());
    for batch in batches() {
        let texts: Vec<_> = batch.iter().map(ToJson::to_json).collect::<logkeel::Result<_>>()?;
        encoder.push(&texts, Timestamp::from_millis(1_766_630_000_123))?;
        encoded.push(encoder.take());
    }

    let mut logkeel = || {
        let root = tempfile::tempdir_in(folder)?;
        let chat = logkeel::open(&root).durability(durability).wait()?.session("chat")?;
        (0..age).try_for_each(|_| chat.append_all(first).wait().map(drop))?;
        paced(batches(), pause, |batch| Ok(chat.append_all(batch).wait().map(drop)?))
    };
    let mut sqlite = || {
        let root = tempfile::tempdir_in(folder)?;
        let mut sqlite = Sqlite::create(&root.path().join("a.db"), durability, workload)?;
        (0..age).try_for_each(|_| sqlite.append(first))?;
        paced(batches(), pause, |batch| sqlite.append(batch))
    };
    let mut floor = || {
        let root = tempfile::tempdir_in(folder)?;
        let mut file = File::create(root.path().join("bare"))?;
        file.sync_all()?;
        paced(encoded.iter(), pause, |bytes| {
            file.write_all(bytes)?;
            (durability == Strict).then(|| file.sync_data()).transpose()?;
            Ok(())
        })
    };
    let contenders: &mut [crate::measure::Contender<'_>] =
        &mut [("logkeel", &mut logkeel), ("SQLite", &mut sqlite), ("floor", &mut floor)];
    compare(workload.name, row, count, contenders)
}
