//! Lines as events to store.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::log::{Line, Lines};
use crate::{Json, Result, json};

/// Turns each line of a stream into a [`Json`] event, unchanged. Whole objects that share a line are an
/// event each.
#[derive(Clone, Debug)]
pub struct Events {
    lines: Lines,
    number: u64,
}

impl Events {
    /// Starts at line 1.
    pub fn new() -> Self {
        Self { lines: Lines::at(0), number: 1 }
    }

    /// Adds the events that `chunk` completes to `out`, up to the first bad line. The error names
    /// that line, and ends the stream.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<Json>) -> Result<()> {
        let flow = self.lines.feed(chunk, |line| match add(line, self.number, out) {
            Ok(()) => {
                self.number += 1;
                ControlFlow::Continue(())
            }
            Err(error) => ControlFlow::Break(error),
        });
        match flow {
            ControlFlow::Break(error) => Err(error),
            // No need to wait for the end of a line that is too long already.
            _ if self.lines.unterminated().too_long => {
                Err(self.lines.unterminated().explain(json::too_large()).on_line(self.number))
            }
            ControlFlow::Continue(()) => Ok(()),
        }
    }

    /// Adds the last line, if it had no newline.
    pub fn finish(self, out: &mut Vec<Json>) -> Result<()> {
        add(self.lines.unterminated(), self.number, out)
    }

    /// [`finish`](Self::finish), for a file whose writer may have been cut short. A last line that
    /// stops in the middle of its JSON is left out, and its length returned.
    pub fn finish_file(self, out: &mut Vec<Json>) -> Result<u64> {
        let line = self.lines.unterminated();
        if !line.is_blank() && json::is_cut_short(line.bytes) {
            return Ok(line.end - line.start);
        }
        self.finish(out).map(|()| 0)
    }
}

impl Default for Events {
    fn default() -> Self {
        Self::new()
    }
}

fn add(line: Line<'_>, number: u64, out: &mut Vec<Json>) -> Result<()> {
    if line.is_blank() {
        return Ok(());
    }
    let added = match line.text().and_then(Json::from_raw) {
        Ok(event) => {
            out.push(event);
            Ok(())
        }
        Err(error) => match line.objects() {
            (objects, true) => objects.iter().try_for_each(|object| {
                out.push(object.text().and_then(Json::from_raw)?);
                Ok(())
            }),
            _ => Err(line.explain(error)),
        },
    };
    added.map_err(|error| error.on_line(number))
}
