//! The pure layer. Events cross as their JSON text.

use logkeel_core::log::{self, Decoded, Decoder, Encoder, Recovery, Search, Seek};
use logkeel_core::wire::{Object, Wire, WithRaw};
use logkeel_core::{Cursor, SessionId, Timestamp};
use wasm_bindgen::prelude::*;

use super::{Thrown, count, cursor, events};

#[wasm_bindgen(js_name = validateSessionId)]
pub fn validate_session_id(id: &str) -> Result<(), Thrown> {
    Ok(SessionId::new(id).map(drop)?)
}

#[wasm_bindgen(js_name = sessionIdFromText)]
pub fn session_id_from_text(text: &str) -> String {
    SessionId::from_text(text).as_str().into()
}

#[wasm_bindgen(js_name = decodeTail)]
pub fn decode_tail(bytes: &[u8], offset: f64) -> Result<String, Thrown> {
    let window = log::decode_tail(bytes, count("offset", Some(offset))?.unwrap_or_default());
    let members: [(_, &dyn Wire); 4] = [
        ("records", &WithRaw(&window.records, true)),
        ("damage", &window.damage),
        ("truncated", &window.truncated),
        ("unterminated", &(window.unterminated.len() as u64)),
    ];
    Ok(Object(&members).to_wire())
}

fn end_of(log: &[u8]) -> log::End {
    Recovery::new(log.len() as u64).run(log)
}

#[wasm_bindgen]
pub fn recover(log: &[u8]) -> String {
    let end = end_of(log);
    Object(&[("cursor", &end.cursor()), ("committed", &end.torn().start)]).to_wire()
}

#[wasm_bindgen]
pub fn seek(log: &[u8], after: &str) -> Result<String, Thrown> {
    Ok(Seek::new(after.parse()?, &end_of(log)).run(log)?.offset().to_wire())
}

#[wasm_bindgen]
pub struct CoreEncoder(Encoder);

#[wasm_bindgen]
impl CoreEncoder {
    pub fn after(after: Option<String>) -> Result<Self, Thrown> {
        Ok(Self(Encoder::after(cursor(after)?.unwrap_or(Cursor::START))?))
    }

    pub fn continuing(log: &[u8]) -> Result<Self, Thrown> {
        Ok(Self(end_of(log).encoder()?))
    }

    pub fn push(&mut self, texts: Vec<String>, ts: f64) -> Result<String, Thrown> {
        Ok(self.0.push(&events(&texts)?, Timestamp::from_secs_f64(ts)?)?.to_string())
    }

    pub fn take(&mut self) -> Vec<u8> {
        self.0.take()
    }
}

#[wasm_bindgen]
#[derive(Default)]
pub struct CoreDecoder(Decoder);

#[wasm_bindgen]
impl CoreDecoder {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, chunk: &[u8]) -> String {
        to_json(&self.0.push(chunk))
    }

    pub fn finish(&mut self) -> String {
        to_json(&std::mem::take(&mut self.0).finish())
    }
}

fn to_json(decoded: &Decoded) -> String {
    let records = WithRaw(&decoded.records, true);
    Object(&[("records", &records), ("damage", &decoded.damage), ("torn", &decoded.torn)]).to_wire()
}
