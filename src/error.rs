//! The one error type.

use alloc::{boxed::Box, string::String, sync::Arc};
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

use crate::{Capability, Cursor, Damage, SessionId, Timestamp};

/// The result of anything that can fail in logkeel.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Declares [`Error`] from its variants, each with the text before and after the cause in its message.
macro_rules! errors {
    ($($(#[$doc:meta])* $variant:ident: $before:literal _ $after:literal,)*) => {
        /// Why an operation failed. Unless it is [`Error::OutcomeUnknown`], no record was stored or removed,
        /// except that the import of an archive keeps the sessions that it has finished.
        ///
        /// The message says which session, what happened and what to do. Programs should match on the
        /// variant or on [`Error::code`].
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Error {
            $($(#[$doc])* $variant(Details),)*
        }

        impl Error {
            /// The variant's name. It is stable, and the same in JavaScript.
            pub fn code(&self) -> &'static str {
                self.texts()[0]
            }

            /// The error with this code and cause, if this version has that code.
            #[doc(hidden)]
            pub fn from_code(code: &str, cause: &dyn fmt::Display) -> Option<Self> {
                match code {
                    $(stringify!($variant) => Some(Self::$variant(Details::new(cause))),)*
                    _ => None,
                }
            }

            /// What else is known of it.
            pub fn details(&self) -> &Details {
                match self { $(Self::$variant(details))|* => details }
            }

            fn details_mut(&mut self) -> &mut Inner {
                match self { $(Self::$variant(details))|* => &mut details.0 }
            }

            fn texts(&self) -> &'static [&'static str; 3] {
                match self { $(Self::$variant(_) => &[stringify!($variant), $before, $after],)* }
            }
        }
    };
}

errors! {
    /// The text is not a session ID.
    InvalidId: "invalid session ID: " _ "; use 1 to 200 of A-Z a-z 0-9 _ -",
    /// An event, a document or a fact is not JSON.
    InvalidEvent: "not valid JSON: " _ "",
    /// The text is not a cursor.
    InvalidCursor: "\"" _ "\" is not a cursor; pass a record's cursor, like 7-1a2b3c4d, or its seq",
    /// An option is out of its range.
    InvalidArgument: "" _ "",
    /// The input is past one of the [limits](crate::limits).
    LimitExceeded: "over the limit of " _ "; split it, or store it elsewhere",
    /// An event or another value is sound, but doesn't fit the type asked for.
    TypeMismatch: "" _ "",
    /// The history that the cursor names is not this session's.
    StaleCursor: "cursor " _ " is not in this log, whose history has changed or is another's; read again with no cursor",
    /// Records after the cursor have been trimmed.
    Trimmed: "records after cursor " _ " have been trimmed; read again with no cursor",
    /// A conditional append found another last record.
    Conflict: "" _ "; read what is new and try again",
    /// A conditional write found another version of its document.
    VersionConflict: "" _ "; read it and try again",
    /// The backend lacks a capability.
    Unsupported: "this backend doesn't support " _ "; use one that does",
    /// What is imported does not continue the copy that the store has.
    Diverged: "" _ "; ask to replace the copy",
    /// An archive was cut short or altered, or is none.
    InvalidArchive: "the archive " _ "; export it again",
    /// A retry key came with other events than the first time.
    KeyReused: "the retry key was used for other events, at " _ "; use a new key",
    /// The session's draft has a writer.
    Busy: "" _ "its draft is being written; follow that one, or wait until it ends",
    /// The session has a draft whose writer is gone.
    Interrupted: "" _ "it has an interrupted draft; resume that, and commit or discard it",
    /// The draft is no longer this writer's.
    DraftEnded: "" _ "the draft was committed, discarded or released; start or resume one",
    /// What was to be copied is not there.
    NotFound: "" _ " doesn't exist; list what there is",
    /// An import found records in its session, or a fork found a session with its ID.
    AlreadyExists: "" _ "it already exists; choose another ID, or delete or replace it",
    /// Someone else deleted the session, or removed its namespace, after this handle had seen it.
    Deleted: "" _ " was deleted; ask the store for a new handle to use it again",
    /// A line of the log is damaged.
    Damaged: "" _ "; a salvage read returns the good records, and a repair keeps them",
    /// Something stored beside the logs is damaged.
    Unreadable: "" _ " is damaged; restore it from a backup, or repair its session",
    /// A later version of logkeel wrote this.
    NewerFormat: "" _ " was written in a newer format; upgrade logkeel",
    /// The store was opened read-only.
    ReadOnly: "" _ "the store was opened read-only; open it for writing",
    /// A path leaves the root, or leads through a symlink or to a special file.
    UnsafePath: "refusing " _ "; only plain files and folders beneath the root are opened",
    /// The disk or the origin's quota is full.
    StorageFull: "storage is full (" _ "); free some space and try again",
    /// The write is either whole or absent, and the backend can't say which.
    OutcomeUnknown: "the write may or may not be stored (" _ "); read before repeating it",
    /// Another tab keeps the database from being opened.
    Blocked: "" _ "; close or reload the site's other tabs, and try again",
    /// Another writer was in the way for all of the store's [timeout](crate::op::Open::timeout).
    Timeout: "" _ "; try again, or set a longer timeout",
    /// The storage can't be used here or now.
    Unavailable: "storage is unavailable: " _ "",
    /// The hub serves another account than the one that this device is bound to.
    WrongAccount: "" _ "",
    /// The hub didn't accept the device's credentials.
    Unauthorized: "" _ "",
    /// The hub gave no answer.
    Unreachable: "" _ "",
    /// A message of the sync protocol was cut short or altered, or is none.
    InvalidMessage: "" _ "",
    /// Any other failure of the backend.
    Io: "" _ "",
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([_, before, after], details) = (self.texts(), self.details());
        write!(f, "{}{before}{}{after}", details.subject(), details.cause())
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.details().0.source.0.as_deref().map(|source| source as _)
    }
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
    unauthorized => Unauthorized(cause),
    unavailable => Unavailable(cause),
    unreachable => Unreachable(cause),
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

    #[doc(hidden)]
    pub fn invalid_event(cause: impl fmt::Display) -> Self {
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
        let name = crate::json::quote(name);
        let cause = format_args!(
            "expected version {expected} of the document {name}, but it is at {actual}"
        );
        Self::VersionConflict(Details::new(&cause).with(Fact::Version(actual)))
    }

    pub(crate) fn damaged(damage: Damage) -> Self {
        Self::Damaged(Details::new(&damage).with(Fact::Damage(damage)))
    }

    pub(crate) fn deleted() -> Self {
        Self::Deleted(Details::new(&"it"))
    }

    pub(crate) fn namespace_removed() -> Self {
        Self::Deleted(Details::new(&"the namespace"))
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

    /// Keeps the error that caused this one, such as an `io::Error`, as its
    /// [`source`](core::error::Error::source).
    #[must_use]
    pub fn with_source(self, source: impl core::error::Error + Send + Sync + 'static) -> Self {
        self.with_shared_source(Arc::new(source))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_shared_source(mut self, source: Arc<dyn core::error::Error + Send + Sync>) -> Self {
        self.details_mut().source = Source(Some(source));
        self
    }

    /// Takes over the source of `other`, whose message this error repeats.
    #[doc(hidden)]
    #[must_use]
    pub fn with_source_of(mut self, other: &Self) -> Self {
        self.details_mut().source = other.details().0.source.clone();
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
    source: Source,
}

/// The error that caused another. Its text is in the message, so comparing two errors ignores it.
#[derive(Clone, Debug)]
struct Source(Option<Arc<dyn core::error::Error + Send + Sync>>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}
// A source is only ever read, so a panic can't leave it half changed.
impl UnwindSafe for Source {}
impl RefUnwindSafe for Source {}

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
        Self(Box::new(Inner {
            subject,
            cause: alloc::format!("{cause}"),
            fact: None,
            source: Source(None),
        }))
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

    pub(crate) fn cause(&self) -> &str {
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
