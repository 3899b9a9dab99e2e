//! What can be wrong with a line.

use alloc::format;
use core::fmt;

use super::lines::Line;
use crate::Error;

/// A bad line, or a gap before a good one. A torn tail is not damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// Where the line starts, in bytes.
    pub offset: u64,
    /// Its line number, from 1, if reading began at the start of the log.
    pub line: Option<u64>,
    /// The `seq` of the last good record before it, or 0 if none was seen.
    pub after: u64,
    /// What is wrong.
    pub kind: DamageKind,
}

/// The cause of a [`Damage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DamageKind {
    /// The line is not UTF-8.
    #[error("the line is not UTF-8")]
    NotUtf8,
    /// The line is not JSON.
    #[error("the line is not valid JSON")]
    NotJson,
    /// The line is longer or deeper than the [limits](crate::limits).
    #[error("the line is over the limit on size or nesting")]
    OverLimit,
    /// The line is JSON, but has no `seq`.
    #[error("the line has no seq")]
    NoSeq,
    /// The line has been altered.
    #[error("the line's checksum is wrong")]
    Checksum,
    /// Records are missing before the line, or it repeats an earlier number.
    #[error("expected seq {expected}, found {found}")]
    Sequence {
        /// The number that should have come next.
        expected: u64,
        /// The line's number.
        found: u64,
    },
    /// The batch before the line never ended.
    #[error("the batch before this line is unfinished")]
    UnfinishedBatch,
    /// The line is intact, but has a mark that only a later version knows.
    #[error("the line is in a newer format")]
    NewerFormat,
    /// The record is intact, but the newline after it is missing.
    #[error("the line has more than one record")]
    SharedLine,
    /// The line is not JSON, and has a CR inside it.
    #[error("the lines end with CR alone, where LF or CRLF is needed")]
    CrLineEnds,
}

impl DamageKind {
    /// Why `line` was refused as JSON with `error`.
    pub(crate) fn of_refusal(line: Line<'_>, error: &Error) -> Self {
        match error {
            _ if line.has_cr_line_ends() => Self::CrLineEnds,
            Error::LimitExceeded { .. } => Self::OverLimit,
            _ if line.text().is_err() => Self::NotUtf8,
            _ => Self::NotJson,
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "damage at line {line} (byte {}): {}", self.offset, self.kind),
            None => write!(f, "damage at byte {}: {}", self.offset, self.kind),
        }
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        match damage.kind {
            DamageKind::NewerFormat => {
                Self::newer_format(format!("the record at byte {}", damage.offset))
            }
            _ => Self::damaged(damage),
        }
    }
}
