//! The decoder alone, with no store: bytes in, records out. It verifies a log on standard input, which
//! may come in pieces of any size, and prints its events.
//!
//! Run it with `cargo run -p logkeel-examples --example decode < .logkeel/sessions/chat-1/events.jsonl`.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use logkeel_core::log::{Decoded, Decoder};

/// Tells whether all of it was sound.
fn print(decoded: &Decoded) -> io::Result<bool> {
    let mut output = io::stdout().lock();
    for record in &decoded.records {
        writeln!(output, "{} {}", record.seq, record.raw())?;
    }
    for damage in &decoded.damage {
        eprintln!("{damage}");
    }
    if decoded.torn > 0 {
        eprintln!("{} bytes of a write that never finished", decoded.torn);
    }
    Ok(decoded.damage.is_empty())
}

fn main() -> io::Result<ExitCode> {
    let (mut decoder, mut buffer, mut is_sound) = (Decoder::new(), [0; 8192], true);
    while let count @ 1.. = io::stdin().read(&mut buffer)? {
        is_sound &= print(&decoder.push(&buffer[..count]))?;
    }
    is_sound &= print(&decoder.finish())?;
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
