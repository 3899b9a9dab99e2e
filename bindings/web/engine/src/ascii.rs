//! Making JSON text all ASCII. Chromium turns such bytes into a string ten times as fast, and the string takes
//! half the memory. One `→` in a page of records is enough to lose that.

use alloc::string::String;
use core::fmt::Write;

const BLOCK_BYTES: usize = 128;
/// Escapes may add at most this share to a text. In a language that needs more, they cost more than they save.
const LARGEST_GROWTH: usize = 32;

/// The same JSON value in ASCII, unless `json` is that already, or would grow by much.
pub(crate) fn escaped(json: &str) -> Option<String> {
    let (mut out, mut copied) = (String::new(), 0);
    let longest = json.len() + json.len() / LARGEST_GROWTH;
    for (index, block) in json.as_bytes().chunks(BLOCK_BYTES).enumerate() {
        if block.is_ascii() {
            continue;
        }
        out.reserve(longest.saturating_sub(out.len()));
        for at in index * BLOCK_BYTES..index * BLOCK_BYTES + block.len() {
            let Some(c) =
                json.get(at..).and_then(|rest| rest.chars().next()).filter(|c| !c.is_ascii())
            else {
                continue;
            };
            out.push_str(&json[copied..at]);
            copied = at + c.len_utf8();
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(out, "\\u{:04x}", u64::from(*unit)).ok()?;
            }
        }
        if out.len() + json.len() - copied > longest {
            return None;
        }
    }
    (copied > 0).then(|| out + &json[copied..])
}
