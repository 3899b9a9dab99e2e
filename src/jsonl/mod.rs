//! Any JSON Lines, whoever wrote them, as pure functions over bytes.
//!
//! A byte order mark, CRLF and blank lines are accepted. A logkeel log is recognised by its first
//! lines, and is then verified like one.

mod bounds;
pub(crate) mod clean;
mod decode;
mod events;
mod sniff;
mod tail;

pub use bounds::TailBounds;
#[doc(hidden)]
pub use clean::Cleaner;
pub use decode::{Decoded, Decoder, Entry};
#[doc(hidden)]
pub use events::Events;
pub use tail::Tail;

pub(crate) use bounds::Bounds;
pub(crate) use sniff::{Format, Sniffer};
