//! The pure layer. Events cross as their JSON text.

use js_sys::Uint8Array;
use logkeel_core::log::{self, Decoded, Decoder, Encoder, Recovery, Search, Seek};
use logkeel_core::wire::{Object, Wire, WithRaw};
use logkeel_core::{ArchiveImport, Cursor, Result, SessionId};
use wasm_bindgen::JsValue;

use super::args::Args;
use super::{Handle, handle};

pub(super) fn call(name: &str, this: &Handle, args: &mut Args) -> Result<Option<JsValue>> {
    Ok(Some(match name {
        "validateSessionId" => SessionId::new(&args.text()).map(|_| JsValue::UNDEFINED)?,
        "isArchive" => ArchiveImport::is_archive(&args.bytes()).into(),
        "decodeTail" => {
            decode_tail(&args.bytes(), args.count("offset")?.unwrap_or_default()).into()
        }
        "recover" => {
            let end = end_of(&args.bytes());
            Object(&[("cursor", &end.cursor()), ("committed", &end.torn().start)]).to_wire().into()
        }
        "seek" => {
            let log = args.bytes();
            Seek::new(args.text().parse()?, &end_of(&log)).run(&log)?.offset().to_wire().into()
        }

        "encoder" => handle(Encoder::after(args.cursor()?.unwrap_or(Cursor::START))?),
        "encoderAtEnd" => handle(end_of(&args.bytes()).encoder()?),
        "encode" => {
            let (events, ts) = (args.jsons()?, args.time()?.unwrap_or_default());
            this.get::<Encoder>().push(&events, ts)?.to_string().into()
        }
        "encoded" => Uint8Array::from(&this.get::<Encoder>().take()[..]).into(),

        "decoder" => handle(Decoder::new()),
        "decode" => to_wire(&this.get::<Decoder>().push(&args.bytes())),
        "decodeEnd" => to_wire(&std::mem::take(&mut *this.get::<Decoder>()).finish()),
        _ => return Ok(None),
    }))
}

fn decode_tail(bytes: &[u8], offset: u64) -> String {
    let window = log::decode_tail(bytes, offset);
    let members: [(_, &dyn Wire); 4] = [
        ("records", &WithRaw(&window.records, true)),
        ("damage", &window.damage),
        ("truncated", &window.truncated),
        ("unterminated", &(window.unterminated.len() as u64)),
    ];
    Object(&members).to_wire()
}

fn end_of(log: &[u8]) -> log::End {
    Recovery::new(log.len() as u64).run(log)
}

fn to_wire(decoded: &Decoded) -> JsValue {
    let records = WithRaw(&decoded.records, true);
    Object(&[("records", &records), ("damage", &decoded.damage), ("torn", &decoded.torn)])
        .to_wire()
        .into()
}
