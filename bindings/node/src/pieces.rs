//! Long JSON text, in pieces. Parsing it at once would stall the event loop.

use std::collections::VecDeque;

use logkeel::wire;
use napi_derive::napi;

/// A text of this length takes a few milliseconds to parse.
const LONGEST_WHOLE: usize = 1536 << 10;
const PIECE_BYTES: usize = 256 << 10;

/// A value whose bulk is one array, such as the records of a tail or the items of a list.
#[napi]
#[derive(Debug)]
pub struct Pieces {
    /// The name of the member that is that array, or `None` if the value itself is.
    member: Option<String>,
    /// First the value with that array empty, and then arrays of its elements.
    texts: VecDeque<String>,
}

#[napi]
impl Pieces {
    /// The name of the member that the pieces belong in, if they are not the value itself.
    #[napi]
    pub fn member(&self) -> Option<String> {
        self.member.clone()
    }

    /// Takes the next text.
    #[napi]
    pub fn shift(&mut self) -> Option<String> {
        self.texts.pop_front()
    }
}

impl Pieces {
    /// `None` if `text` is short, or has no array to divide.
    pub(crate) fn of(text: &str) -> Option<Self> {
        if text.len() <= LONGEST_WHOLE {
            return None;
        }
        // A reply's own members have names that need no escaping.
        let largest = wire::members(text).max_by_key(|member| member.value.len());
        let (member, array) = largest
            .map_or((None, text), |largest| (Some(largest.name.trim_matches('"')), largest.value));
        if !array.starts_with('[') {
            return None;
        }
        let rest = member.map_or_else(|| "[]".into(), |name| wire::with(text, name, Some("[]")));
        let (mut texts, mut elements) = (VecDeque::from([rest]), wire::elements(array));
        while let Some(first) = elements.next() {
            let mut piece = format!("[{first}");
            while let Some(next) = (piece.len() < PIECE_BYTES).then(|| elements.next()).flatten() {
                piece.extend([",", next]);
            }
            texts.push_back(piece + "]");
        }
        Some(Self { member: member.map(String::from), texts })
    }
}
