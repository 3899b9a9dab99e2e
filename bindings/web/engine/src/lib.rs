//! The npm package's wasm modules: `logkeel-protocol`, with wasm-bindgen as its host and IndexedDB as its backend.
//!
//! It is built three times. `base.wasm` has the operations that a chat needs, `tools.wasm` all but those of
//! sync, and `sync.wasm` has them all.

#![cfg(target_family = "wasm")]
#![no_std]

extern crate alloc;

mod ascii;
mod values;

use alloc::sync::Arc;

use logkeel_protocol::Host;
use logkeel_web::backend::{Backend, Discard, Memory, Refuse};
use logkeel_web::{Error, IndexedDb, Result, Store};
use wasm_bindgen::prelude::*;

pub use self::values::Handle;

/// It is a quarter of the size of the standard library's allocator.
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

/// The standard library's handler would keep every panic's message and path in the wasm, for no page to print.
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

/// The target of the operations that need no store.
#[wasm_bindgen]
pub fn host() -> Handle {
    let open =
        if cfg!(feature = "tools") { Store::open_shared } else { Store::open_without_branches };
    Handle(Host { connect, open }.into())
}

/// Runs an operation. It throws, or rejects, with the JSON text of an error.
#[wasm_bindgen]
pub fn call(
    name: &str,
    target: &Handle,
    request: JsValue,
    is_raw: bool,
) -> Result<JsValue, JsValue> {
    let call = cfg_select! {
        feature = "sync" => logkeel_protocol::sync,
        feature = "tools" => logkeel_protocol::tools,
        _ => logkeel_protocol::base,
    };
    values::to_js(call(name, &target.0, values::from_js(request), is_raw))
}

fn connect(kind: &str, name: &str) -> Result<Arc<dyn Backend>> {
    Ok(match kind {
        "indexeddb" => Arc::new(IndexedDb::new(name)),
        "memory" if cfg!(feature = "tools") => Arc::new(Memory::with_clock(logkeel_web::now)),
        "discard" if cfg!(feature = "tools") => Arc::new(Discard),
        "refuse" if cfg!(feature = "tools") => Arc::new(Refuse),
        _ => {
            return Err(Error::invalid_argument(
                r#"backend must be "indexeddb", "memory", "discard" or "refuse""#,
            ));
        }
    })
}
