//! A session, with its appends, readers and imports.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Promise;
use logkeel_core::op::Trim;
use logkeel_core::wire::{Wire, WithRaw};
use logkeel_core::{Batch, Cursor, Import, Reader, Result, Session, Timestamp};
use wasm_bindgen::prelude::*;

use super::update::CoreUpdate;
use super::{Thrown, answer, batch, count, cursor, limit, promise, time};

#[wasm_bindgen]
pub struct CoreSession(pub(super) Session);

#[wasm_bindgen]
impl CoreSession {
    pub fn appends(&self) -> CoreAppends {
        CoreAppends { session: self.0.clone(), batches: Vec::new() }
    }

    pub fn read(
        &self,
        after: Option<String>,
        most: Option<f64>,
        salvage: bool,
    ) -> Result<CoreReader, Thrown> {
        let read = self.0.read().after(cursor(after)?.unwrap_or(Cursor::START));
        let read = read.limit(limit(most)?.unwrap_or(usize::MAX));
        let read = if salvage { read.salvage() } else { read };
        Ok(CoreReader(Rc::new(Cell::new(Some(read.stream())))))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn tail(
        &self,
        before: Option<String>,
        most: Option<f64>,
        bytes: Option<f64>,
        salvage: bool,
        raw: bool,
    ) -> Result<Promise, Thrown> {
        let mut tail = self.0.tail();
        if let Some(before) = cursor(before)? {
            tail = tail.before(before);
        }
        if let Some(most) = limit(most)? {
            tail = tail.limit(most);
        }
        if let Some(bytes) = count("bytes", bytes)? {
            tail = tail.bytes(bytes);
        }
        if salvage {
            tail = tail.salvage();
        }
        Ok(promise(async move { Ok(WithRaw(&tail.await?, raw).to_wire().into()) }))
    }

    #[wasm_bindgen(js_name = startImport)]
    pub fn start_import(&self, replaces: bool) -> CoreImport {
        let import = self.0.import();
        CoreImport(if replaces { import.replace() } else { import })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn trim(
        &self,
        records: Option<f64>,
        bytes: Option<f64>,
        age: Option<f64>,
    ) -> Result<Promise, Thrown> {
        let trim = count("records", records)?.into_iter().fold(self.0.trim(), Trim::records);
        let trim = count("bytes", bytes)?.into_iter().fold(trim, Trim::bytes);
        Ok(answer(time(age)?.map(Timestamp::since_epoch).into_iter().fold(trim, Trim::age)))
    }

    pub fn update(&self, replaces: bool) -> CoreUpdate {
        CoreUpdate::new(&self.0, replaces)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn info(&self) -> Promise {
        answer(self.0.info())
    }

    /// The document of this name, if any, or with no name all of them.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn documents(&self, name: Option<String>, raw: bool) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let documents = match name {
                Some(name) => session.document(&name).await?.into_iter().collect(),
                None => session.documents().await?,
            };
            Ok(documents
                .iter()
                .map(|document| WithRaw(document, raw))
                .collect::<Vec<_>>()
                .to_wire()
                .into())
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn delete(&self) -> Promise {
        answer(self.0.delete())
    }
}

/// Appends that will share a commit.
#[wasm_bindgen]
pub struct CoreAppends {
    session: Session,
    batches: Vec<Batch>,
}

#[wasm_bindgen]
impl CoreAppends {
    pub fn add(
        &mut self,
        texts: Vec<String>,
        expect: Option<String>,
        ts: Option<f64>,
        turn: bool,
    ) -> Result<(), Thrown> {
        let batch = || -> Result<Batch> {
            let batch = cursor(expect)?.into_iter().fold(batch(&texts, turn)?, Batch::expect);
            Ok(time(ts)?.into_iter().fold(batch, Batch::ts))
        };
        self.batches.push(batch().map_err(|error| error.in_session(self.session.id()))?);
        Ok(())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn commit(self) -> Promise {
        answer(self.session.append_each(self.batches))
    }
}

/// Empty while a page is being read, and after an error.
#[wasm_bindgen]
pub struct CoreReader(Rc<Cell<Option<Reader>>>);

#[wasm_bindgen]
impl CoreReader {
    #[wasm_bindgen(unchecked_return_type = "Promise<string | undefined>")]
    pub fn next(&self, raw: bool) -> Promise {
        let slot = self.0.clone();
        promise(async move {
            let Some(mut reader) = slot.take() else { return Ok(JsValue::UNDEFINED) };
            let page = reader.next_page().await?;
            slot.set(Some(reader));
            Ok(page.map(|page| WithRaw(&page, raw).to_wire()).into())
        })
    }
}

#[wasm_bindgen]
pub struct CoreImport(Import);

#[wasm_bindgen]
impl CoreImport {
    #[wasm_bindgen(unchecked_return_type = "Promise<CoreImport>")]
    pub fn push(self, chunk: Vec<u8>) -> Promise {
        promise(async { Ok(Self(self.0.push(chunk).await?).into()) })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn finish(self) -> Promise {
        answer(self.0.finish())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn abort(self) -> Promise {
        answer(self.0.abort())
    }
}
