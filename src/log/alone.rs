//! A sealed line that stands alone, which gives a document a version, a time and a checksum.

use alloc::vec::Vec;

use super::{Encoder, Sealed};
use crate::{Json, Result, Timestamp, json};

/// A line that holds `object`, which has no member with a reserved name.
pub(crate) fn seal(version: u64, ts: Timestamp, object: alloc::string::String) -> Result<Vec<u8>> {
    let mut encoder = Encoder::resume(version - 1, 0);
    encoder.push(&[Json { text: object, can_flatten: true }], ts)?;
    Ok(encoder.take())
}

/// The version, the time and the whole line, if it is intact.
pub(crate) fn unseal(bytes: &[u8]) -> Option<(u64, Timestamp, &str)> {
    let sealed = Sealed::parse(bytes.trim_ascii()).filter(|sealed| sealed.follows(0))?;
    let line = simdutf8::basic::from_utf8(sealed.bytes).ok()?;
    json::validate(line).ok().map(|()| (sealed.seq, sealed.ts, line))
}

/// The lines of an object that holds several of these.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}
