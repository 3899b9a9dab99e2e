//! Converting between JavaScript's values and the protocol's.

use alloc::{boxed::Box, string::String, vec};
use core::ops::Range;

use js_sys::{Array, JsString, Uint8Array};
use logkeel_protocol::{List, Object, Reply, Value};
use logkeel_web::wire::Wire;
use logkeel_web::{Result, limits};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/values.js")]
extern "C" {
    /// The index of the value's kind in that file's `KINDS`.
    #[wasm_bindgen(js_name = kindOf)]
    fn kind_of(value: &JsValue, longest_text: usize) -> u8;
    #[wasm_bindgen(js_name = bytesOf)]
    fn bytes_of(view: &JsValue) -> Uint8Array;
    #[wasm_bindgen(js_name = elementsOf)]
    fn elements_of(iterable: &JsValue) -> Array;
    #[wasm_bindgen(js_name = namesOf)]
    fn names_of(object: &JsValue) -> Array;
    #[wasm_bindgen(js_name = memberOf)]
    fn member_of(object: &JsValue, name: &str) -> JsValue;
    #[wasm_bindgen(js_name = encodeInto)]
    fn encode_into(text: &JsString, room: &mut [u8]) -> usize;
}

/// wasm-bindgen copies a string one character at a time. At these lengths `TextEncoder` is several times as fast, and
/// room for its longest result costs little.
const ENCODED_LENGTHS: Range<usize> = 128..1 << 20;

/// A value that stays in the wasm while JavaScript refers to it.
#[wasm_bindgen]
#[expect(missing_debug_implementations, reason = "what it holds need not be printable")]
pub struct Handle(pub(crate) logkeel_protocol::Handle);

pub(crate) fn from_js(value: JsValue) -> Value<'static> {
    match kind_of(&value, limits::EVENT_BYTES) {
        0 => Value::Absent,
        1 => Value::Flag(value.is_truthy()),
        2 => Value::Number(value.as_f64().unwrap_or(f64::NAN)),
        3 => Value::Text(text(&value.unchecked_into())),
        4 => Value::IllFormedText,
        5 => Value::OversizedText,
        6 => Value::Bytes(bytes_of(&value).to_vec()),
        7 => Value::List(list(elements_of(&value))),
        8 => Value::Object(Box::new(JsObject(value))),
        _ => Value::Other,
    }
}

fn text(string: &JsString) -> String {
    let length = string.length() as usize;
    if !ENCODED_LENGTHS.contains(&length) {
        return string.into();
    }
    let mut room = vec![0; 3 * length];
    let written = encode_into(string, &mut room);
    simdutf8::basic::from_utf8(&room[..written]).expect("TextEncoder writes UTF-8").into()
}

fn list(array: Array) -> List<'static> {
    Box::new((0..array.length()).map(move |index| from_js(array.get(index))))
}

struct JsObject(JsValue);

impl Object<'static> for JsObject {
    fn names(&self) -> List<'static> {
        list(names_of(&self.0))
    }

    fn get(&self, name: &str) -> Value<'static> {
        from_js(member_of(&self.0, name))
    }

    fn take_handle(&self) -> Option<logkeel_protocol::Handle> {
        Handle::try_from_js_value_ref(&member_of(&self.0, "handle")).map(|handle| handle.0)
    }
}

pub(crate) fn to_js(reply: Result<Reply>) -> Result<JsValue, JsValue> {
    Ok(match reply.map_err(|error| error.to_wire())? {
        Reply::Nothing => JsValue::UNDEFINED,
        Reply::Json(text) => crate::ascii::escaped(&text).unwrap_or(text).into(),
        Reply::Bytes(bytes) => Uint8Array::from(&bytes[..]).into(),
        Reply::Handle(handle) => Handle(handle).into(),
        Reply::Later(work) => {
            wasm_bindgen_futures::future_to_promise(async { to_js(work.await) }).into()
        }
    })
}
