//! What `js/indexeddb.js` exports. Offsets and generations are numbers below 2^53 there.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::tabs::Held;

#[wasm_bindgen(module = "/js/indexeddb.js")]
extern "C" {
    pub(crate) fn unique() -> f64;

    #[derive(Clone, Debug)]
    pub(crate) type Database;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(name: &str, timeout_ms: f64) -> Database;
    #[wasm_bindgen(method, setter = timeoutMs)]
    pub(crate) fn set_timeout_ms(this: &Database, timeout_ms: f64);
    /// Resolves to an array of [`Stored`] or `undefined`.
    #[wasm_bindgen(method)]
    pub(crate) fn read(this: &Database, reads: Reads) -> Promise;
    /// Resolves to an array of strings.
    #[wasm_bindgen(method)]
    pub(crate) fn list(this: &Database, folder: &str) -> Promise;
    /// Resolves to an array of keys, each followed by its time.
    #[wasm_bindgen(method)]
    pub(crate) fn latest(this: &Database, until: f64, count: usize) -> Promise;
    /// Resolves to an [`Outcome`].
    #[wasm_bindgen(method)]
    pub(crate) fn commit(
        this: &Database,
        commit: Commit,
        strict: bool,
        turn: Option<Held>,
    ) -> Promise;
    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Database);

    pub(crate) type Reads;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new() -> Reads;
    #[wasm_bindgen(method)]
    pub(crate) fn range(this: &Reads, key: &str, start: f64, end: f64);
    #[wasm_bindgen(method)]
    pub(crate) fn last(this: &Reads, key: &str, count: f64);

    pub(crate) type Commit;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new() -> Commit;
    #[wasm_bindgen(method)]
    pub(crate) fn check(this: &Commit, key: &str, generation: Option<f64>, length: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn log(this: &Commit, key: &str, keep: f64, bytes: Uint8Array, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn blob(this: &Commit, key: &str, bytes: Uint8Array, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn rename(this: &Commit, from: &str, to: &str, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn remove(this: &Commit, key: &str);
}

// Plain objects, which no class of the glue names.
#[wasm_bindgen]
extern "C" {
    pub(crate) type Stored;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn generation(this: &Stored) -> f64;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn length(this: &Stored) -> f64;
    /// Only in the result of a read.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn bytes(this: &Stored) -> Vec<u8>;

    pub(crate) type Outcome;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn version(this: &Outcome) -> Option<Stored>;
    /// Present after a conflict.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn turn(this: &Outcome) -> Option<Held>;

    pub(crate) type Failure;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn name(this: &Failure) -> String;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn message(this: &Failure) -> String;
    /// Only in a `TimeoutError`.
    #[wasm_bindgen(method, getter = waitedMs)]
    pub(crate) fn waited_ms(this: &Failure) -> f64;
}
