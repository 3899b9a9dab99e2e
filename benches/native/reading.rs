//! Reads of one long session, with warm caches. Each round opens the store anew.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use logkeel::{Durability, Record, Session};
use serde::Deserialize;
use serde_json::json;

use crate::Result;
use crate::measure::{ask_new_process, compare, is_wanted, state, timed};
use crate::sqlite::Sqlite;
use crate::workload::{Event, Workload};

const ROWS: [&str; 4] =
    ["verified scan of raw records", "typed read", "reopen and read the last 10", "size"];
const ALL: &str = "SELECT seq, event FROM events WHERE session = 'chat' ORDER BY seq";
const LAST: &str =
    "SELECT seq, event FROM events WHERE session = 'chat' ORDER BY seq DESC LIMIT 10";

/// A line of a plain log, which has no checksum.
#[derive(Deserialize)]
struct Line<E> {
    seq: u64,
    ts: f64,
    event: E,
}

fn open(root: &Path) -> Result<Session> {
    Ok(logkeel::open(root).durability(Durability::Relaxed).wait()?.session("chat")?)
}

fn each_record(root: &Path, mut visit: impl FnMut(Record<'_>) -> Result) -> Result {
    let mut pages = open(root)?.read().stream();
    while let Some(page) = pages.try_next().wait()? {
        page.records.iter().try_for_each(&mut visit)?;
    }
    Ok(())
}

/// Has the compiler believe that a value is used.
#[expect(clippy::unnecessary_wraps, reason = "it ends visitors that can fail")]
fn keep<T>(value: T) -> Result {
    drop(black_box(value));
    Ok(())
}

fn scan(contender: &str, path: &Path) -> Result {
    if contender == "logkeel" {
        each_record(path, |record| keep((record.seq, record.raw())))
    } else {
        Sqlite::open(path)?.each(ALL, |text| keep(text))
    }
}

pub(crate) fn run<E: Event>(workload: &Workload<E>, folder: &Path) -> Result {
    if !ROWS.into_iter().any(is_wanted) {
        return Ok(());
    }
    let (name, count) = (workload.name, workload.scaled(1_000_000));
    let [root, database, plain] = ["store", "a.db", "plain.jsonl"].map(|name| folder.join(name));
    let (log, events) = (root.join("sessions/chat/events.jsonl"), workload.events(count));
    let (chat, mut sqlite) =
        (open(&root)?, Sqlite::create(&database, Durability::Relaxed, workload)?);
    let (mut lines, mut texts) = (BufWriter::new(File::create(&plain)?), Vec::new());
    for (seq, event) in (1..).zip(&events) {
        chat.append(event).wait()?;
        let text = serde_json::to_string(event)?;
        writeln!(lines, r#"{{"seq":{seq},"ts":1766630000.123,"event":{text}}}"#)?;
        texts.push(text);
    }
    sqlite.append(&events)?;
    drop((sqlite, lines.into_inner()?));

    let read_bytes = |path: &Path| -> Result {
        let (mut file, mut buffer) = (File::open(path)?, vec![0; 256 << 10]);
        while file.read(black_box(&mut buffer))? > 0 {}
        Ok(())
    };
    let read_lines = || -> Result {
        for line in BufReader::new(File::open(&plain)?).lines() {
            let Line::<E> { seq, ts, event } = serde_json::from_str(&line?)?;
            keep((seq, ts, event))?;
        }
        Ok(())
    };
    let parse = |text: &str| -> Result { keep(serde_json::from_str::<E>(text)?) };
    compare(
        name,
        ROWS[0],
        count,
        &mut [
            ("logkeel", &mut || timed(|| scan("logkeel", &root))),
            ("SQLite", &mut || timed(|| scan("SQLite", &database))),
            ("floor", &mut || timed(|| read_bytes(&log))),
        ],
    )?;
    compare(
        name,
        ROWS[1],
        count,
        &mut [
            ("logkeel", &mut || {
                timed(|| {
                    each_record(&root, |record| keep((record.seq, record.ts, record.event::<E>()?)))
                })
            }),
            ("SQLite", &mut || timed(|| Sqlite::open(&database)?.each(ALL, parse))),
            ("JSON Lines", &mut || timed(read_lines)),
            ("floor", &mut || timed(|| texts.iter().try_for_each(|text| parse(text)))),
        ],
    )?;
    // One is too short to time, and would pay for the caches that a full scan has just emptied.
    let mean = |work: &dyn Fn() -> Result| Ok(timed(|| (0..100).try_for_each(|_| work()))? / 100);
    compare(
        name,
        ROWS[2],
        count,
        &mut [
            ("logkeel", &mut || {
                mean(&|| keep(open(&root)?.tail().limit(10).wait()?.records.events::<E>()?))
            }),
            ("SQLite", &mut || mean(&|| Sqlite::open(&database)?.each(LAST, parse))),
            ("JSON Lines", &mut || timed(read_lines)),
        ],
    )?;

    if is_wanted(ROWS[3]) {
        let each = |path: &Path| path.metadata().map(|file| file.len() / count as u64);
        let bare = texts.iter().map(String::len).sum::<usize>() / count;
        let bytes = json!({ "logkeel": each(&log)?, "SQLite": each(&database)?, "JSON Lines": each(&plain)?, "floor": bare });
        state(name, "bytes stored for each event", &bytes);
        let peak =
            |contender, path| ask_new_process(&["--memory", contender], path).map(|kib| kib / 1024);
        state(
            name,
            "peak memory of a scan, MiB",
            &json!({ "logkeel": peak("logkeel", &root)?, "SQLite": peak("SQLite", &database)? }),
        );
    }
    Ok(())
}

/// In KiB, by Linux's count.
pub(crate) fn print_peak_memory(contender: &str, path: &Path) -> Result {
    scan(contender, path)?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    println!("{}", peak.ok_or("no VmHWM")?);
    Ok(())
}
