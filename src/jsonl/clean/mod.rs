//! Turning a file as people and programs save it into plain JSON Lines.

mod encoding;
mod values;

use alloc::{format, string::String, vec::Vec};

pub(crate) use self::encoding::Encoding;
use self::values::Values;
use crate::log::{Line, Lines};
use crate::{Damage, DamageKind, Error, Result, json};

/// The most bytes of a first line that are buffered to learn whether it is one event or an array of all
/// events.
const MOST_HELD: usize = 8 << 20;
const MOST_LISTED: usize = 100;

/// The bad lines that an import was asked to pass over.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// How many there were.
    pub count: u64,
    /// The first 100, each with its line and cause.
    pub first: Vec<Error>,
}

impl Skipped {
    /// What to tell a user, a line at a time.
    #[doc(hidden)]
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let more = self.count - self.first.len() as u64;
        let listed = self.first.iter().map(|error| format!("skipped {error}"));
        listed.chain((more > 0).then(|| format!("skipped {more} more")))
    }
}

/// Turns chunks of a file into chunks of UTF-8 JSON Lines, with each value on the line that it
/// started on if it can be.
///
/// The file may be UTF-16. It may be one JSON array of objects, or objects that are pretty-printed one
/// after another. A file of one line that is an array of objects counts as such an array.
#[derive(Clone, Debug)]
pub struct Cleaner {
    encoding: Encoding,
    layout: Layout,
    faults: Faults,
    has_kept: bool,
}

#[derive(Clone, Debug)]
enum Layout {
    /// The layout is not known yet. Detection is tried again each time the buffered bytes have doubled.
    Unknown {
        held: Vec<u8>,
        next_try: usize,
    },
    /// JSON Lines, passed on unchecked for their reader to validate.
    Lines,
    /// JSON Lines that are validated here. It holds the next line's number, and whether the last line was
    /// bad.
    CheckedLines(Lines, u64, bool),
    Values(Values),
}

/// Decides what bad input does: with `None` it is an error, and otherwise it is recorded as skipped.
#[derive(Clone, Debug)]
struct Faults(Option<Skipped>);

impl Faults {
    fn add(&mut self, error: Error) -> Result<()> {
        let Some(skipped) = &mut self.0 else { return Err(error) };
        skipped.count += 1;
        skipped.first.extend((skipped.first.len() < MOST_LISTED).then_some(error));
        Ok(())
    }
}

impl Cleaner {
    /// A cleaner that stops at bad input, or leaves it for the reader of its lines to find.
    pub fn new() -> Self {
        let layout = Layout::Unknown { held: Vec::new(), next_try: 0 };
        Self { encoding: Encoding::new(), layout, faults: Faults(None), has_kept: false }
    }

    /// A cleaner that leaves out whatever is not JSON, and lists that in [`skipped`](Self::skipped).
    pub fn skipping() -> Self {
        Self { faults: Faults(Some(Skipped::default())), ..Self::new() }
    }

    /// Adds the lines that `chunk` completes to `out`. An error names its line, and ends the file.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let before = out.len();
        self.take(chunk, false, out)?;
        self.has_kept |= !out[before..].trim_ascii().is_empty();
        Ok(())
    }

    /// Ends the file. If the file stops in the middle of a value, so does `out`. If everything in it was
    /// skipped, it is probably not JSON Lines, and this fails with the first skipped line's error.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let before = out.len();
        self.take(&[], true, out)?;
        self.has_kept |= !out[before..].trim_ascii().is_empty();
        self.skipped().first.into_iter().next().filter(|_| !self.has_kept).map_or(Ok(()), Err)
    }

    /// Counts damage in the lines of a logkeel log as skipped, or else makes it an error.
    pub fn tolerate(&mut self, damage: Damage) -> Result<()> {
        match damage.kind {
            DamageKind::NewerFormat => Err(damage.into()),
            // Both records are intact, and each gets a line of its own.
            DamageKind::SharedLine => Ok(()),
            // This gap in the numbers comes from a line that was already counted as skipped.
            DamageKind::Sequence { expected, found }
                if found > expected && self.skipped().count > 0 =>
            {
                Ok(())
            }
            _ => self.faults.add(damage.into()),
        }
    }

    /// Whether the file has had anything but white space so far.
    #[doc(hidden)]
    pub fn has_content(&self) -> bool {
        self.has_kept || matches!(self.layout, Layout::Values(_))
    }

    /// What it has left out so far.
    pub fn skipped(&self) -> Skipped {
        self.faults.0.clone().unwrap_or_default()
    }

    fn take(&mut self, chunk: &[u8], is_over: bool, out: &mut Vec<u8>) -> Result<()> {
        let mut text = self.encoding.decode(chunk, is_over);
        if let Layout::Unknown { held, next_try } = &mut self.layout {
            held.extend_from_slice(&text);
            if held.len() < *next_try && !is_over {
                return Ok(());
            }
            *next_try = MOST_HELD.min(2 * held.len());
            let Some(form) = Form::of(held, is_over) else { return Ok(()) };
            text = core::mem::take(held).into();
            self.layout = match form {
                Form::Lines if self.faults.0.is_some() => {
                    Layout::CheckedLines(Lines::at(0), 1, false)
                }
                Form::Lines => Layout::Lines,
                Form::Objects | Form::Array => Layout::Values(Values::new(form == Form::Array)),
            };
        }
        match &mut self.layout {
            Layout::Unknown { .. } | Layout::Lines => out.extend_from_slice(&text),
            Layout::CheckedLines(lines, number, was_bad) => {
                let mut result = Ok(());
                let mut check = |line: Line<'_>| {
                    let is_indented = line.end - line.start > line.bytes.len() as u64 + 2;
                    let judged = match line.text().and_then(json::compact) {
                        Ok(_) if is_indented && *was_bad => {
                            Err(Error::invalid_event("it is a part of the bad value before it"))
                        }
                        judged => judged,
                    };
                    *was_bad = judged.is_err() && !line.is_blank();
                    match judged {
                        Err(error) if !line.is_blank() => {
                            let (objects, is_all) = line.objects();
                            // An object on an indented line is part of a larger value, so it is not kept.
                            let is_sound = |object: &&Line<'_>| {
                                !is_indented && object.text().and_then(json::compact).is_ok()
                            };
                            let kept: Vec<_> = objects
                                .iter()
                                .filter(is_sound)
                                .map(|object| object.bytes)
                                .collect();
                            out.extend(kept.concat());
                            if !is_all || kept.len() < objects.len() {
                                result = self.faults.add(line.explain(error).on_line(*number));
                            }
                        }
                        _ => out.extend_from_slice(line.bytes),
                    }
                    out.push(b'\n');
                    *number += 1;
                };
                lines.feed_all(&text, &mut check);
                match Some(lines.unterminated()).filter(|last| is_over && !last.is_blank()) {
                    Some(last) if json::is_cut_short(last.bytes) => {
                        out.extend_from_slice(last.bytes);
                    }
                    last => last.into_iter().for_each(check),
                }
                result?;
            }
            Layout::Values(values) => values.take(&text, is_over, &mut self.faults, out)?,
        }
        Ok(())
    }
}

impl Default for Cleaner {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Lines,
    Objects,
    Array,
}

impl Form {
    /// `None` if it takes more than the `start` of the file to tell.
    fn of(start: &[u8], is_over: bool) -> Option<Self> {
        let start = start.trim_ascii_start();
        let (line, rest) = start.split_at(memchr::memchr(b'\n', start).unwrap_or(start.len()));
        let (is_whole, is_last) = (is_over || !rest.is_empty(), rest.trim_ascii().is_empty());
        let unless_more_comes = |form| (is_over || start.len() >= MOST_HELD).then_some(form);
        match line.trim_ascii() {
            [] | [b'['] | [b'{', ..] if !is_whole => unless_more_comes(Self::Lines),
            [b'{', .., b'{' | b'[' | b','] | [b'{'] if json::is_cut_short(line.trim_ascii()) => {
                Some(Self::Objects)
            }
            [b'['] => Some(Self::Array),
            [b'[', inside @ ..] if matches!(inside.trim_ascii_start(), [b'{', ..] | [b']']) => {
                let is_json =
                    || core::str::from_utf8(line).is_ok_and(|line| json::validate(line).is_ok());
                if is_last {
                    unless_more_comes(Self::Array)
                } else {
                    Some(if is_json() { Self::Lines } else { Self::Array })
                }
            }
            _ => Some(Self::Lines),
        }
    }
}
