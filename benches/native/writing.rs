//! Appends. Each contender starts a round with a session that exists, and serialises as it goes.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use logkeel::Durability::{self, Relaxed, Strict};
use logkeel::log::{Cursor, Encoder};
use logkeel::{Timestamp, ToJson};

use crate::Result;
use crate::measure::{compare, timed};
use crate::sqlite::Sqlite;
use crate::workload::{Event, Workload};

pub(crate) fn run<E: Event>(workload: &Workload<E>, folder: &Path) -> Result {
    appends(workload, folder, "single appends, relaxed", Relaxed, workload.scaled(50_000), 1)?;
    appends(workload, folder, "single appends, strict", Strict, 1000, 1)?;
    appends(workload, folder, "batches of 100, relaxed", Relaxed, workload.scaled(200_000), 100)
}

fn appends<E: Event>(
    workload: &Workload<E>,
    folder: &Path,
    row: &str,
    durability: Durability,
    count: usize,
    batch_size: usize,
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
        chat.append_all(first).wait()?;
        timed(|| Ok(batches().try_for_each(|batch| chat.append_all(batch).wait().map(drop))?))
    };
    let mut sqlite = || {
        let root = tempfile::tempdir_in(folder)?;
        let mut sqlite = Sqlite::create(&root.path().join("a.db"), durability, workload)?;
        sqlite.append(first)?;
        timed(|| batches().try_for_each(|batch| sqlite.append(batch)))
    };
    let mut floor = || {
        let root = tempfile::tempdir_in(folder)?;
        let mut file = File::create(root.path().join("bare"))?;
        file.sync_all()?;
        timed(|| {
            for bytes in &encoded {
                file.write_all(bytes)?;
                (durability == Strict).then(|| file.sync_data()).transpose()?;
            }
            Ok(())
        })
    };
    let contenders: &mut [crate::measure::Contender<'_>] =
        &mut [("logkeel", &mut logkeel), ("SQLite", &mut sqlite), ("floor", &mut floor)];
    compare(workload.name, row, count, contenders)
}
