//! The store and its sessions.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Promise;
use logkeel_core::wire::{Wire, WithRaw};
use logkeel_core::{Batch, Cursor, Durability, Import, Reader, Result, Session, Store, Timestamp};
use wasm_bindgen::prelude::*;

use super::{Thrown, count, cursor, events, limit, promise};
use crate::IndexedDb;

#[wasm_bindgen]
pub struct CoreStore {
    store: Store,
    backend: IndexedDb,
}

#[wasm_bindgen]
impl CoreStore {
    #[wasm_bindgen(unchecked_return_type = "Promise<CoreStore>")]
    pub fn open(name: &str, relaxed: bool, read_only: bool) -> Promise {
        let backend = IndexedDb::new(name);
        let durability = if relaxed { Durability::Relaxed } else { Durability::Strict };
        let open = Store::open(backend.clone()).durability(durability);
        let open = if read_only { open.read_only() } else { open };
        promise(async move { Ok(Self { store: open.await?, backend }.into()) })
    }

    pub fn session(&self, id: &str) -> Result<CoreSession, Thrown> {
        Ok(CoreSession(self.store.session(id)?))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn list(&self, most: Option<f64>, after: Option<String>) -> Result<Promise, Thrown> {
        let list = self.store.list().limit(limit(most)?.unwrap_or(usize::MAX));
        let list = if let Some(after) = after { list.after(after) } else { list };
        Ok(promise(async { Ok(list.await?.to_json().into()) }))
    }

    pub fn close(&self) {
        self.backend.database().close();
    }
}

#[wasm_bindgen]
pub struct CoreSession(Session);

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
        Ok(promise(async move { Ok(WithRaw(&tail.await?, raw).to_json().into()) }))
    }

    #[wasm_bindgen(js_name = startImport)]
    pub fn start_import(&self) -> CoreImport {
        CoreImport(self.0.import())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<boolean>")]
    pub fn delete(&self) -> Promise {
        let delete = self.0.delete();
        promise(async { Ok(delete.await?.into()) })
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
    ) -> Result<(), Thrown> {
        let batch = || -> Result<Batch> {
            let mut batch = Batch::new(events(&texts)?);
            if let Some(expect) = cursor(expect)? {
                batch = batch.expect(expect);
            }
            Ok(if let Some(ts) = ts { batch.ts(Timestamp::from_secs_f64(ts)?) } else { batch })
        };
        self.batches.push(batch().map_err(|error| error.in_session(self.session.id()))?);
        Ok(())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn commit(self) -> Promise {
        promise(async move { Ok(self.session.append_each(self.batches).await?.to_json().into()) })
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
            Ok(page.map(|page| WithRaw(&page, raw).to_json()).into())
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
        promise(async { Ok(self.0.finish().await?.to_json().into()) })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn abort(self) -> Promise {
        promise(async { self.0.abort().await.map(|()| JsValue::UNDEFINED) })
    }
}
