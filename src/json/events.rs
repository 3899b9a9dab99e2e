//! The events of a batch, in one buffer.

use alloc::vec::Vec;

use super::{Json, ToJson};
use crate::Result;

/// Checked JSON texts, one after the other.
#[derive(Clone, Debug, Default)]
pub struct Events {
    pub(super) text: Vec<u8>,
    /// Where each one ends, and whether it can be flattened.
    pub(super) ends: Vec<(usize, bool)>,
}

impl Events {
    pub(crate) fn of(events: impl IntoIterator<Item: ToJson>) -> Result<Self> {
        let events = events.into_iter();
        let mut all = Self::with_room_for(events.size_hint().0);
        for event in events {
            event.add_to(&mut all)?;
        }
        Ok(all)
    }

    pub(crate) fn of_raw(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut all = Self::default();
        for text in texts {
            let compact = super::compact(text.as_ref())?;
            all.push(&compact.text, compact.can_flatten);
        }
        Ok(all)
    }

    /// Reserves room for `count` events. It guesses that each is a streamed token with its envelope, and caps
    /// the total.
    pub(crate) fn with_room_for(count: usize) -> Self {
        let count = count.min(1 << 10);
        Self { text: Vec::with_capacity(64 * (count + 1)), ends: Vec::with_capacity(count) }
    }

    pub(super) fn push(&mut self, text: &str, can_flatten: bool) {
        self.text.extend_from_slice(text.as_bytes());
        self.ends.push((self.text.len(), can_flatten));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each one's text, and whether it can be flattened.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], bool)> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&(end, can_flatten)| {
            (&self.text[core::mem::replace(&mut start, end)..end], can_flatten)
        })
    }
}

impl From<Vec<Json>> for Events {
    fn from(events: Vec<Json>) -> Self {
        let mut all = Self::default();
        for Json { text, can_flatten } in events {
            if all.is_empty() {
                // Reuse the first event's buffer instead of copying it: it is often the only event, and may
                // be large.
                all = Self { ends: [(text.len(), can_flatten)].into(), text: text.into() };
            } else {
                all.push(&text, can_flatten);
            }
        }
        all
    }
}
