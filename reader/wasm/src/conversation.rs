//! Reading a log as a conversation.

use logkeel_reader::{Entry, Format, Item};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{place, seq_of, to_json};

/// The most entries in one result.
const PAGE_ENTRIES: usize = 200;

/// The name of the format that an event shows its log to have, if any.
#[wasm_bindgen(js_name = formatOf)]
pub fn format_of(event: &str) -> Option<String> {
    Format::of_event(event).map(|format| format.name().into())
}

/// Whether a log of this format can only be read from its start.
#[wasm_bindgen]
pub fn revises(format: &str) -> bool {
    Format::named(format).is_some_and(Format::revises)
}

/// A [`logkeel_reader::Conversation`].
#[wasm_bindgen]
#[derive(Debug)]
pub struct Conversation(logkeel_reader::Conversation);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    seq: u64,
    time: Option<u128>,
    model: Option<String>,
    items: Vec<Item>,
    is_taken_back: bool,
}

#[wasm_bindgen]
impl Conversation {
    /// With "" for the `format`, the events show it.
    #[wasm_bindgen(constructor)]
    pub fn new(format: &str) -> Self {
        Self(logkeel_reader::Conversation::new(Format::named(format)).with_images())
    }

    /// Takes the event of the next record.
    pub fn push(&mut self, seq: f64, event: &str) {
        self.0.push(place(seq), event);
    }

    /// Says that no more is coming for now.
    pub fn settle(&mut self) {
        self.0.settle();
    }

    /// The next entries that are settled and say something, or none once there are no more.
    pub fn take(&mut self) -> String {
        let entries = std::iter::from_fn(|| self.0.pop()).filter(|entry| !entry.items.is_empty());
        let reading = |Entry { place, time, model, items, is_taken_back }| Reading {
            seq: seq_of(place),
            time: time.map(|time| time.since_epoch().as_millis()),
            model,
            items,
            is_taken_back,
        };
        to_json(&entries.take(PAGE_ENTRIES).map(reading).collect::<Vec<_>>())
    }
}

/// A [`logkeel_reader::Base`].
#[wasm_bindgen]
#[derive(Debug)]
pub struct Base(logkeel_reader::Base);

#[wasm_bindgen]
impl Base {
    /// The base of the log that starts with `event`, if it has one.
    pub fn of(event: &str) -> Option<Self> {
        logkeel_reader::Base::of(event).map(Self)
    }

    /// Whether it is the log whose file has this name.
    #[wasm_bindgen(js_name = isNamed)]
    pub fn is_named(&self, name: &str) -> bool {
        self.0.is_named(name)
    }

    /// Whether an event of that log is part of the start.
    pub fn includes(&self, event: &str) -> bool {
        self.0.includes(event)
    }
}
