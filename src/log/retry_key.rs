//! Retry keys, as a line holds them.

use alloc::vec::Vec;

use sha2::{Digest, Sha256};

use super::crc;
use super::seal::{CHECKSUM_DIGITS, checksum_digits, parse_checksum};
use crate::json::Events;

/// A digest of a retry key of any length, and of the batch that came with it. So the batch's last line is
/// enough to tell a retry from a reuse of the key, however long the batch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RetryKey {
    /// The first 64 bits of the key's SHA-256.
    pub(crate) name: [u32; 2],
    /// The CRC-32 of the batch's events, each with a newline.
    pub(crate) content: u32,
}

impl RetryKey {
    pub(crate) fn new(key: &str, events: &Events) -> Self {
        let hash = Sha256::digest(key);
        let (words, _) = hash.as_chunks();
        let content = events.iter().fold(0, |sum, (text, _)| crc(crc(sum, text), b"\n"));
        Self { name: [words[0], words[1]].map(u32::from_be_bytes), content }
    }

    pub(crate) fn for_purpose(self, purpose: &str) -> Self {
        Self { content: crc(self.content, purpose.as_bytes()), ..self }
    }

    pub(super) fn parse(digits: &[u8]) -> Option<Self> {
        let ([high, low, content], []) = digits.as_chunks::<CHECKSUM_DIGITS>() else { return None };
        let name = [parse_checksum(high)?, parse_checksum(low)?];
        Some(Self { name, content: parse_checksum(content)? })
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        for word in [self.name[0], self.name[1], self.content] {
            out.extend_from_slice(&checksum_digits(word));
        }
    }
}
