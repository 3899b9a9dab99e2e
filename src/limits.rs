//! The limits on input. Going past one gives [`Error::LimitExceeded`](crate::Error), or
//! `InvalidId` for an ID.

/// Bytes in one event's JSON text, without white space between tokens.
pub const EVENT_BYTES: usize = 64 << 20;

/// Levels of arrays and objects in one event. `serde_json` can read 127.
pub const EVENT_DEPTH: usize = 120;

/// Characters in a session ID.
pub const ID_CHARS: usize = 200;

/// The largest byte bound of a tail.
pub const TAIL_BYTES: u64 = 16 << 20;

/// Bytes in an attachment.
pub const ATTACHMENT_BYTES: u64 = 1 << 30;

/// How many last records a retry key is looked for in.
pub const RETRY_RECORDS: u64 = 1000;

/// The most places of damage that one result lists. Further damage is skipped in the same way, but not
/// listed.
pub const LISTED_DAMAGE: usize = 10_000;

/// The highest `seq`: the last integer that JavaScript holds exactly.
pub const SEQ: u64 = (1 << 53) - 1;

/// How long an operation waits for other writers, unless its store was opened with another
/// [`timeout`](crate::op::Open::timeout).
pub const TIMEOUT: core::time::Duration = core::time::Duration::from_secs(10);

/// Bytes in one request of [sync](crate::sync). Content that is larger travels in pieces.
#[cfg(feature = "sync")]
pub const SYNC_MESSAGE_BYTES: usize = 4 << 20;

/// Bytes in one run of records that a hub takes in pieces.
#[cfg(feature = "sync")]
pub const SYNC_UPLOAD_BYTES: u64 = 8 << 30;

/// The longest line: an event and its envelope.
pub(crate) const LINE_BYTES: usize = EVENT_BYTES + 1024;
