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
    /// How many bytes of the current input line have been read, and whether they were all white space.
    column: u64,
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
    column: u64,
    /// The column where the value's inner lines start, if they are indented. Indentation then shows where the
    /// value ends.
    inner_column: Option<u64>,
    depth: u64,
    /// A bit for each open bracket, from the innermost: whether it is an array's.
    arrays: u128,
    is_in_string: bool,
    is_escaped: bool,
}

impl Value {
    fn is_bracketed(&self) -> bool {
        matches!(self.text.first(), Some(b'{' | b'['))
    }

    fn has_room_for_a_value(&self) -> bool {
        let is_in_array = self.arrays & 1 == 1;
        matches!(
            (is_in_array, self.text.trim_ascii_end().last()),
            (true, Some(b'[' | b',')) | (false, Some(b':'))
        )
    }

    fn add(&mut self, byte: u8) {
        let is_space = !self.is_in_string && byte.is_ascii_whitespace();
        if self.text.len() <= LINE_BYTES && !(is_space && self.text.last() == Some(&b' ')) {
            self.text.push(if is_space { b' ' } else { byte });
        }
        match byte {
            // A JSON string can't hold a newline, so end any string here. A lost quote then spoils only its
            // own line.
            b'\n' => (self.is_in_string, self.is_escaped) = (false, false),
            _ if core::mem::take(&mut self.is_escaped) => {}
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => {
                (self.depth, self.arrays) =
                    (self.depth + 1, self.arrays << 1 | u128::from(byte == b'['));
            }
            b'}' | b']' => {
                (self.depth, self.arrays) = (self.depth.saturating_sub(1), self.arrays >> 1);
            }
            _ => {}
        }
    }
}

impl Values {
    pub(super) fn new(is_array: bool) -> Self {
        let place = if is_array { Place::BeforeArray } else { Place::Bare };
        Self {
            place,
            value: Value::default(),
            line: 1,
            written_line: 1,
            column: 0,
            is_at_line_start: true,
        }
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
            let stands_in = self.is_at_line_start
                && self.column > self.value.column
                && self.line > self.value.line;
            if self.value.depth == 0 && self.value.is_bracketed() {
                // Indentation may show that the value goes on. Then this closing bracket is a stray, and the
                // parts after it must not become values of their own.
                if stands_in && self.value.inner_column.is_some_and(|inner| inner <= self.column) {
                    self.value.depth = 1;
                } else {
                    self.end_value(faults, out)?;
                }
            }
            if stands_in && !byte.is_ascii_whitespace() && self.value.is_bracketed() {
                self.value.inner_column.get_or_insert(self.column);
            }
            self.is_at_line_start =
                byte == b'\n' || (self.is_at_line_start && byte.is_ascii_whitespace());
            (self.line, self.column) =
                if byte == b'\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
        }
        if self.value.text.len() > LINE_BYTES && faults.0.is_none() {
            return Err(json::too_large().on_line(self.value.line));
        }
        match &self.value.text[..] {
            _ if !is_over => Ok(()),
            _ if self.place == Place::InArray && !self.value.is_bracketed() => {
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
            // A line's first character may show that this value is broken, and that the next one has begun.
            let (column, is_indented) = (self.value.column, self.value.inner_column.is_some());
            self.is_at_line_start
                && match byte {
                    b'{' => {
                        self.column <= column && (is_indented || !self.value.has_room_for_a_value())
                    }
                    b']' => {
                        self.place == Place::InArray
                            && self.column < column
                            && self.value.arrays & 1 == 0
                    }
                    _ => false,
                }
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
                (self.value.line, self.value.column) = (self.line, self.column);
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
