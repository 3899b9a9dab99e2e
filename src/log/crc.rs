//! CRC-32, as in zlib.

/// The CRC-32 of `bytes`, continuing from `seed`.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn crc(seed: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(seed);
    hasher.update(bytes);
    hasher.finalize()
}

/// The CRC-32 of `bytes`, continuing from `seed`. The lookup table is built on first use, since as static
/// data it would add 16 kB to the download, which compression can't shrink.
#[cfg(target_family = "wasm")]
pub(crate) fn crc(seed: u32, bytes: &[u8]) -> u32 {
    use alloc::boxed::Box;

    use crc::{CRC_32_ISO_HDLC, Crc, Table};

    static CRC: spin::Once<Box<Crc<u32, Table<16>>>> = spin::Once::new();
    let crc = CRC.call_once(|| Box::new(Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC)));
    let mut digest = crc.digest_with_initial((!seed).reverse_bits());
    digest.update(bytes);
    digest.finalize()
}
