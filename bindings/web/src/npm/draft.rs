//! The writer of a draft.

use js_sys::Promise;
use logkeel_core::{Draft, Json, Session};
use wasm_bindgen::prelude::*;

use super::update::CoreUpdate;
use super::{Thrown, answer};

#[wasm_bindgen]
pub struct CoreDraft {
    pub(super) draft: Draft,
    pub(super) session: Session,
}

#[wasm_bindgen]
impl CoreDraft {
    pub fn after(&self) -> String {
        self.draft.after().to_string()
    }

    pub fn write(&self, json: &str) -> Result<(), Thrown> {
        let chunk = Json::from_raw(json).map_err(|error| error.in_session(self.session.id()))?;
        Ok(self.draft.write(&chunk)?)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn flush(&self) -> Promise {
        answer(self.draft.flush())
    }

    pub fn commit(&self) -> CoreUpdate {
        CoreUpdate::new(&self.session, self.draft.commit([] as [Json; 0]))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn discard(&self) -> Promise {
        answer(self.draft.discard())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn release(&self) -> Promise {
        answer(self.draft.release())
    }
}
