//! Turning JavaScript's values into the protocol's.

use logkeel::limits;
use logkeel_protocol::{Handle, List, Value};
use napi::bindgen_prelude::{
    Array, FromNapiValue, Function, JsObjectValue, Object, Uint8ArraySlice,
};
use napi::{JsString, JsValue, Result, Unknown, ValueType};
use napi_derive::napi;

/// The functions of `bindings/web/engine/values.js`, so that both engines class objects alike. Other values are
/// classed here, to spare a call for each event.
#[napi(object, object_to_js = false)]
#[expect(missing_debug_implementations, reason = "a function is not printable")]
#[expect(missing_docs, reason = "that file explains and names them")]
pub struct Inspector<'a> {
    pub kind_of: Function<'a, Unknown<'a>, u8>,
    pub bytes_of: Function<'a, Unknown<'a>, Uint8ArraySlice<'a>>,
    pub elements_of: Function<'a, Unknown<'a>, Array<'a>>,
    pub names_of: Function<'a, Unknown<'a>, Array<'a>>,
}

// What `kind_of` gives, as in that file's `KINDS`.
const BYTES: u8 = 6;
const LIST: u8 = 7;
const OBJECT: u8 = 8;

/// What converting the values of one call needs.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) inspector: &'a Inspector<'a>,
    pub(crate) take_handle: fn(Unknown<'_>) -> Option<Handle>,
}

/// A value whose getter or iterator throws counts as one of the wrong type.
pub(crate) fn from_js<'a>(value: Unknown<'a>, context: Context<'a>) -> Value<'a> {
    try_from_js(value, context).unwrap_or(Value::Other)
}

fn try_from_js<'a>(value: Unknown<'a>, context: Context<'a>) -> Result<Value<'a>> {
    let inspector = context.inspector;
    Ok(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Absent,
        ValueType::Boolean => Value::Flag(bool::from_unknown(value)?),
        ValueType::Number => Value::Number(f64::from_unknown(value)?),
        ValueType::String => text(value)?,
        _ if value.is_array()? => Value::List(list(Array::from_unknown(value)?, context)),
        _ => match inspector.kind_of.call(value)? {
            BYTES => Value::Bytes(inspector.bytes_of.call(value)?.to_vec()),
            LIST => Value::List(list(inspector.elements_of.call(value)?, context)),
            OBJECT => Value::Object(Box::new(JsObject { value, context })),
            _ => Value::Other,
        },
    })
}

fn text<'a>(value: Unknown<'_>) -> Result<Value<'a>> {
    let string = JsString::from_unknown(value)?;
    if string.utf16_len()? > limits::EVENT_BYTES {
        return Ok(Value::OversizedText);
    }
    let text = String::from_unknown(value)?;
    // Node-API turns half of a surrogate pair into this character, so only a text with one needs a closer look.
    let is_ill_formed = text.contains(char::REPLACEMENT_CHARACTER)
        && String::from_utf16(&string.into_utf16()?).is_err();
    Ok(if is_ill_formed { Value::IllFormedText } else { Value::Text(text) })
}

fn list<'a>(array: Array<'a>, context: Context<'a>) -> List<'a> {
    Box::new((0..array.len()).map(move |index| {
        array.get_element(index).map_or(Value::Other, |element| from_js(element, context))
    }))
}

struct JsObject<'a> {
    value: Unknown<'a>,
    context: Context<'a>,
}

impl<'a> JsObject<'a> {
    fn member(&self, name: &str) -> Result<Unknown<'a>> {
        Object::from_unknown(self.value)?.get_named_property_unchecked(name)
    }
}

impl<'a> logkeel_protocol::Object<'a> for JsObject<'a> {
    fn names(&self) -> List<'a> {
        match self.context.inspector.names_of.call(self.value) {
            Ok(names) => list(names, self.context),
            Err(_) => Box::new(std::iter::once(Value::Other)),
        }
    }

    fn get(&self, name: &str) -> Value<'a> {
        self.member(name).map_or(Value::Other, |member| from_js(member, self.context))
    }

    fn take_handle(&self) -> Option<Handle> {
        (self.context.take_handle)(self.member("handle").ok()?)
    }
}
