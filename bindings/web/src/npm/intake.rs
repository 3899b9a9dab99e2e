//! What takes a file a chunk at a time. A step uses up its object, and resolves to the next.

use js_sys::Promise;
use logkeel_core::limits::{ATTACHMENT_BYTES, EVENT_BYTES};
use logkeel_core::wire::Hasher;
use logkeel_core::{ArchiveImport, Error, Import, Upload};
use wasm_bindgen::prelude::*;

use super::{Thrown, answer, promise};

macro_rules! intake {
    ($name:ident($inner:ty), $next:literal) => {
        #[wasm_bindgen]
        pub struct $name(pub(super) $inner);

        #[wasm_bindgen]
        impl $name {
            #[wasm_bindgen(unchecked_return_type = $next)]
            pub fn push(self, chunk: Vec<u8>) -> Promise {
                promise(async { Ok(Self(self.0.push(chunk).await?).into()) })
            }

            #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
            pub fn abort(self) -> Promise {
                answer(self.0.abort())
            }
        }
    };
}

intake!(CoreImport(Import), "Promise<CoreImport>");
intake!(CoreArchiveImport(ArchiveImport), "Promise<CoreArchiveImport>");
intake!(CoreUpload(Upload), "Promise<CoreUpload>");

#[wasm_bindgen]
impl CoreImport {
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn finish(self) -> Promise {
        answer(self.0.finish())
    }
}

#[wasm_bindgen]
impl CoreArchiveImport {
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn finish(self) -> Promise {
        answer(self.0.finish())
    }
}

/// Refuses a size that is past a limit, before that many bytes are hashed or cross into the wasm.
#[wasm_bindgen(js_name = checkSize)]
#[expect(clippy::cast_precision_loss, reason = "the limits are far below 2^53")]
pub fn check_size(size: f64, is_attachment: bool) -> Result<(), Thrown> {
    let (limit, unit) = if is_attachment {
        (ATTACHMENT_BYTES, "bytes in an attachment")
    } else {
        (EVENT_BYTES as u64, "bytes in an event")
    };
    if size > limit as f64 { Err(Error::over_limit(limit, unit).into()) } else { Ok(()) }
}

/// Web Crypto can't hash a stream, and is missing outside a secure context.
#[wasm_bindgen]
#[derive(Default)]
pub struct CoreHasher(Hasher);

#[wasm_bindgen]
impl CoreHasher {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.0.update(chunk);
    }

    pub fn finish(self) -> String {
        self.0.hex()
    }
}
