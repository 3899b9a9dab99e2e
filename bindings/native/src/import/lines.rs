//! Reading a source's lines.

use logkeel_core::jsonl::Cleaner;
use logkeel_core::{Batch, Json, Result, Skipped, Timestamp, jsonl};
use logkeel_reader::Outline;

use super::chunks::Chunks;
use super::{Format, Source};

/// One line, with whatever envelope its format has taken off.
pub(super) struct Line {
    pub(super) event: Json,
    pub(super) seq: Option<u64>,
    pub(super) ts: Option<Timestamp>,
    starts_turn: bool,
    /// What it was read from, if that had an envelope.
    entry: Option<jsonl::Entry>,
}

impl Line {
    pub(super) fn bare(event: Json) -> Self {
        Self { event, seq: None, ts: None, starts_turn: false, entry: None }
    }

    /// Gives the line to `outline`, and takes the time and the turn that this finds in it.
    pub(super) fn observe(&mut self, outline: &mut Outline) {
        let marks = outline.push(self.event.raw());
        // A logkeel log has its own marks, which its cursors depend on.
        let is_sealed = self
            .entry
            .as_ref()
            .and_then(|entry| entry.cursor)
            .is_some_and(logkeel_core::Cursor::is_checked);
        (self.ts, self.starts_turn) = (self.ts.or(marks.time), marks.starts_turn && !is_sealed);
    }

    /// About how much memory it takes.
    pub(super) fn size(&self) -> usize {
        let text = self.event.raw().len();
        size_of::<Self>() + if self.entry.is_some() { 2 * text } else { text }
    }

    /// A line that states no time takes `ts`, which is that of the line before. This updates it.
    pub(super) fn into_batch(self, ts: &mut Timestamp) -> Batch {
        *ts = self.ts.unwrap_or(*ts);
        let batch = self.entry.iter().fold(Batch::new([self.event]).ts(*ts), Batch::marked_like);
        if self.starts_turn { batch.turn() } else { batch }
    }
}

/// An outline for a source's lines. Those of a plain file or a logkeel log may turn out to be any program's.
pub(super) fn outline(format: Format) -> Outline {
    Outline::new(
        Some(format).filter(|format| !matches!(format, Format::JsonLines | Format::Logkeel)),
    )
}

/// What a reading left out.
#[derive(Default)]
pub(super) struct LeftOut {
    pub(super) torn: u64,
    pub(super) skipped: Skipped,
}

impl LeftOut {
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let torn = (self.torn > 0).then(|| format!("left out a torn tail of {} bytes", self.torn));
        self.skipped.notes().chain(torn)
    }
}

/// Gives `visit` the lines of each chunk and how far into the file it reached, for as long as it
/// asks for more.
pub(super) fn read(
    mut chunks: Chunks<'_>,
    source: &Source,
    mut visit: impl FnMut(Vec<Line>, u64) -> Result<bool>,
) -> Result<LeftOut> {
    let has_envelope = matches!(source.format, Format::AiApp | Format::Logkeel);
    let mut cleaner = if source.skips_bad_lines { Cleaner::skipping() } else { Cleaner::new() };
    let (mut bare, mut enveloped) = (jsonl::Events::new(), jsonl::Decoder::new(None));
    loop {
        let (mut text, mut events, mut decoded, mut torn) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let is_over = chunks.next_lines(&mut cleaner, &mut text)?;
        if has_envelope {
            decoded = enveloped.push(&text)?.lines;
        } else {
            bare.push(&text, &mut events)?;
        }
        if is_over && has_envelope {
            let last = enveloped.clone().finish()?;
            torn = last.torn;
            decoded.extend(last.lines);
        } else if is_over {
            torn = std::mem::take(&mut bare).finish_file(&mut events)?;
        }
        let mut lines: Vec<_> = events.into_iter().map(Line::bare).collect();
        for line in decoded {
            match line {
                Ok(entry) => lines.push(without_envelope(entry)?),
                Err(damage) => cleaner.tolerate(damage)?,
            }
        }
        if !visit(lines, chunks.position()?)? || is_over {
            return Ok(LeftOut { torn, skipped: cleaner.skipped() });
        }
    }
}

fn without_envelope(entry: jsonl::Entry) -> Result<Line> {
    let seq = entry.cursor.map(logkeel_core::Cursor::seq);
    Ok(Line {
        event: Json::from_raw(&entry.raw)?,
        seq,
        ts: entry.ts,
        starts_turn: false,
        entry: Some(entry),
    })
}
