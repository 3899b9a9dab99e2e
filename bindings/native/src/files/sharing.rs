//! Windows' rules for files that someone has open. No other system has any.
//!
//! There, a handle can forbid others to remove or replace its file, and a removed file may keep its name
//! until its last handle is closed. Readers, virus scanners and indexers hold handles for moments, so a
//! call that fails for these reasons is repeated.

use std::io;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

// From Microsoft's "System Error Codes". Opening a file whose removal is pending gives the first.
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_DIR_NOT_EMPTY: i32 = 145;
const ERROR_DELETE_PENDING: i32 = 303;

/// Whether another handle may be the cause of `error`.
pub(super) fn is_in_use(error: &io::Error) -> bool {
    let codes =
        [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_DIR_NOT_EMPTY, ERROR_DELETE_PENDING];
    cfg!(windows) && error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Repeats `call` for as long as it finds a file in use, up to [`PATIENCE`].
pub(super) fn patiently<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut first_failure = None;
    loop {
        let error = match call() {
            Err(error) if is_in_use(&error) => error,
            result => return result,
        };
        let waited = first_failure.get_or_insert_with(Instant::now).elapsed();
        if waited >= PATIENCE {
            return Err(error);
        }
        std::thread::sleep((waited / 8).min(LONGEST_PAUSE));
    }
}
