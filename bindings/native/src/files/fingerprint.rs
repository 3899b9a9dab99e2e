//! What `stat` says of a file, by the quickest call that each system has.

use std::io;
use std::time::Duration;

use cap_std::fs::Dir;

/// A value that differs after any change to a file, within the resolution of the file system's clock.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Fingerprint {
    number: u64,
    len: u64,
    /// When the file last changed, since the epoch. On Unix, no program can set this back.
    pub(super) changed: Duration,
}

impl Fingerprint {
    /// This may follow a symlink in `path`. That is harmless: it opens nothing, and a later read through the
    /// symlink is refused.
    #[cfg(unix)]
    #[allow(
        clippy::useless_conversion,
        clippy::unnecessary_fallible_conversions,
        reason = "the types differ between systems"
    )]
    pub(super) fn of(dir: &Dir, path: &str) -> io::Result<Self> {
        let stat = rustix::fs::statat(dir, path, rustix::fs::AtFlags::SYMLINK_NOFOLLOW)?;
        let changed = Duration::new(
            stat.st_ctime.try_into().unwrap_or(0),
            stat.st_ctime_nsec.try_into().unwrap_or(0),
        );
        Ok(Self { number: stat.st_ino.into(), len: stat.st_size.try_into().unwrap_or(0), changed })
    }

    #[cfg(not(unix))]
    pub(super) fn of(dir: &Dir, path: &str) -> io::Result<Self> {
        let metadata = dir.symlink_metadata(path)?;
        let since_epoch = metadata.modified()?.into_std().duration_since(std::time::UNIX_EPOCH);
        Ok(Self { number: 0, len: metadata.len(), changed: since_epoch.unwrap_or_default() })
    }
}
