//! Generations, which distinguish a file that was rewritten from one that only grew.
//!
//! A file's identity doesn't change when it is cut, and may come back after it is replaced. So a
//! shared table holds a random token for each key, which a writer renews around such a change. It
//! matters only to running processes, and is never synced.

use std::io;
use std::sync::OnceLock;

use logkeel_core::Result;

use super::fs::{Access, File, FileSystem, IoResult};

const PATH: &str = ".locks/generations";
/// How many tokens the table holds. Keys share slots, which at worst makes a reader read again.
const SLOTS: u32 = 4096;
const TOKEN_BYTES: u64 = 8;

pub(super) struct Generations<T> {
    reader: OnceLock<T>,
}

impl<T: File> Generations<T> {
    pub(super) fn new() -> Self {
        Self { reader: OnceLock::new() }
    }

    pub(super) fn token(&self, fs: &impl FileSystem<File = T>, key: &str) -> Result<u64> {
        let read = || -> io::Result<u64> {
            let table = match self.reader.get() {
                Some(table) => table,
                None => match fs.open(PATH, Access::Read).if_present()? {
                    Some(table) => self.reader.get_or_init(|| table),
                    None => return Ok(0),
                },
            };
            let bytes = table.read_at(offset(key), TOKEN_BYTES)?;
            Ok(bytes.try_into().map_or(0, u64::from_le_bytes))
        };
        read().context("read", PATH)
    }
}

/// Renews the token of `key`. The caller holds the lock of that key, or of the intent that names it.
pub(super) fn renew(fs: &impl FileSystem, key: &str) -> Result<()> {
    let table = fs.open(PATH, Access::Create);
    table
        .and_then(|table| table.write_at(offset(key), &fs.unique().to_le_bytes()))
        .context("write", PATH)
}

/// Makes sure that renewing the token of `key` will need no more disk space.
pub(super) fn reserve(fs: &impl FileSystem, key: &str) -> Result<()> {
    let token =
        fs.open(PATH, Access::Create).and_then(|table| table.read_at(offset(key), TOKEN_BYTES));
    let is_unused = token.context("read", PATH)?.iter().all(|&byte| byte == 0);
    if is_unused { renew(fs, key) } else { Ok(()) }
}

/// Cuts a file, renewing its token before and after. So no reader sees the old bytes under the new
/// generation, or the new bytes under the old one.
pub(super) fn cut<F: FileSystem>(fs: &F, key: &str, file: &F::File, len: u64) -> Result<()> {
    renew(fs, key)?;
    file.set_len(len).context("cut", key)?;
    renew(fs, key)
}

/// Where the token of `key` is. It must be the same in every process and version.
fn offset(key: &str) -> u64 {
    u64::from(crc32fast::hash(key.as_bytes()) % SLOTS) * TOKEN_BYTES
}
