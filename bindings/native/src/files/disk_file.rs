//! An open file of the real file system.

use std::fs::TryLockError;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Seek, SeekFrom};
#[cfg(unix)]
use std::os::unix::fs::FileExt;
#[cfg(windows)]
use std::os::windows::fs::FileExt;

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::fs::{File, Refused, Stat};

#[derive(Debug)]
pub(crate) struct DiskFile(pub(super) std::fs::File);

impl DiskFile {
    fn read_some(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        cfg_select! {
            windows => self.0.seek_read(bytes, offset),
            _ => self.0.read_at(bytes, offset),
        }
    }

    fn write_some(&self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        cfg_select! {
            windows => self.0.seek_write(bytes, offset),
            _ => self.0.write_at(bytes, offset),
        }
    }
}

/// Repeats a call that a signal interrupted.
fn uninterrupted<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

impl File for DiskFile {
    fn stat(&self) -> io::Result<Stat> {
        let metadata = Metadata::from_file(&self.0)?;
        if metadata.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        if !metadata.is_file() {
            return Err(io::Error::other(Refused("a pipe, socket or device".into())));
        }
        // Unix reuses a deleted file's number at once, so there the identity includes the creation time.
        // Windows leaves it out: NTFS doesn't reuse numbers like that, and any program may change the time.
        let birth =
            (metadata.dev(), metadata.ino(), metadata.created().ok().filter(|_| cfg!(unix)));
        let identity = BuildHasherDefault::<DefaultHasher>::new().hash_one(birth);
        Ok(Stat { len: metadata.len(), identity })
    }

    fn len(&self) -> io::Result<u64> {
        (&self.0).seek(SeekFrom::End(0))
    }

    fn read_at(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len.try_into().map_err(|_| ErrorKind::OutOfMemory)?];
        let mut filled = 0;
        while filled < bytes.len() {
            match uninterrupted(|| self.read_some(offset + filled as u64, &mut bytes[filled..]))? {
                0 => break,
                count => filled += count,
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut written = 0;
        while written < bytes.len() {
            match uninterrupted(|| self.write_some(offset + written as u64, &bytes[written..]))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => written += count,
            }
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    fn try_lock(&self) -> io::Result<bool> {
        match self.0.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn unlock(&self) -> io::Result<()> {
        const ERROR_LOCK_VIOLATION: i32 = 33;
        match self.0.unlock() {
            // The standard library unlocks twice on Windows, and Wine fails the second call with this error.
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(ERROR_LOCK_VIOLATION) => {
                Ok(())
            }
            result => result,
        }
    }
}
