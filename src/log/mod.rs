//! The log format, as pure functions over bytes. `docs/format.md` specifies it.
//!
//! ```
//! use logkeel_core::log::{Cursor, Decoder, Encoder};
//! use logkeel_core::{Json, Timestamp};
//!
//! let mut encoder = Encoder::after(Cursor::START)?;
//! encoder.push(&[Json::from_raw(r#"{ "text": "hi" }"#)?], Timestamp::from_millis(1500))?;
//! let bytes = encoder.take();
//! assert!(bytes.starts_with(br#"{"seq":1,"ts":1.5,"text":"hi","_":""#));
//!
//! let mut decoder = Decoder::new();
//! assert!(decoder.push(&bytes[..20]).records.is_empty());
//! let records = decoder.push(&bytes[20..]).records;
//! assert_eq!(records.first().map(|record| record.raw()), Some(r#"{"text":"hi"}"#));
//! # Ok::<(), logkeel_core::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | number, checksum and encode events | [`Encoder`] |
//! | read a log as it arrives | [`Decoder`] |
//! | read the last bytes of a log | [`decode_tail`] |
//! | find where a log really ends, and how to go on | [`Recovery`] |
//! | find a cursor without reading what is before it | [`Seek`] |
//!
//! The last two choose what to read, so they are [`Search`]es: they ask, and the caller fetches.

pub(crate) mod alone;
mod chain;
mod crc;
mod cursor;
mod cut;
mod damage;
mod decode;
mod encode;
mod frontier;
mod line;
mod lines;
mod position;
mod records;
mod recover;
mod retry_key;
mod runs;
mod seal;
mod search;
mod seek;

pub use cursor::Cursor;
pub use damage::{Damage, DamageKind};
pub use decode::{Decoded, DecodedTail, Decoder, decode_tail};
pub use encode::Encoder;
pub use position::Position;
pub use records::{Iter, Record, Records};
pub use recover::{End, Recovery};
pub use search::{Search, Step};
pub use seek::Seek;

pub(crate) use crc::crc;
pub(crate) use cut::{CountGaps, Cut, FindCut, Keep};
pub(crate) use decode::first_line_len;
pub(crate) use line::{Foreign, Sealed, continues};
pub(crate) use lines::{BOM, Line, Lines};
pub(crate) use retry_key::RetryKey;
pub(crate) use runs::{Edit, Run, Runs, Trust};
pub(crate) use seal::{MAX_BYTES as SEAL_BYTES, Seal, end_after, with_origin, write_checksum};
pub(crate) use search::FIRST_READ;
pub(crate) use seek::Bound;
