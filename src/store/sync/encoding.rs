//! Turning messages into bytes and back, and how large they may be.

use alloc::vec::Vec;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::invalid;
use crate::limits::SYNC_MESSAGE_BYTES;
use crate::log::crc;
use crate::{Error, Result};

const OPENING: &[u8] = b"logkeel-sync ";
const VERSION: &[u8] = b"1\n";
/// How many bytes of records and values a message carries. The rest of its limit is for what describes them.
/// It is tiny in the simulation, so that parts travel in pieces there too.
pub(super) const PAYLOAD_BYTES: usize = if cfg!(test) { 600 } else { 3 << 20 };
/// How many bytes of calls a message has room for.
pub(super) const CALL_BYTES: usize = SYNC_MESSAGE_BYTES - (16 << 10);
pub(super) const MOST_CALLS: usize = 256;

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a message has no value that postcard refuses")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(invalid("it is malformed")),
    }
}

/// A whole message: its version, `value`, and a checksum.
pub(super) fn seal(value: &impl Serialize) -> Vec<u8> {
    let opening = [OPENING, VERSION].concat();
    let mut bytes =
        postcard::to_extend(value, opening).expect("a message has no value that postcard refuses");
    bytes.extend(crc(0, &bytes).to_be_bytes());
    bytes
}

pub(super) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let rest = bytes
        .strip_prefix(OPENING)
        .ok_or_else(|| invalid("it doesn't start as logkeel's do; check the URL"))?;
    let (sealed, checksum) = bytes.split_last_chunk().unwrap_or((&[], &[0; 4]));
    if crc(0, sealed) != u32::from_be_bytes(*checksum) {
        return Err(invalid("it was cut short or altered"));
    } else if !rest.starts_with(VERSION) {
        return Err(Error::newer_format("the sync message"));
    }
    decode(sealed.get(OPENING.len() + VERSION.len()..).unwrap_or_default())
}
