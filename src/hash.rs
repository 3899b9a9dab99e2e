//! SHA-256, as the hex digits that name an attachment and vouch for an archive, and the shorter hashes of sync.

use alloc::string::String;

use sha2::{Digest, Sha256};

use crate::log::write_checksum;

pub(crate) const DIGITS: usize = 64;

/// The SHA-256 of the bytes so far.
#[derive(Clone, Debug, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Takes the next bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// The hash, in lower case.
    pub fn hex(&self) -> String {
        let mut hex = String::new();
        for &word in self.0.clone().finalize().as_chunks().0 {
            write_checksum(u32::from_be_bytes(word), &mut hex);
        }
        hex
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    let mut hasher = Hasher::default();
    hasher.update(bytes);
    hasher.hex()
}

pub(crate) fn is_hash(text: &str) -> bool {
    text.len() == DIGITS && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// 64 bits of the SHA-256 of `parts`, to name or compare values within one store. It is never 0, so that 0 can
/// stand for no value.
pub(crate) fn short(parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    u64::from_be_bytes(hasher.finalize().as_chunks().0[0]).max(1)
}

/// Combines numbers into one that depends on each of them and on their order, by the steps of `SplitMix64`.
/// It is quick, and no defence against numbers that were chosen to collide.
pub(crate) fn mix(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, |mixed: u64, number| {
        let bits = (mixed ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    })
}

/// Reads a number that was written with `{:016x}`.
pub(crate) fn parse_hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 16)
}
