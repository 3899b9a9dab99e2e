//! What the npm package's TypeScript calls. None of it is public there, and `ts/core.ts` has its types.
//!
//! The wasm is split in three parts, of which a page fetches those that it uses. An export would keep
//! its code in the first. So there is one, which takes an operation's name and asks each part that is
//! loaded.
//!
//! Results and errors cross as one JSON text each, so that a page of records costs one crossing and
//! one `JSON.parse`.

#![expect(
    unreachable_pub,
    missing_debug_implementations,
    reason = "wasm-bindgen exports only what is `pub`"
)]

mod actor;
mod args;
mod base;
mod codec;
mod editing;
mod feed;
mod tools;

use std::any::Any;
use std::cell::{RefCell, RefMut};

use js_sys::{Array, Promise};
use logkeel_core::backend::BoxFuture;
use logkeel_core::wire::Wire;
use logkeel_core::{Error, Result};
use wasm_bindgen::prelude::*;
use wasm_split_helpers::wasm_split;

use self::args::Args;

/// Runs an operation, or gives `None` if it has none of that name.
type Part = fn(&str, &Handle, &mut Args) -> Result<Option<JsValue>>;

/// It is a quarter of the size of the standard one.
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

thread_local! {
    static PARTS: RefCell<Vec<Part>> = RefCell::new([base::call as Part].into());
}

#[wasm_split(editing)]
fn editing_part() -> Part {
    editing::call
}

#[wasm_split(tools)]
fn tools_part() -> Part {
    tools::call
}

/// Takes up a part whose files have been instantiated.
#[wasm_bindgen(unchecked_return_type = "Promise<void>")]
pub fn link(is_tools: bool) -> Promise {
    promise(async move {
        let part = if is_tools { tools_part().await } else { editing_part().await };
        PARTS.with_borrow_mut(|parts| parts.push(part));
        Ok(JsValue::UNDEFINED)
    })
}

/// Any value that JavaScript holds on to.
#[wasm_bindgen]
pub struct Handle(RefCell<Box<dyn Any>>);

#[wasm_bindgen]
impl Handle {
    /// One that holds nothing, for the operations that need nothing.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self(RefCell::new(Box::new(())))
    }

    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn call(&self, name: &str, args: Array) -> Result<JsValue, JsValue> {
        let mut args = Args::new(args);
        let ask = |part: &Part| part(name, self, &mut args).transpose();
        let result = PARTS.with_borrow(|parts| parts.iter().find_map(ask));
        result.expect("a part is loaded before it is called").map_err(|error| thrown(&error))
    }
}

impl Handle {
    fn get<T: 'static>(&self) -> RefMut<'_, T> {
        RefMut::map(self.0.borrow_mut(), |held| held.downcast_mut().expect("its type was checked"))
    }

    /// Uses the handle up.
    fn take<T: 'static>(&self) -> T {
        *self.0.replace(Box::new(())).downcast().expect("its type was checked")
    }
}

fn handle(value: impl Any) -> JsValue {
    Handle(RefCell::new(Box::new(value))).into()
}

fn thrown(error: &Error) -> JsValue {
    error.to_wire().into()
}

fn promise(work: impl Future<Output = Result<JsValue>> + 'static) -> Promise {
    // Boxed, so that the rest is compiled once.
    fn start(work: BoxFuture<'static, Result<JsValue>>) -> Promise {
        wasm_bindgen_futures::future_to_promise(async {
            work.await.map_err(|error| thrown(&error))
        })
    }
    start(Box::pin(work))
}

/// The promise of an operation's result, converted.
fn later<T: 'static>(
    operation: impl IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>>,
    convert: impl FnOnce(T) -> JsValue + 'static,
) -> JsValue {
    let work = operation.into_future();
    promise(async { work.await.map(convert) }).into()
}

/// The promise of an operation's result, as JSON text.
fn answer<T: Wire + 'static>(
    operation: impl IntoFuture<IntoFuture = BoxFuture<'static, Result<T>>>,
) -> JsValue {
    later(operation, |value| value.to_wire().into())
}
