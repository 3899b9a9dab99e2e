//! SHA-256, as the hex digits that name an attachment and vouch for an archive.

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
