//! How a store and an archive state their format.

use alloc::{format, string::String, vec::Vec};

use super::layout;
use crate::jsonl::clean::Encoding;
use crate::{Cursor, Error, Result, json};

pub(crate) const VERSION: u64 = 1;
/// How every archive starts.
pub(crate) const ARCHIVE_OPENING: &str = "{\"archive\":\"logkeel\",";

/// The content of `format.json`.
pub(crate) fn marker() -> Vec<u8> {
    format!("{{\"logkeel\":{VERSION}}}\n").into()
}

/// Fails unless `marker` states the format that this version reads.
pub(crate) fn check_marker(marker: &[u8]) -> Result<()> {
    let stated = || {
        let object = json::compact(simdutf8::basic::from_utf8(marker).ok()?).ok()?;
        json::integer(json::get(&object.text, "logkeel")?.as_bytes())
    };
    match stated() {
        Some(VERSION) => Ok(()),
        Some(version) if version > VERSION => Err(Error::newer_format(format!(
            "the store (format {version}; this version reads {VERSION})"
        ))),
        _ => Err(Error::unreadable(layout::format_marker())),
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
