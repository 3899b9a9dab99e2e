//! Reading a draft's log.

use alloc::{format, string::String, vec::Vec};
use core::ops::ControlFlow;

use crate::backend::{Key, Span, Version};
use crate::log::{Encoder, Lines, Position, crc};
use crate::store::Store;
use crate::{Cursor, Json, Result, Timestamp, json};

/// The first record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub(super) id: u64,
    /// The session's last record when the draft began.
    pub(super) after: Cursor,
}

impl Header {
    pub(super) fn encode(self, encoder: &mut Encoder, now: Timestamp) -> Result<()> {
        let text = format!("{{\"draft\":\"{:016x}\",\"after\":\"{}\"}}", self.id, self.after);
        encoder.push(&[Json::from_checked(text)], now).map(drop)
    }

    fn decode(text: &str) -> Option<Self> {
        let id = u64::from_str_radix(&json::get_string(text, "draft")?, 16).ok()?;
        Some(Self { id, after: json::get_string(text, "after")?.parse().ok()? })
    }
}

/// How far one version of a draft is sound.
///
/// Chunks are relaxed, so a power cut may leave a hole among them. Those after it would not fit the
/// ones before, and count as torn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) header: Header,
    pub(super) version: Version,
    pub(super) last: Cursor,
    pub(super) sound_len: u64,
}

impl Extent {
    pub(super) fn chunks(&self) -> u64 {
        self.last.seq.saturating_sub(1)
    }
}

impl Store {
    /// Reads the draft at `key`: all of its chunks, or only the new ones if it goes on from `known`.
    pub(super) async fn read_draft(
        &self,
        key: &Key,
        known: Option<Extent>,
    ) -> Result<Option<(Extent, Vec<Json>)>> {
        let mut resumed = known;
        loop {
            let offset = resumed.map_or(0, |known| known.sound_len);
            let [Some(slice)] = self.read([(key, Span::Range(offset..u64::MAX))]).await? else {
                return Ok(None);
            };
            if resumed.take_if(|known| !slice.version.extends(known.version)).is_none() {
                // A draft whose header is lost still needs an ID, or nothing could discard it.
                let header =
                    Header { id: crc(0, key.as_str().as_bytes()).into(), after: Cursor::START };
                let blank =
                    Extent { header, version: slice.version, last: Cursor::START, sound_len: 0 };
                let from = Extent { version: slice.version, ..resumed.unwrap_or(blank) };
                return Ok(Some(decode(&slice.bytes, from, known.map(|known| known.last))));
            }
        }
    }

    /// Whether the draft at `key` has a writer. The draft, if any, is at this version.
    pub(in crate::store) async fn draft_is_running(
        &self,
        key: &Key,
    ) -> Result<(bool, Option<Version>)> {
        let Some((extent, _)) = self.read_draft(key, None).await? else { return Ok((false, None)) };
        Ok((self.backend.is_locked(extent.header.id).await?, Some(extent.version)))
    }
}

/// Decodes the `bytes` that follow `extent`, and leaves out the chunks up to the record `seen`.
fn decode(bytes: &[u8], mut extent: Extent, seen: Option<Cursor>) -> (Extent, Vec<Json>) {
    let (mut position, mut chunks) = (Position::after(extent.last, extent.sound_len), Vec::new());
    let _ = Lines::at(extent.sound_len).feed(bytes, |line| {
        let verdict = position.pass(line);
        let (Some(good), None) = (verdict.record, verdict.damage) else {
            return ControlFlow::Break(());
        };
        let mut text = String::new();
        good.write_event(&mut text);
        if extent.last != Cursor::START {
            chunks.push(Json::from_checked(text));
        } else if let Some(header) = Header::decode(&text) {
            extent.header = header;
        } else {
            return ControlFlow::Break(());
        }
        (extent.last, extent.sound_len) = (good.cursor, line.end);
        if seen == Some(good.cursor) {
            chunks.clear();
        }
        ControlFlow::Continue(())
    });
    (extent, chunks)
}
