//! What the import of an archive reports.

use alloc::{string::String, vec::Vec};

use crate::{Cursor, SessionId};

/// What an import did to a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportOutcome {
    /// The session is new.
    Created,
    /// It gained records, or something else changed.
    Updated,
    /// What it held was replaced, as was asked.
    Replaced,
    /// It had everything already.
    Unchanged,
}

impl ImportOutcome {
    /// Its name, which is the same in JavaScript.
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Replaced => "replaced",
            Self::Unchanged => "unchanged",
        }
    }
}

/// One session of an [`ImportedArchive`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportedSession {
    /// Its ID.
    pub id: SessionId,
    /// The namespace that the archive had it in, if any.
    pub namespace: Option<String>,
    /// What happened to it.
    pub outcome: ImportOutcome,
    /// How many records it gained.
    pub added: u64,
    /// Its last record, which the next export can start after.
    pub cursor: Cursor,
}

/// The result of an [`ArchiveImport`](crate::ArchiveImport).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportedArchive {
    /// The sessions, in the archive's order.
    pub sessions: Vec<ImportedSession>,
    /// How many actors it held.
    pub actors: u64,
}
