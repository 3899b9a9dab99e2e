//! How a store and an archive state their format.

use alloc::{format, string::String, vec::Vec};

use super::layout;
use crate::jsonl::clean::Encoding;
use crate::{Cursor, Error, Result, json};

/// The latest format that this version reads.
pub(crate) const LATEST: u64 = 2;
/// How every archive starts.
pub(crate) const ARCHIVE_OPENING: &str = "{\"archive\":\"logkeel\",";

/// What `format.json` states. A store only ever moves forward through these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    /// Version 1.0 can use the store.
    First,
    /// Format 2, though a running 1.0 may still be able to write to some sessions.
    MigratingToSecond,
    Second,
}

impl Format {
    /// Fails unless `marker` states a format that this version reads.
    pub(crate) fn parse(marker: &[u8]) -> Result<Self> {
        let text = simdutf8::basic::from_utf8(marker).ok();
        let object = text.and_then(|text| json::compact(text).ok());
        let member = |name| json::get(&object.as_ref()?.text, name);
        match member("logkeel").and_then(|number| json::integer(number.as_bytes())) {
            Some(1) => Ok(Self::First),
            Some(2) if member("migrating") == Some("true") => Ok(Self::MigratingToSecond),
            Some(2) => Ok(Self::Second),
            Some(number) if number > LATEST => Err(Error::newer_format(format!(
                "the store (format {number}; this version reads up to {LATEST})"
            ))),
            _ => Err(Error::unreadable(layout::format_marker())),
        }
    }

    /// The content of `format.json`.
    pub(crate) fn marker(self) -> Vec<u8> {
        match self {
            Self::First => "{\"logkeel\":1}\n",
            Self::MigratingToSecond => "{\"logkeel\":2,\"migrating\":true}\n",
            Self::Second => "{\"logkeel\":2}\n",
        }
        .into()
    }

    pub(crate) fn number(self) -> u64 {
        if self == Self::First { 1 } else { 2 }
    }
}

/// See [`ArchiveImport::is_archive`](crate::ArchiveImport::is_archive).
pub(crate) fn is_archive(start: &[u8]) -> bool {
    const MOST_ALTERED: usize = 2;
    // White space is ignored, since a tool may have pretty-printed the archive.
    let mut text = Encoding::new().decode(start, false).into_owned();
    text.retain(|byte| !byte.is_ascii_whitespace());
    let text = String::from_utf8_lossy(&text);
    let opening = [ARCHIVE_OPENING, "\"format\":"].concat();
    let altered = text.bytes().zip(opening.bytes()).filter(|(a, b)| a != b).count();
    let parts: Vec<_> = text.split('"').collect();
    (altered == 0 && text.len() > "{\"a".len())
        || (altered <= MOST_ALTERED && parts.get(7) == Some(&"sessions"))
        || parts.windows(14).any(is_session_header)
}

/// Whether `parts`, which is text split at its quotes, starts the line that opens a session.
fn is_session_header(parts: &[&str]) -> bool {
    let is_cursor = |text: &str| text.parse().is_ok_and(Cursor::is_checked);
    matches!(
        parts,
        ["session", ":", _, ",", "after", ":", after, ",", "through", ":", through, ",", "info", ":{"]
            if is_cursor(after) && is_cursor(through)
    )
}
