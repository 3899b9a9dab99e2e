//! The arguments of a call, taken in order. TypeScript has checked their types.

use js_sys::{Array, Uint8Array};
use logkeel_core::{Cursor, Error, Json, Result, Timestamp};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::{JsCast, JsValue};

use super::Handle;

pub(super) struct Args {
    values: Array,
    taken: u32,
}

impl Args {
    pub(super) fn new(values: Array) -> Self {
        Self { values, taken: 0 }
    }

    fn next(&mut self) -> JsValue {
        self.taken += 1;
        self.values.get(self.taken - 1)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.taken >= self.values.length()
    }

    /// An array, as arguments of its own. It has none if it is left out.
    pub(super) fn list(&mut self) -> Self {
        let list = self.next();
        Self::new(if list.is_undefined() { Array::new() } else { list.unchecked_into() })
    }

    pub(super) fn flag(&mut self) -> bool {
        self.next().is_truthy()
    }

    pub(super) fn maybe_text(&mut self) -> Option<String> {
        self.next().as_string()
    }

    pub(super) fn text(&mut self) -> String {
        self.maybe_text().unwrap_or_default()
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = String> + use<> {
        let mut list = self.list();
        std::iter::from_fn(move || list.maybe_text())
    }

    pub(super) fn json(&mut self) -> Result<Option<Json>> {
        self.maybe_text().as_deref().map(Json::from_raw).transpose()
    }

    pub(super) fn jsons(&mut self) -> Result<Vec<Json>> {
        self.texts().map(|text| Json::from_raw(&text)).collect()
    }

    pub(super) fn bytes(&mut self) -> Vec<u8> {
        self.next().unchecked_into::<Uint8Array>().to_vec()
    }

    pub(super) fn handle(&mut self) -> Handle {
        Handle::try_from_js_value_ref(&self.next()).expect("its type was checked")
    }

    pub(super) fn number(&mut self) -> Option<f64> {
        self.next().as_f64()
    }

    pub(super) fn time(&mut self) -> Result<Option<Timestamp>> {
        self.number().map(Timestamp::from_secs_f64).transpose()
    }

    pub(super) fn cursor(&mut self) -> Result<Option<Cursor>> {
        self.maybe_text().as_deref().map(str::parse).transpose()
    }

    /// An option that counts something. `Infinity` is as good as any large number.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "checked first")]
    pub(super) fn count(&mut self, name: &str) -> Result<Option<u64>> {
        match self.number() {
            Some(value) if value.is_nan() || value < 0.0 || value.fract() > 0.0 => {
                Err(Error::invalid_argument(format!("{name} must be a whole number, 0 or more")))
            }
            value => Ok(value.map(|value| value as u64)),
        }
    }

    pub(super) fn limit(&mut self, name: &str) -> Result<Option<usize>> {
        Ok(self.count(name)?.map(|limit| limit.try_into().unwrap_or(usize::MAX)))
    }
}

/// Setting an operation's options, if they were given.
pub(super) trait Options: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    fn when(self, is_set: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if is_set { set(self) } else { self }
    }
}

impl<T> Options for T {}
