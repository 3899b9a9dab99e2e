//! Splitting text into values that may span lines. It only counts brackets: what is valid is decided
//! afterwards, as for a line.

use alloc::vec::Vec;

use super::Faults;
use crate::limits::LINE_BYTES;
use crate::log::Line;
use crate::{Error, Result, json};

#[derive(Clone, Debug)]
pub(super) struct Values {
    place: Place,
    value: Value,
    /// The line being read, and the one being written.
    line: u64,
    written_line: u64,
    is_at_line_start: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// Among values with nothing around them.
    Bare,
    BeforeArray,
    InArray,
    AfterArray,
}

#[derive(Clone, Debug, Default)]
struct Value {
    /// With one space for each run of white space between tokens.
    text: Vec<u8>,
    line: u64,
    depth: u64,
    is_in_string: bool,
    is_escaped: bool,
}

impl Value {
    fn is_bracketed(&self) -> bool {
        matches!(self.text.first(), Some(b'{' | b'['))
    }

    fn add(&mut self, byte: u8) {
        let is_space = !self.is_in_string && byte.is_ascii_whitespace();
        if self.text.len() <= LINE_BYTES && !(is_space && self.text.last() == Some(&b' ')) {
            self.text.push(if is_space { b' ' } else { byte });
        }
        match byte {
            // No string holds one, so a lost quote spoils only its own line.
            b'\n' => (self.is_in_string, self.is_escaped) = (false, false),
            _ if core::mem::take(&mut self.is_escaped) => {}
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

impl Values {
    pub(super) fn new(is_array: bool) -> Self {
        let place = if is_array { Place::BeforeArray } else { Place::Bare };
        Self { place, value: Value::default(), line: 1, written_line: 1, is_at_line_start: true }
    }

    pub(super) fn take(
        &mut self,
        text: &[u8],
        is_over: bool,
        faults: &mut Faults,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        for &byte in text {
            if self.ends_before(byte) {
                self.end_value(faults, out)?;
            }
            self.add(byte, faults)?;
            if self.value.depth == 0 && self.value.is_bracketed() {
                self.end_value(faults, out)?;
            }
            self.is_at_line_start = byte == b'\n';
            self.line += u64::from(self.is_at_line_start);
        }
        if self.value.text.len() > LINE_BYTES && faults.0.is_none() {
            return Err(json::too_large().on_line(self.value.line));
        }
        match &self.value.text[..] {
            _ if !is_over => Ok(()),
            [] if self.place == Place::InArray => {
                faults.add(Error::invalid_event("the array never ends").on_line(self.line))
            }
            [] => Ok(()),
            torn if json::is_cut_short(torn) && !torn.contains(&b'\n') => {
                out.extend_from_slice(torn);
                Ok(())
            }
            _ => self.end_value(faults, out),
        }
    }

    fn ends_before(&self, byte: u8) -> bool {
        let Value { text, depth, is_in_string, .. } = &self.value;
        if self.value.is_bracketed() {
            // An object that opens a line where no value can stand is the next, after a broken one.
            byte == b'{'
                && self.is_at_line_start
                && !matches!(text.trim_ascii_end().last(), Some(b'[' | b',' | b':'))
        } else {
            let ends_element = self.place == Place::InArray && *depth == 0 && !is_in_string;
            !text.is_empty() && (byte == b'\n' || (ends_element && matches!(byte, b',' | b']')))
        }
    }

    fn add(&mut self, byte: u8, faults: &mut Faults) -> Result<()> {
        match (self.place, byte) {
            _ if !self.value.text.is_empty() => self.value.add(byte),
            _ if byte.is_ascii_whitespace() => {}
            (Place::InArray, b',') => {}
            (Place::InArray, b']') => self.place = Place::AfterArray,
            (Place::BeforeArray, _) => self.place = Place::InArray,
            (Place::AfterArray, _) => {
                faults.add(Error::invalid_event("more follows the array").on_line(self.line))?;
                self.place = if byte == b'[' { Place::BeforeArray } else { Place::Bare };
                return self.add(byte, faults);
            }
            (Place::Bare | Place::InArray, _) => {
                self.value.line = self.line;
                self.value.add(byte);
            }
        }
        Ok(())
    }

    fn end_value(&mut self, faults: &mut Faults, out: &mut Vec<u8>) -> Result<()> {
        let Value { text, line, .. } = core::mem::take(&mut self.value);
        match Line::new(1, 1, &text).text().and_then(json::compact) {
            Ok(compact) => {
                out.extend((self.written_line..line).map(|_| b'\n'));
                out.extend_from_slice(compact.text.as_bytes());
                out.push(b'\n');
                self.written_line = self.written_line.max(line) + 1;
                Ok(())
            }
            Err(error) => faults.add(error.on_line(line)),
        }
    }
}
