//! Locks and hints between tabs and workers, on what `js/tabs.js` exports.

use js_sys::Promise;
use logkeel_core::backend::{Guard, Hints, Key};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/js/tabs.js")]
extern "C" {
    #[wasm_bindgen(js_name = hasLocks)]
    pub(crate) fn has_locks() -> bool;
    #[wasm_bindgen(js_name = takeLock)]
    pub(crate) fn take_lock(name: &str) -> Taking;
    /// Resolves to a boolean.
    #[wasm_bindgen(js_name = isLocked)]
    pub(crate) fn is_locked(name: &str) -> Promise;
    fn listen(name: &str, tell: &Closure<dyn Fn(JsValue)>) -> Held;

    #[derive(Debug)]
    pub(crate) type Announcer;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new(name: &str) -> Announcer;
    #[wasm_bindgen(method)]
    pub(crate) fn announce(this: &Announcer, keys: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Announcer);
}

#[wasm_bindgen]
extern "C" {
    pub(crate) type Taking;
    /// Resolves to whether the lock was free.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn taken(this: &Taking) -> Promise;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn lock(this: &Taking) -> Held;

    /// A lock, a fairness lock or a listener.
    pub(crate) type Held;
    #[wasm_bindgen(method)]
    fn release(this: &Held);
}

/// Releases what it holds when dropped, unless that was taken out.
pub(crate) struct Releasing(pub(crate) Option<Held>);

impl Drop for Releasing {
    fn drop(&mut self) {
        if let Some(held) = &self.0 {
            held.release();
        }
    }
}

/// Passes on what is announced under `name`.
pub(crate) fn watch(name: &str, hints: Hints) -> Guard {
    let tell = Closure::new(move |news: JsValue| match news.as_string() {
        Some(keys) => keys.lines().filter_map(Key::new).for_each(|key| hints.changed(&key)),
        None if news.is_truthy() => hints.unsure(),
        None => hints.tick(),
    });
    // In this order, so that the listener ends before its callback does.
    Guard::new((Releasing(Some(listen(name, &tell))), tell))
}
