//! Reading a draft's log.

use alloc::{format, string::String, vec::Vec};
use core::ops::ControlFlow;

use crate::backend::{Key, Span, Version};
use crate::log::{Encoder, Lines, Position, crc};
use crate::store::txn::Store;
use crate::{Cursor, Json, Result, Timestamp, json};

/// The first record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) id: u64,
    /// The session's last record when the draft began.
    pub(crate) after: Cursor,
}

impl Header {
    pub(crate) fn encode(self, encoder: &mut Encoder, now: Timestamp) -> Result<()> {
        let text = format!("{{\"draft\":\"{:016x}\",\"after\":\"{}\"}}", self.id, self.after);
        encoder.push(&[Json::from_checked(text)], now).map(drop)
    }

    fn decode(text: &str) -> Option<Self> {
        let id = u64::from_str_radix(&json::get_string(text, "draft")?, 16).ok()?;
        Some(Self { id, after: json::get_string(text, "after")?.parse().ok()? })
    }
}

/// One version of a draft's log, and how much of it is sound.
///
/// Chunks are relaxed, so a power cut may leave a hole among them. The chunks after a hole would not
/// follow from those before it, so they count as torn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredDraft {
    pub(crate) header: Header,
    pub(crate) version: Version,
    pub(crate) last: Cursor,
    pub(crate) sound_len: u64,
}

impl StoredDraft {
    pub(crate) fn chunks(&self) -> u64 {
        self.last.seq.saturating_sub(1)
    }
}

/// Reads the draft at `key`: with all of its chunks, or with only the new ones if it continues `known`.
pub(crate) async fn read(
    store: &Store,
    key: &Key,
    known: Option<StoredDraft>,
) -> Result<Option<(StoredDraft, Vec<Json>)>> {
    let mut resumed = known;
    loop {
        let offset = resumed.map_or(0, |known| known.sound_len);
        let [Some(slice)] = store.read([(key, Span::Range(offset..u64::MAX))]).await? else {
            return Ok(None);
        };
        if resumed.take_if(|known| !slice.version.extends(known.version)).is_none() {
            // A draft whose header is lost still needs an ID, or nothing could discard it.
            let header =
                Header { id: crc(0, key.as_str().as_bytes()).into(), after: Cursor::START };
            let blank =
                StoredDraft { header, version: slice.version, last: Cursor::START, sound_len: 0 };
            let from = StoredDraft { version: slice.version, ..resumed.unwrap_or(blank) };
            return Ok(Some(decode(&slice.bytes, from, known.map(|known| known.last))));
        }
    }
}

/// Decodes the `bytes` that follow `stored`, and leaves out the chunks up to the record `seen`.
fn decode(bytes: &[u8], mut stored: StoredDraft, seen: Option<Cursor>) -> (StoredDraft, Vec<Json>) {
    let (mut position, mut chunks) = (Position::after(stored.last, stored.sound_len), Vec::new());
    let _ = Lines::at(stored.sound_len).feed(bytes, |line| {
        let verdict = position.pass(line);
        let (Some(good), None) = (verdict.record, verdict.damage) else {
            return ControlFlow::Break(());
        };
        let mut text = String::new();
        good.write_event(&mut text);
        if stored.last != Cursor::START {
            chunks.push(Json::from_checked(text));
        } else if let Some(header) = Header::decode(&text) {
            stored.header = header;
        } else {
            return ControlFlow::Break(());
        }
        (stored.last, stored.sound_len) = (good.cursor, line.end);
        if seen == Some(good.cursor) {
            chunks.clear();
        }
        ControlFlow::Continue(())
    });
    (stored, chunks)
}
