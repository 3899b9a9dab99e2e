//! What a call gives to JavaScript. `ts/addon.ts` has the same types.

use logkeel::Error;
use logkeel::wire::Wire;
use napi::bindgen_prelude::{Either6, Uint8Array};
use napi_derive::napi;

use crate::pieces::Pieces;

/// JSON text, long JSON text, bytes, a failure, an instance of a class `T` of the addon's, or `undefined`.
pub(crate) type Answer<T> = Either6<String, Pieces, Uint8Array, Failure, T, ()>;

/// An error, as its JSON text. It is a value and not an exception, since Node-API can only reject a promise with
/// an error of its own making.
#[napi(object, object_from_js = false)]
#[derive(Debug)]
pub struct Failure {
    /// The JSON text.
    pub error: String,
}

pub(crate) fn json<T>(text: String) -> Answer<T> {
    Pieces::of(&text).map_or(Either6::A(text), Either6::B)
}

pub(crate) fn bytes<T>(bytes: Vec<u8>) -> Answer<T> {
    Either6::C(bytes.into())
}

pub(crate) fn failure<T>(error: &Error) -> Answer<T> {
    Either6::D(Failure { error: error.to_wire() })
}

pub(crate) fn instance<T>(instance: T) -> Answer<T> {
    Either6::E(instance)
}

pub(crate) fn nothing<T>() -> Answer<T> {
    Either6::F(())
}
