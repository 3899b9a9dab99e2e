//! What the IndexedDB modules of `js/` export. Offsets and generations are numbers below 2^53 there.

use alloc::string::String;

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

#[wasm_bindgen(module = "/js/layout.js")]
extern "C" {
    pub(crate) fn unique() -> f64;

    pub(crate) type Layout;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new() -> Layout;
}

#[wasm_bindgen(module = "/js/transactions.js")]
extern "C" {
    pub(crate) type Transactions;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(connection: &Connection, layout: Layout) -> Transactions;
}

#[wasm_bindgen(module = "/js/sharing.js")]
extern "C" {
    pub(crate) type SharedTransactions;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(transactions: Transactions) -> SharedTransactions;
}

#[wasm_bindgen(module = "/js/reads.js")]
extern "C" {
    #[derive(Debug)]
    pub(crate) type Reader;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(transactions: &SharedTransactions) -> Reader;
    /// Resolves to an array of [`Stored`] or `undefined`.
    #[wasm_bindgen(method)]
    pub(crate) fn read(this: &Reader, reads: Array) -> Promise;
    /// Resolves to an array of strings.
    #[wasm_bindgen(method)]
    pub(crate) fn list(this: &Reader, folder: &str) -> Promise;
}

// Each query resolves to one array, in which a session's name is followed by its time and its summary.
#[wasm_bindgen(module = "/js/session-index.js")]
extern "C" {
    #[derive(Debug)]
    pub(crate) type SessionIndex;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(transactions: &SharedTransactions) -> SessionIndex;
    #[wasm_bindgen(method)]
    pub(crate) fn latest(this: &SessionIndex, namespace: &str, until: f64, count: usize)
    -> Promise;
    #[wasm_bindgen(method)]
    pub(crate) fn owned(
        this: &SessionIndex,
        namespace: &str,
        owner: f64,
        until: f64,
        count: usize,
    ) -> Promise;
    #[wasm_bindgen(method)]
    pub(crate) fn due(this: &SessionIndex, namespace: &str, time: f64) -> Promise;
}

#[wasm_bindgen(module = "/js/commits.js")]
extern "C" {
    pub(crate) type Commit;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new() -> Commit;
    #[wasm_bindgen(method)]
    pub(crate) fn check(this: &Commit, key: &str, generation: Option<f64>, length: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn summary(this: &Commit, key: &str, text: &str, owner: f64, due: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn log(this: &Commit, key: &str, keep: f64, bytes: Uint8Array, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn blob(this: &Commit, key: &str, bytes: Uint8Array, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn rename(this: &Commit, from: &str, to: &str, time: Option<f64>);
    #[wasm_bindgen(method)]
    pub(crate) fn remove(this: &Commit, key: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn summarise(this: &Commit, key: &str, generation: f64, length: f64);

    #[derive(Debug)]
    pub(crate) type Committer;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(
        name: &str,
        transactions: &SharedTransactions,
        index: &SessionIndex,
    ) -> Committer;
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
    /// The bytes that were read, as an array of `Uint8Array`s. It is only in the result of a read.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn parts(this: &Stored) -> Array;

    pub(crate) type Outcome;
    #[wasm_bindgen(method, getter = isApplied)]
    pub(crate) fn is_applied(this: &Outcome) -> bool;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn version(this: &Outcome) -> Option<Stored>;
    /// The fairness lock, after most conflicts.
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
