//! Reading a database in a folder that can't be written.
//!
//! SQLite reads a database in WAL mode through two more files beside it. Where it can't create those, the
//! database must be opened as immutable. Another user may still write to it, so each read checks that it has
//! not changed.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use logkeel_core::Error;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::database::fault::{Answer, Fault};

/// A database's file as it was when it was opened.
pub(super) struct Frozen {
    path: PathBuf,
    state: State,
}

#[derive(PartialEq, Eq)]
struct State {
    modified: Option<SystemTime>,
    /// The length of the WAL, which holds commits that the database's own file lacks.
    wal_bytes: u64,
}

impl State {
    fn of(path: &Path) -> Self {
        let mut wal = path.canonicalize().unwrap_or_else(|_| path.into()).into_os_string();
        wal.push("-wal");
        Self {
            modified: path.metadata().and_then(|file| file.modified()).ok(),
            wal_bytes: std::fs::metadata(wal).map_or(0, |wal| wal.len()),
        }
    }
}

/// Whether a read may have failed for want of the files beside the database.
pub(super) fn is_cause_of(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

impl Frozen {
    pub(super) fn open(path: &Path) -> Answer<(Connection, Self)> {
        let state = State::of(path);
        if state.wal_bytes > 0 {
            let cause = "its -wal file holds commits, and SQLite can't read those from a read-only folder \
                without the -shm file; copy the database and its -wal file to a folder that can be written";
            return Err(Fault::Refused(Error::unavailable, cause.into()));
        }
        let uri = format!(
            "file:{}?immutable=1",
            percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Ok((Connection::open_with_flags(uri, flags)?, Self { path: path.into(), state }))
    }

    /// Whether someone has written to the database since it was opened.
    pub(super) fn has_thawed(&self) -> bool {
        State::of(&self.path) != self.state
    }
}
