//! What the IndexedDB modules of `js/` export. Offsets and generations are numbers below 2^53 there.

use alloc::{string::String, vec::Vec};

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::tabs::Held;

#[wasm_bindgen(module = "/js/connection.js")]
extern "C" {
    #[derive(Debug)]
    pub(crate) type Connection;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(name: &str, timeout_ms: f64) -> Connection;
    #[wasm_bindgen(method, setter = timeoutMs)]
    pub(crate) fn set_timeout_ms(this: &Connection, timeout_ms: f64);
    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Connection);
}

#[wasm_bindgen(module = "/js/transactions.js")]
extern "C" {
    pub(crate) type Transactions;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(connection: &Connection) -> Transactions;
}

#[wasm_bindgen(module = "/js/objects.js")]
extern "C" {
    pub(crate) fn unique() -> f64;

    #[derive(Debug)]
    pub(crate) type Objects;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(transactions: &Transactions) -> Objects;
    /// Resolves to an array of [`Stored`] or `undefined`.
    #[wasm_bindgen(method)]
    pub(crate) fn read(this: &Objects, reads: Array) -> Promise;
    /// Resolves to an array of strings.
    #[wasm_bindgen(method)]
    pub(crate) fn list(this: &Objects, folder: &str) -> Promise;
    /// Resolves to an array of keys, each followed by its time.
    #[wasm_bindgen(method)]
    pub(crate) fn latest(
        this: &Objects,
        namespace: Option<&str>,
        until: f64,
        count: usize,
    ) -> Promise;

    pub(crate) type Commit;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(namespace: Option<&str>) -> Commit;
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

#[wasm_bindgen(module = "/js/commits.js")]
extern "C" {
    #[derive(Debug)]
    pub(crate) type Committer;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(name: &str, transactions: &Transactions) -> Committer;
    /// Resolves to an [`Outcome`].
    #[wasm_bindgen(method)]
    pub(crate) fn commit(
        this: &Committer,
        commit: Commit,
        strict: bool,
        lock: Option<Held>,
    ) -> Promise;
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
    /// The fairness lock, after a conflict.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn lock(this: &Outcome) -> Option<Held>;

    pub(crate) type Failure;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn name(this: &Failure) -> String;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn message(this: &Failure) -> String;
    /// Only in a `TimeoutError`.
    #[wasm_bindgen(method, getter = waitedMs)]
    pub(crate) fn waited_ms(this: &Failure) -> f64;
}
