//! The one error type.

use alloc::{boxed::Box, string::String};
use core::fmt;
use core::time::Duration;

use crate::{Capability, Cursor, Damage, SessionId, Timestamp};

/// The result of anything that can fail in logkeel.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why an operation failed. Unless it is [`Error::OutcomeUnknown`], no record was stored or removed,
/// except that the import of an archive keeps the sessions that it has finished.
///
/// The message says which session, what happened and what to do. Programs should match on the
/// variant or on [`Error::code`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a session ID.
    #[error("{}invalid session ID: {}; use 1 to 200 of A-Z a-z 0-9 _ -", .0.subject(), .0.cause())]
    InvalidId(Details),

    /// An event, a document or a fact is not JSON.
    #[error("{}not valid JSON: {}", .0.subject(), .0.cause())]
    InvalidEvent(Details),

    /// The text is not a cursor.
    #[error("{}\"{}\" is not a cursor; pass a record's cursor, like 7-1a2b3c4d, or its seq", .0.subject(), .0.cause())]
    InvalidCursor(Details),

    /// An option is out of its range.
    #[error("{0}")]
    InvalidArgument(Details),

    /// The input is past one of the [limits](crate::limits).
    #[error("{}over the limit of {}; split it, or store it elsewhere", .0.subject(), .0.cause())]
    LimitExceeded(Details),

    /// An event or another value is sound, but doesn't fit the type asked for.
    #[error("{0}")]
    TypeMismatch(Details),

    /// The history that the cursor names is not this session's.
    #[error("{}cursor {} is not in this log, whose history has changed or is another's; \
         read again with no cursor", .0.subject(), .0.cause())]
    StaleCursor(Details),

    /// Records after the cursor have been trimmed.
    #[error("{}records after cursor {} have been trimmed; read again with no cursor", .0.subject(), .0.cause())]
    Trimmed(Details),

    /// A conditional append found another last record.
    #[error("{0}; read what is new and try again")]
    Conflict(Details),

    /// A conditional write found another version of its document.
    #[error("{0}; read it and try again")]
    VersionConflict(Details),

    /// The backend lacks a capability.
    #[error("{}this backend doesn't support {}; use one that does", .0.subject(), .0.cause())]
    Unsupported(Details),

    /// What is imported does not continue the copy that the store has.
    #[error("{0}; ask to replace the copy")]
    Diverged(Details),

    /// An archive was cut short or altered, or is none.
    #[error("{}the archive {}; export it again", .0.subject(), .0.cause())]
    InvalidArchive(Details),

    /// A retry key came with other events than the first time.
    #[error("{}the retry key was used for other events, at {}; use a new key", .0.subject(), .0.cause())]
    KeyReused(Details),

    /// The session's draft has a writer.
    #[error("{0}its draft is being written; follow that one, or wait until it ends")]
    Busy(Details),

    /// The session has a draft whose writer is gone.
    #[error("{0}it has an interrupted draft; resume that, and commit or discard it")]
    Interrupted(Details),

    /// The draft is no longer this writer's.
    #[error("{0}the draft was committed, discarded or released; start or resume one")]
    DraftEnded(Details),

    /// What was to be copied is not there.
    #[error("{0} doesn't exist; list what there is")]
    NotFound(Details),

    /// An import found records in its session, or a fork found a session with its ID.
    #[error("{0}it already exists; choose another ID, or delete or replace it")]
    AlreadyExists(Details),

    /// Someone else deleted the session after this handle had seen it.
    #[error("{0}it was deleted; ask the store for a new handle to use the ID again")]
    Deleted(Details),

    /// A line of the log is damaged.
    #[error("{0}; a salvage read returns the good records, and a repair keeps them")]
    Damaged(Details),

    /// Something stored beside the logs is damaged.
    #[error("{0} is damaged; restore it from a backup, or repair its session")]
    Unreadable(Details),

    /// A later version of logkeel wrote this.
    #[error("{0} was written in a newer format; upgrade logkeel")]
    NewerFormat(Details),

    /// The store was opened read-only.
    #[error("{0}the store was opened read-only; open it for writing")]
    ReadOnly(Details),

    /// A path leaves the root, or leads through a symlink or to a special file.
    #[error("{}refusing {}; only plain files and folders beneath the root are opened", .0.subject(), .0.cause())]
    UnsafePath(Details),

    /// The disk or the origin's quota is full.
    #[error("{}storage is full ({}); free some space and try again", .0.subject(), .0.cause())]
    StorageFull(Details),

    /// The write is either whole or absent, and the backend can't say which.
    #[error("{}the write may or may not be stored ({}); read before repeating it", .0.subject(), .0.cause())]
    OutcomeUnknown(Details),

    /// Another tab keeps the database from being opened.
    #[error("{0}; close or reload the site's other tabs, and try again")]
    Blocked(Details),

    /// Another writer was in the way for all of the store's [timeout](crate::op::Open::timeout).
    #[error("{0}; try again, or set a longer timeout")]
    Timeout(Details),

    /// The storage can't be used here or now.
    #[error("{}storage is unavailable: {}", .0.subject(), .0.cause())]
    Unavailable(Details),

    /// Any other failure of the backend.
    #[error("{0}")]
    Io(Details),
}

/// Generates what every variant has in common.
macro_rules! variants {
    ($($variant:ident)*) => {
        impl Error {
            /// The variant's name. It is stable, and the same in JavaScript.
            pub fn code(&self) -> &'static str {
                match self { $(Self::$variant { .. } => stringify!($variant),)* }
            }

            /// What else is known of it.
            pub fn details(&self) -> &Details {
                match self { $(Self::$variant(details))|* => details }
            }

            fn details_mut(&mut self) -> &mut Inner {
                match self { $(Self::$variant(details))|* => &mut details.0 }
            }
        }
    };
}

variants! {
    InvalidId InvalidEvent InvalidCursor InvalidArgument LimitExceeded TypeMismatch StaleCursor
    Conflict AlreadyExists Deleted Damaged Unreadable NewerFormat ReadOnly UnsafePath StorageFull
    OutcomeUnknown Unavailable Io VersionConflict Unsupported Diverged Trimmed InvalidArchive
    KeyReused Busy Interrupted DraftEnded NotFound Blocked Timeout
}

/// Generates the constructors that backends need.
macro_rules! constructors {
    ($($name:ident => $variant:ident($field:ident),)*) => {
        impl Error {$(
            #[doc = concat!("Makes an [`Error::", stringify!($variant), "`].")]
            pub fn $name($field: impl fmt::Display) -> Self {
                Self::$variant(Details::new(&$field))
            }
        )*}
    };
}

constructors! {
    blocked => Blocked(cause),
    invalid_argument => InvalidArgument(cause),
    io => Io(cause),
    newer_format => NewerFormat(what),
    outcome_unknown => OutcomeUnknown(cause),
    storage_full => StorageFull(cause),
    unavailable => Unavailable(cause),
    unreadable => Unreadable(path),
    unsafe_path => UnsafePath(cause),
}

impl Error {
    /// Makes an [`Error::Timeout`], for an operation that waited for `awaited`.
    pub fn timeout(waited: Duration, awaited: &str) -> Self {
        let seconds = Timestamp::from_duration(waited);
        Self::Timeout(Details::new(&format_args!(
            "gave up after waiting {seconds} s for {awaited}"
        )))
    }

    #[doc(hidden)]
    pub fn diverged(what: impl fmt::Display) -> Self {
        Self::Diverged(Details::new(&what))
    }

    #[doc(hidden)]
    pub fn already_exists(id: &SessionId) -> Self {
        Self::AlreadyExists(Details::none()).in_session(id)
    }

    pub(crate) fn invalid_event(cause: impl fmt::Display) -> Self {
        Self::InvalidEvent(Details::new(&cause))
    }

    pub(crate) fn over_limit(limit: u64, unit: &str) -> Self {
        Self::LimitExceeded(Details::new(&format_args!("{limit} {unit}")))
    }

    pub(crate) fn mismatch(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::TypeMismatch(Details::new(&format_args!(
            "{what} doesn't fit the type asked for: {cause}"
        )))
    }

    pub(crate) fn unsupported(capability: Capability) -> Self {
        Self::Unsupported(Details::new(&capability.name()).with(Fact::Capability(capability)))
    }

    pub(crate) fn stale(cursor: Cursor) -> Self {
        Self::StaleCursor(Details::of_cursor(cursor))
    }

    pub(crate) fn conflict(expected: Cursor, actual: Cursor) -> Self {
        let cause = format_args!("expected the log to end at {expected}, but it ends at {actual}");
        Self::Conflict(Details::new(&cause).with(Fact::Cursor(actual)))
    }

    pub(crate) fn version_conflict(name: &str, expected: u64, actual: u64) -> Self {
        let name = name.escape_default();
        let cause = format_args!(
            "expected version {expected} of the document \"{name}\", but it is at {actual}"
        );
        Self::VersionConflict(Details::new(&cause).with(Fact::Version(actual)))
    }

    pub(crate) fn damaged(damage: Damage) -> Self {
        Self::Damaged(Details::new(&damage).with(Fact::Damage(damage)))
    }

    pub(crate) fn deleted() -> Self {
        Self::Deleted(Details::none())
    }

    pub(crate) fn not_found(what: &str) -> Self {
        Self::NotFound(Details::new(&what))
    }

    /// The session that it is about, if the call had one.
    pub fn session(&self) -> Option<&SessionId> {
        self.details().subject().session.as_ref()
    }

    /// The line of the caller's input that it is about, from 1, if the input was JSON Lines.
    pub fn line(&self) -> Option<u64> {
        self.details().subject().line
    }

    /// Names the session that the error is about, unless it names one already.
    #[must_use]
    pub fn in_session(mut self, id: &SessionId) -> Self {
        self.details_mut().subject.session.get_or_insert_with(|| id.clone());
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.details_mut().subject.line = Some(line);
        self
    }
}

/// What is known of an [`Error`] beside its kind.
///
/// It is one pointer. A larger error is copied at every `?`, which makes the wasm a tenth larger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details(Box<Inner>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inner {
    subject: Subject,
    cause: String,
    fact: Option<Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fact {
    Cursor(Cursor),
    Version(u64),
    Damage(Damage),
    Capability(Capability),
}

impl Details {
    #[cold]
    pub(crate) fn new(cause: &dyn fmt::Display) -> Self {
        let subject = Subject { session: None, line: None };
        Self(Box::new(Inner { subject, cause: alloc::format!("{cause}"), fact: None }))
    }

    pub(crate) fn none() -> Self {
        Self::new(&"")
    }

    pub(crate) fn of_cursor(cursor: Cursor) -> Self {
        Self::new(&cursor).with(Fact::Cursor(cursor))
    }

    fn with(mut self, fact: Fact) -> Self {
        self.0.fact = Some(fact);
        self
    }

    fn subject(&self) -> &Subject {
        &self.0.subject
    }

    fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Where the log ends, in a `Conflict`; the first use of the key, in `KeyReused`; and the cursor
    /// that was passed, in `StaleCursor` and `Trimmed`.
    pub fn cursor(&self) -> Option<Cursor> {
        if let Some(Fact::Cursor(cursor)) = self.0.fact { Some(cursor) } else { None }
    }

    /// The version that the document is at, in a `VersionConflict`.
    pub fn version(&self) -> Option<u64> {
        if let Some(Fact::Version(version)) = self.0.fact { Some(version) } else { None }
    }

    /// Where and how, in `Damaged`.
    pub fn damage(&self) -> Option<Damage> {
        if let Some(Fact::Damage(damage)) = self.0.fact { Some(damage) } else { None }
    }

    /// What the backend lacks, in `Unsupported`.
    pub fn capability(&self) -> Option<Capability> {
        if let Some(Fact::Capability(capability)) = self.0.fact { Some(capability) } else { None }
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.subject(), self.cause())
    }
}

/// What an [`Error`] is about. It prints as the start of the message.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Subject {
    session: Option<SessionId>,
    line: Option<u64>,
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
