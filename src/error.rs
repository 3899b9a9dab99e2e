//! The one error type.

use alloc::string::{String, ToString};
use core::fmt;

use crate::{Capability, Cursor, Damage, SessionId};

/// The result of anything that can fail in logkeel.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why an operation failed. Unless it is [`Error::OutcomeUnknown`], no record was stored or removed,
/// except that the import of an archive keeps the sessions that it has finished.
///
/// The message says which session, what happened and what to do. Programs should match on the
/// variant or on [`Error::code`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// The text is not a session ID.
    #[error("{subject}invalid session ID: {cause}; use 1 to 200 of A-Z a-z 0-9 _ -")]
    #[non_exhaustive]
    InvalidId { subject: Subject, cause: String },

    /// An event, a document or a fact is not JSON.
    #[error("{subject}not valid JSON: {cause}")]
    #[non_exhaustive]
    InvalidEvent { subject: Subject, cause: String },

    /// The text is not a cursor.
    #[error(
        "{subject}\"{text}\" is not a cursor; pass a record's cursor, like 7-1a2b3c4d, or its seq"
    )]
    #[non_exhaustive]
    InvalidCursor { subject: Subject, text: String },

    /// An option is out of its range.
    #[error("{subject}{cause}")]
    #[non_exhaustive]
    InvalidArgument { subject: Subject, cause: String },

    /// The input is past one of the [limits](crate::limits).
    #[error("{subject}over the limit of {limit} {unit}; split it, or store it elsewhere")]
    #[non_exhaustive]
    LimitExceeded { subject: Subject, limit: u64, unit: &'static str },

    /// An event or another value is sound, but doesn't fit the type asked for.
    #[error("{subject}{what} doesn't fit the type asked for: {cause}")]
    #[non_exhaustive]
    TypeMismatch { subject: Subject, what: String, cause: String },

    /// The history that the cursor names is not this session's.
    #[error(
        "{subject}cursor {cursor} is not in this log, whose history has changed or is another's; \
         read again with no cursor"
    )]
    #[non_exhaustive]
    StaleCursor { subject: Subject, cursor: Cursor },

    /// Records after the cursor have been trimmed.
    #[error("{subject}records after cursor {cursor} have been trimmed; read again with no cursor")]
    #[non_exhaustive]
    Trimmed { subject: Subject, cursor: Cursor },

    /// A conditional append found another last record.
    #[error(
        "{subject}expected the log to end at {expected}, but it ends at {actual}; \
         read what is new and try again"
    )]
    #[non_exhaustive]
    Conflict { subject: Subject, expected: Cursor, actual: Cursor },

    /// A conditional write found another version of its document.
    #[error(
        "{subject}expected version {expected} of the document \"{name}\", but it is at {actual}; \
         read it and try again"
    )]
    #[non_exhaustive]
    VersionConflict { subject: Subject, name: String, expected: u64, actual: u64 },

    /// The backend lacks a capability.
    #[error("{subject}this backend doesn't support {}; use one that does", .capability.name())]
    #[non_exhaustive]
    Unsupported { subject: Subject, capability: Capability },

    /// What is imported does not continue the copy that the store has.
    #[error("{subject}{what}; ask to replace the copy")]
    #[non_exhaustive]
    Diverged { subject: Subject, what: String },

    /// An archive was cut short or altered, or is none.
    #[error("{subject}the archive {cause}; export it again")]
    #[non_exhaustive]
    InvalidArchive { subject: Subject, cause: &'static str },

    /// A retry key came with other events than the first time.
    #[error("{subject}the retry key was used for other events, at {cursor}; use a new key")]
    #[non_exhaustive]
    KeyReused { subject: Subject, cursor: Cursor },

    /// The session's draft has a writer.
    #[error("{subject}its draft is being written; follow that one, or wait until it ends")]
    #[non_exhaustive]
    Busy { subject: Subject },

    /// The session has a draft whose writer is gone.
    #[error("{subject}it has an interrupted draft; resume that, and commit or discard it")]
    #[non_exhaustive]
    Interrupted { subject: Subject },

    /// The draft is no longer this writer's.
    #[error("{subject}the draft was committed, discarded or released; start or resume one")]
    #[non_exhaustive]
    DraftEnded { subject: Subject },

    /// What was to be copied is not there.
    #[error("{subject}{what} doesn't exist; list what there is")]
    #[non_exhaustive]
    NotFound { subject: Subject, what: &'static str },

    /// An import found records in its session, or a fork found a session with its ID.
    #[error("{subject}it already exists; choose another ID, or delete or replace it")]
    #[non_exhaustive]
    AlreadyExists { subject: Subject },

    /// Someone else deleted the session after this handle had seen it.
    #[error("{subject}it was deleted; ask the store for a new handle to use the ID again")]
    #[non_exhaustive]
    Deleted { subject: Subject },

    /// A line of the log is damaged.
    #[error("{subject}{damage}; a salvage read returns the good records, and a repair keeps them")]
    #[non_exhaustive]
    Damaged { subject: Subject, damage: Damage },

    /// Something stored beside the logs is damaged.
    #[error("{subject}{path} is damaged; restore it from a backup, or repair its session")]
    #[non_exhaustive]
    Unreadable { subject: Subject, path: String },

    /// A later version of logkeel wrote this.
    #[error("{subject}{what} was written in a newer format; upgrade logkeel")]
    #[non_exhaustive]
    NewerFormat { subject: Subject, what: String },

    /// The store was opened read-only.
    #[error("{subject}the store was opened read-only; open it for writing")]
    #[non_exhaustive]
    ReadOnly { subject: Subject },

    /// A path leaves the root, or leads through a symlink or to a special file.
    #[error("{subject}refusing {cause}; only plain files and folders beneath the root are opened")]
    #[non_exhaustive]
    UnsafePath { subject: Subject, cause: String },

    /// The disk or the origin's quota is full.
    #[error("{subject}storage is full ({cause}); free some space and try again")]
    #[non_exhaustive]
    StorageFull { subject: Subject, cause: String },

    /// The write is either whole or absent, and the backend can't say which.
    #[error("{subject}the write may or may not be stored ({cause}); read before repeating it")]
    #[non_exhaustive]
    OutcomeUnknown { subject: Subject, cause: String },

    /// Another tab keeps the database from being opened.
    #[error("{subject}{cause}; close or reload the site's other tabs, and try again")]
    #[non_exhaustive]
    Blocked { subject: Subject, cause: String },

    /// The storage can't be used here or now.
    #[error("{subject}storage is unavailable: {cause}")]
    #[non_exhaustive]
    Unavailable { subject: Subject, cause: String },

    /// Any other failure of the backend.
    #[error("{subject}{cause}")]
    #[non_exhaustive]
    Io { subject: Subject, cause: String },
}

/// Generates what every variant has in common.
macro_rules! variants {
    ($($variant:ident)*) => {
        impl Error {
            /// The variant's name. It is stable, and the same in JavaScript.
            pub fn code(&self) -> &'static str {
                match self { $(Self::$variant { .. } => stringify!($variant),)* }
            }

            /// The session and the line of input that the error is about.
            pub fn subject(&self) -> &Subject {
                match self { $(Self::$variant { subject, .. })|* => subject }
            }

            fn subject_mut(&mut self) -> &mut Subject {
                match self { $(Self::$variant { subject, .. })|* => subject }
            }
        }
    };
}

variants! {
    InvalidId InvalidEvent InvalidCursor InvalidArgument LimitExceeded TypeMismatch StaleCursor
    Conflict AlreadyExists Deleted Damaged Unreadable NewerFormat ReadOnly UnsafePath StorageFull
    OutcomeUnknown Unavailable Io VersionConflict Unsupported Diverged Trimmed InvalidArchive
    KeyReused Busy Interrupted DraftEnded NotFound Blocked
}

/// Generates the constructors that backends need, since the variants are non-exhaustive.
macro_rules! constructors {
    ($($name:ident => $variant:ident($field:ident),)*) => {
        impl Error {$(
            #[doc = concat!("Makes an [`Error::", stringify!($variant), "`].")]
            pub fn $name($field: impl fmt::Display) -> Self {
                Self::$variant { subject: Subject::NONE, $field: $field.to_string() }
            }
        )*}
    };
}

constructors! {
    blocked => Blocked(cause),
    diverged => Diverged(what),
    invalid_argument => InvalidArgument(cause),
    invalid_event => InvalidEvent(cause),
    io => Io(cause),
    newer_format => NewerFormat(what),
    outcome_unknown => OutcomeUnknown(cause),
    storage_full => StorageFull(cause),
    unavailable => Unavailable(cause),
    unreadable => Unreadable(path),
    unsafe_path => UnsafePath(cause),
}

impl Error {
    /// Makes an [`Error::AlreadyExists`].
    pub fn already_exists(id: &SessionId) -> Self {
        Self::AlreadyExists { subject: Subject::NONE }.in_session(id)
    }

    pub(crate) fn mismatch(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::TypeMismatch {
            subject: Subject::NONE,
            what: what.to_string(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn unsupported(capability: Capability) -> Self {
        Self::Unsupported { subject: Subject::NONE, capability }
    }

    /// Makes an [`Error::LimitExceeded`].
    pub fn over_limit(limit: u64, unit: &'static str) -> Self {
        Self::LimitExceeded { subject: Subject::NONE, limit, unit }
    }

    pub(crate) fn stale(cursor: Cursor) -> Self {
        Self::StaleCursor { subject: Subject::NONE, cursor }
    }

    /// Names the session that the error is about, unless it names one already.
    #[must_use]
    pub fn in_session(mut self, id: &SessionId) -> Self {
        self.subject_mut().session.get_or_insert_with(|| id.clone());
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.subject_mut().line = Some(line);
        self
    }
}

/// What an [`Error`] is about. It prints as the start of the message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subject {
    /// The session, if the failed call had one.
    pub session: Option<SessionId>,
    /// The line of the caller's input, from 1, if the input was JSON Lines.
    pub line: Option<u64>,
}

impl Subject {
    pub(crate) const NONE: Self = Self { session: None, line: None };
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(session) = &self.session {
            write!(f, "session {session}: ")?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        Ok(())
    }
}
