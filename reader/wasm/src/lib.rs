//! `logkeel-reader` for the app. Results cross as JSON text, whose types are in `www/src/conversation/reader.ts`.

#![cfg(target_family = "wasm")]

mod conversation;
mod intake;
mod search;

use logkeel_reader::Place;
use serde::Serialize;

pub use self::conversation::{Base, Conversation, format_of, revises};
pub use self::intake::Intake;
pub use self::search::Search;

/// The place of the record `seq`. With 0, the event is in no record of the session.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "a seq is a whole number below 2^53"
)]
fn place(seq: f64) -> Place {
    Place { cursor: (seq > 0.0).then(|| (seq as u64).into()), ts: None }
}

fn seq_of(place: Place) -> u64 {
    place.cursor.map_or(0, logkeel_core::Cursor::seq)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("strings and numbers serialise")
}
