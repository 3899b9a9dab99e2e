//! The first reading of a log.

use std::path::{Path, PathBuf};

use logkeel_core::Result;

use super::chunks::Chunks;
use super::lines::{self, LeftOut, Line};
use super::summary::{Fingerprint, Summary, modified};
use super::{Format, Source, neighbours};

/// Lines are kept in memory up to this size. Beyond it, they are read again and staged.
pub(super) const MOST_HELD_BYTES: usize = 8 << 20;

/// The file that names a source. Telos can leave metrics with no log, and may add the log later.
pub(super) fn main_path(source: &Source) -> PathBuf {
    let log = neighbours::log_beside(&source.path).filter(|_| source.format == Format::Telos);
    log.unwrap_or_else(|| source.path.clone())
}

/// The file that holds a log's lines, if there is one.
pub(super) fn log_path(source: &Source) -> Option<&Path> {
    (main_path(source) == source.path).then_some(&source.path)
}

pub(super) fn summarise(source: &Source, mut progress: impl FnMut(u64)) -> Result<Summary> {
    let mut summary = Summary { lines: Some(Vec::new()), ..Summary::default() };
    let (mut outline, mut fingerprint) = (lines::outline(source.format), Fingerprint::default());
    let (mut times, mut misnumbered, mut held_bytes) = (None, None, 0);
    let mut visit = |mut lines: Vec<Line>, position| {
        for line in &mut lines {
            summary.origin.lines += 1;
            fingerprint.add(line.event.raw());
            line.observe(&mut outline);
            held_bytes += line.size();
            if let Some(time) = line.ts {
                times = Some(
                    times.map_or((time, time), |(first, last)| (time.min(first), time.max(last))),
                );
            }
            let number = summary.origin.lines;
            misnumbered =
                misnumbered.or(line.seq.filter(|&seq| seq != number).map(|seq| (number, seq)));
        }
        match &mut summary.lines {
            Some(held) if held_bytes <= MOST_HELD_BYTES => held.append(&mut lines),
            held => *held = None,
        }
        progress(position);
        Ok(true)
    };
    let read = log_path(source).map(|path| lines::read(Chunks::open(path)?, source, &mut visit));
    let left_out: LeftOut = read.transpose()?.unwrap_or_default();

    summary.warnings.extend(left_out.warnings());
    if let Some((number, seq)) = misnumbered {
        summary
            .warnings
            .push(format!("record {number} had seq {seq}, so the records were renumbered"));
    }
    if summary.origin.lines == 0 && source.format == Format::JsonLines {
        summary.warnings.push("it has no lines".into());
    }
    let mut facts = outline.finish();
    // The time in an envelope counts before any in its event.
    facts.times = times;
    summary.origin.sha256 = fingerprint.hex();
    summary.take_facts(&facts, modified(&source.path)?)?;
    neighbours::add(&main_path(source), source.format, facts.id, &mut summary)?;
    Ok(summary)
}
