//! Appends a second on each backend, with the servers on loopback.
//!
//! `cargo bench -p logkeel --features sqlite,redis,postgres --bench backends`

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use logkeel::{Durability, Session};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 7;
const SPELL: Duration = Duration::from_millis(500);

/// A heading, the durability, and how many writers, sessions, and records in a batch.
const LOADS: [(&str, Durability, usize, usize, usize); 5] = [
    ("strict", Durability::Strict, 1, 1, 1),
    ("relaxed", Durability::Relaxed, 1, 1, 1),
    ("strict, 8 sessions", Durability::Strict, 8, 8, 1),
    ("strict, 4 writers of one session", Durability::Strict, 4, 1, 1),
    ("strict, batches of 100", Durability::Strict, 1, 1, 100),
];

/// Starts a server, which ends when its script's input is closed, and gives its URL.
fn serve(args: &[&str], scripts: &mut Vec<Child>) -> Result<String> {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/server"));
    let mut script = script.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut urls = String::new();
    BufReader::new(script.stdout.take().ok_or("no pipe")?).read_line(&mut urls)?;
    scripts.push(script);
    Ok(urls.split_once(' ').ok_or("the server didn't start")?.0.into())
}

/// Records a second, with each append awaited.
fn rate(writers: &[Session], batch: usize) -> Result<f64> {
    let events = vec![json!({ "type": "assistant_text", "delta": " token" }); batch];
    for chat in writers {
        chat.append_all(&events).wait()?;
    }
    let start = Instant::now();
    let write = |chat: &Session| -> logkeel::Result<u32> {
        let mut appends = 0;
        while start.elapsed() < SPELL {
            chat.append_all(&events).wait()?;
            appends += 1;
        }
        Ok(appends)
    };
    let appends = std::thread::scope(|scope| {
        let threads: Vec<_> = writers.iter().map(|chat| scope.spawn(|| write(chat))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("no writer panics"))
            .sum::<logkeel::Result<u32>>()
    })?;
    Ok(f64::from(appends * u32::try_from(batch)?) / start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let (folder, mut scripts) = (tempfile::tempdir()?, Vec::new());
    let path = folder.path().display();
    let redis = serve(&["redis"], &mut scripts)?;
    let everysec = serve(&["redis", "--appendfsync", "everysec"], &mut scripts)?;
    let postgres = serve(&["postgres"], &mut scripts)?;
    // For each backend, its place for strict writes, and for relaxed ones.
    let places = [
        [format!("{path}/files"), format!("{path}/files")],
        [format!("sqlite://{path}/a.db"), format!("sqlite://{path}/a.db")],
        [redis, everysec],
        [postgres.clone(), postgres],
    ];

    println!("| median of {ROUNDS} | files | SQLite | Redis | PostgreSQL |\n|---|---|---|---|---|");
    for (load, (heading, durability, writers, sessions, batch)) in LOADS.into_iter().enumerate() {
        let mut rates = places.each_ref().map(|_| Vec::new());
        for round in 0..ROUNDS {
            for (urls, rates) in places.iter().zip(&mut rates) {
                let url = &urls[usize::from(durability == Durability::Relaxed)];
                let store = logkeel::open(url).durability(durability).wait()?;
                let handle =
                    |writer| store.session(format!("s{load}-{round}-{}", writer % sessions));
                rates.push(rate(
                    &(0..writers).map(handle).collect::<logkeel::Result<Vec<_>>>()?,
                    batch,
                )?);
            }
        }
        let medians = rates.map(|mut rates| {
            format!("{:.0}", rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1)
        });
        println!("| {heading} | {} |", medians.join(" | "));
    }
    Ok(scripts.iter_mut().try_for_each(|script| script.wait().map(drop))?)
}
