//! Any JSON Lines, whoever wrote them, as pure functions over bytes.
//!
//! A byte order mark, CRLF and blank lines are accepted. A logkeel log is recognised by its first
//! lines, and is then verified like one. A [`Cleaner`] makes JSON Lines of a file in another form.

mod bounds;
mod clean;
mod decode;
mod events;
mod sniff;
mod tail;

pub use bounds::TailBounds;
pub use clean::{Cleaner, Skipped};
pub use decode::{Decoded, Decoder, Entry};
pub use events::Events;
pub use tail::Tail;

pub(crate) use bounds::Bounds;
pub(crate) use sniff::{Format, Sniffer};
