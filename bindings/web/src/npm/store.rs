//! The store, and its list.

use js_sys::Promise;
use logkeel_core::backend::{Discard, Memory, Refuse};
use logkeel_core::op::List;
use logkeel_core::{
    ArchiveImport, Capability, Cursor, Durability, Error, Result, SessionId, Store,
};
use wasm_bindgen::prelude::*;

use super::actor::CoreAgent;
use super::feed::CoreFeed;
use super::intake::CoreArchiveImport;
use super::session::CoreSession;
use super::{Thrown, answer, limit, promise, time};
use crate::IndexedDb;

#[wasm_bindgen]
pub struct CoreStore {
    store: Store,
    /// It connects only if it is used.
    database: IndexedDb,
}

#[wasm_bindgen]
impl CoreStore {
    #[wasm_bindgen(unchecked_return_type = "Promise<CoreStore>")]
    pub fn open(
        name: &str,
        backend: &str,
        durability: &str,
        read_only: bool,
    ) -> Result<Promise, Thrown> {
        let database = IndexedDb::new(name);
        let open = match backend {
            "indexeddb" => Store::open(database.clone()),
            "memory" => Store::open(Memory::with_clock(crate::indexed_db::now)),
            "discard" => Store::open(Discard),
            "refuse" => Store::open(Refuse),
            _ => {
                return Err(Error::invalid_argument(
                    r#"backend must be "indexeddb", "memory", "discard" or "refuse""#,
                )
                .into());
            }
        };
        let open = match durability {
            "strict" => open,
            "relaxed" => open.durability(Durability::Relaxed),
            _ => {
                return Err(
                    Error::invalid_argument(r#"durability must be "strict" or "relaxed""#).into()
                );
            }
        };
        let open = if read_only { open.read_only() } else { open };
        Ok(promise(async move { Ok(Self { store: open.await?, database }.into()) }))
    }

    pub fn session(&self, id: &str) -> Result<CoreSession, Thrown> {
        Ok(CoreSession(self.store.session(id)?))
    }

    pub fn agent(&self, name: &str) -> CoreAgent {
        CoreAgent(self.store.agent(name))
    }

    pub fn list(
        &self,
        most: Option<f64>,
        after: Option<String>,
        document: Option<String>,
    ) -> Result<CoreList, Thrown> {
        let list = limit("limit", most)?.into_iter().fold(self.store.list(), List::limit);
        let list = after.into_iter().fold(list, List::after);
        Ok(CoreList(document.into_iter().fold(list, List::with_document)))
    }

    /// Each of the `ids` goes with the cursor at its index in `after`.
    pub fn export(
        &self,
        ids: Option<Vec<String>>,
        after: Vec<String>,
        secrets: bool,
    ) -> Result<CoreFeed, Thrown> {
        let mut export = self.store.export();
        if let Some(ids) = ids {
            export = export.sessions([""; 0]);
            for (id, after) in ids.iter().zip(after) {
                export = export.session_after(id, after.parse::<Cursor>()?);
            }
        }
        Ok(CoreFeed::of_bytes(if secrets { export.secrets() } else { export }.stream()))
    }

    #[wasm_bindgen(js_name = startImport)]
    pub fn start_import(
        &self,
        replaces: bool,
        id: Option<String>,
    ) -> Result<CoreArchiveImport, Thrown> {
        let id = id.as_deref().map(SessionId::new).transpose()?;
        let import = id.into_iter().fold(self.store.import(), ArchiveImport::id);
        Ok(CoreArchiveImport(if replaces { import.replace() } else { import }))
    }

    #[wasm_bindgen(js_name = removeExpired, unchecked_return_type = "Promise<string>")]
    pub fn remove_expired(&self) -> Promise {
        answer(self.store.remove_expired())
    }

    pub fn check(&self) -> CoreFeed {
        CoreFeed::of_wire(self.store.check())
    }

    pub fn supports(&self, name: &str) -> bool {
        Capability::ALL
            .iter()
            .any(|&capability| capability.name() == name && self.store.supports(capability))
    }

    pub fn close(&self) {
        self.database.close();
    }
}

#[wasm_bindgen]
pub struct CoreList(List);

#[wasm_bindgen]
impl CoreList {
    pub fn filter(
        self,
        agent: Option<String>,
        actor: Option<String>,
        team: Option<String>,
        tags: Vec<String>,
        after: Option<f64>,
        before: Option<f64>,
    ) -> Result<Self, Thrown> {
        let mut list = agent.into_iter().fold(self.0.tags(tags), List::agent);
        list = actor.into_iter().fold(list, List::actor);
        list = team.into_iter().fold(list, List::team);
        list = time(after)?.into_iter().fold(list, List::created_after);
        Ok(Self(time(before)?.into_iter().fold(list, List::created_before)))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn read(self) -> Promise {
        answer(self.0)
    }

    pub fn follow(self) -> CoreFeed {
        CoreFeed::of_wire(self.0.follow())
    }

    pub fn search(self, text: &str) -> CoreFeed {
        CoreFeed::of_wire(self.0.search(text))
    }
}
