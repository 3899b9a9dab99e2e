//! How the cost of each operation on files changes from 100 records to 1,000,000.
//!
//! `cargo bench -p logkeel --bench scale`

use std::hint::black_box;
use std::time::{Duration, Instant};

use logkeel::{Cursor, Durability, Result, Session};
use serde_json::json;

const ROUNDS: usize = 301;
const SIZES: [u64; 2] = [100, 1_000_000];

type Operation = fn(&Session, Cursor) -> Result<Cursor>;

/// Appending comes last, since it grows the small log.
const OPERATIONS: [(&str, Operation); 3] = [
    ("open, tail 10", |chat, _| Ok(chat.tail().limit(10).wait()?.cursor)),
    ("open, read 10 after a cursor", |chat, cursor| {
        Ok(chat.read().after(cursor).limit(10).wait()?.cursor)
    }),
    ("open, append (relaxed)", |chat, _| Ok(chat.append("more").wait()?.cursor)),
];

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir()?;
    let open = |id: &str| logkeel::open(&root).durability(Durability::Relaxed).wait()?.session(id);
    let event =
        |n: u64| json!({ "type": "assistant_text", "delta": "x".repeat((n % 11) as usize) });
    for size in SIZES {
        open(&size.to_string())?.append_all((0..size).map(event)).wait()?;
    }

    println!("| median of {ROUNDS} | 100 records | 1,000,000 records | ratio |\n|---|---|---|---|");
    for (name, operation) in OPERATIONS {
        let mut times: [Vec<Duration>; 2] = Default::default();
        for round in 0..ROUNDS as u64 {
            for (size, times) in SIZES.iter().zip(&mut times) {
                let id = size.to_string();
                let cursor = open(&id)?
                    .read()
                    .after(round * (size - 11) / ROUNDS as u64)
                    .limit(1)
                    .wait()?
                    .cursor;
                let start = Instant::now();
                black_box(operation(&open(&id)?, cursor)?);
                times.push(start.elapsed());
            }
        }
        let [small, large] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
        println!("| {name} | {small:.0?} | {large:.0?} | {:.1} |", large.div_duration_f64(small));
    }
    Ok(())
}
