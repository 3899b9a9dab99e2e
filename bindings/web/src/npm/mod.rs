//! What the npm package's TypeScript calls. None of it is public there.
//!
//! Results and errors cross as one JSON text each, so that a page of records costs one crossing and
//! one `JSON.parse`.

#![expect(
    unreachable_pub,
    missing_debug_implementations,
    reason = "wasm-bindgen exports only what is `pub`"
)]
#![expect(
    clippy::needless_pass_by_value,
    reason = "wasm-bindgen can't lend optional or listed strings"
)]

mod actor;
mod codec;
mod draft;
mod feed;
mod intake;
mod session;
mod store;
mod update;

use js_sys::Promise;
use logkeel_core::backend::BoxFuture;
use logkeel_core::wire::Wire;
use logkeel_core::{Cursor, Error, Json, Result, Timestamp};
use wasm_bindgen::JsValue;

/// An error on its way to JavaScript, as JSON text.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0.to_wire().into()
    }
}

fn promise(work: impl Future<Output = Result<JsValue>> + 'static) -> Promise {
    // Boxed, so that the rest is compiled once.
    fn start(work: BoxFuture<'static, Result<JsValue>>) -> Promise {
        wasm_bindgen_futures::future_to_promise(async {
            work.await.map_err(|error| Thrown(error).into())
        })
    }
    start(Box::pin(work))
}

/// The promise of an operation's result, as JSON text.
fn answer<T: Wire>(operation: impl IntoFuture<Output = Result<T>> + 'static) -> Promise {
    promise(async { Ok(operation.await?.to_wire().into()) })
}

fn time(seconds: Option<f64>) -> Result<Option<Timestamp>> {
    seconds.map(Timestamp::from_secs_f64).transpose()
}

fn cursor(text: Option<String>) -> Result<Option<Cursor>> {
    text.as_deref().map(str::parse).transpose()
}

fn events(texts: &[String]) -> Result<Vec<Json>> {
    texts.iter().map(|text| Json::from_raw(text)).collect()
}

/// Checks an option that counts something. `Infinity` is as good as any large number.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "checked first")]
fn count(name: &str, value: Option<f64>) -> Result<Option<u64>> {
    match value {
        Some(value) if value.is_nan() || value < 0.0 || value.fract() > 0.0 => {
            Err(Error::invalid_argument(format!("{name} must be a whole number, 0 or more")))
        }
        _ => Ok(value.map(|value| value as u64)),
    }
}

fn limit(name: &str, value: Option<f64>) -> Result<Option<usize>> {
    Ok(count(name, value)?.map(|limit| limit.try_into().unwrap_or(usize::MAX)))
}
