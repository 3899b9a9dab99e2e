//! A session, with its appends, readers and imports.

use js_sys::Promise;
use logkeel_core::op::{Fork, Repair, Tail, Trim};
use logkeel_core::wire::{Wire, WithRaw};
use logkeel_core::{
    Batch, Cursor, DraftState, InfoChange, Json, Result, Session, StoredAttachment, Timestamp,
};
use wasm_bindgen::prelude::*;

use super::draft::CoreDraft;
use super::feed::CoreFeed;
use super::intake::{CoreImport, CoreUpload};
use super::update::CoreUpdate;
use super::{Thrown, answer, count, cursor, events, limit, promise, time};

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
        follows: bool,
        raw: bool,
    ) -> Result<CoreFeed, Thrown> {
        let read = self.0.read().after(cursor(after)?.unwrap_or(0.into()));
        let read = read.limit(limit("limit", most)?.unwrap_or(usize::MAX));
        let read = if salvage { read.salvage() } else { read };
        let pages = if follows { read.follow() } else { read.stream() };
        Ok(CoreFeed::new(pages, move |page| WithRaw(&page, raw).to_wire().into()))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn tail(
        &self,
        before: Option<String>,
        most: Option<f64>,
        bytes: Option<f64>,
        turns: Option<f64>,
        salvage: bool,
        raw: bool,
    ) -> Result<Promise, Thrown> {
        let mut tail = cursor(before)?.into_iter().fold(self.0.tail(), Tail::before);
        tail = limit("limit", most)?.into_iter().fold(tail, Tail::limit);
        tail = count("bytes", bytes)?.into_iter().fold(tail, Tail::bytes);
        tail = limit("turns", turns)?.into_iter().fold(tail, Tail::turns);
        let tail = if salvage { tail.salvage() } else { tail };
        Ok(promise(async move { Ok(WithRaw(&tail.await?, raw).to_wire().into()) }))
    }

    pub fn search(&self, text: &str) -> CoreFeed {
        CoreFeed::of_wire(self.0.search(text))
    }

    #[wasm_bindgen(js_name = startImport)]
    pub fn start_import(&self, replaces: bool, skips: bool) -> CoreImport {
        let import = if skips { self.0.import().skip_bad_lines() } else { self.0.import() };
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

    pub fn update(&self) -> CoreUpdate {
        CoreUpdate::new(&self.0, self.0.update())
    }

    pub fn replace(&self) -> CoreUpdate {
        CoreUpdate::new(&self.0, self.0.replace([] as [Json; 0]))
    }

    pub fn rewind(&self, to: &str) -> Result<CoreUpdate, Thrown> {
        Ok(CoreUpdate::new(&self.0, self.0.rewind(to.parse::<Cursor>()?)))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<CoreSession>")]
    pub fn fork(&self, id: &str, at: Option<String>, info: &str) -> Result<Promise, Thrown> {
        let fork = self.0.fork(id).info(InfoChange::from_json(&Json::from_raw(info)?));
        let fork = cursor(at)?.into_iter().fold(fork, Fork::at);
        Ok(promise(async { Ok(Self(fork.await?).into()) }))
    }

    #[wasm_bindgen(js_name = startDraft, unchecked_return_type = "Promise<CoreDraft>")]
    pub fn start_draft(&self) -> Promise {
        let session = self.0.clone();
        promise(async { Ok(CoreDraft { draft: session.start_draft().await?, session }.into()) })
    }

    #[wasm_bindgen(js_name = resumeDraft, unchecked_return_type = "Promise<CoreDraft | undefined>")]
    pub fn resume_draft(&self) -> Promise {
        let session = self.0.clone();
        promise(async {
            Ok(session.resume_draft().await?.map(|draft| CoreDraft { draft, session }).into())
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn draft(&self, raw: bool) -> Promise {
        let draft = self.0.draft();
        promise(async move { Ok(draft_json(draft.await?, raw)) })
    }

    #[wasm_bindgen(js_name = followDraft)]
    pub fn follow_draft(&self, raw: bool) -> CoreFeed {
        CoreFeed::new(self.0.follow_draft(), move |draft| draft_json(draft, raw))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn check(&self) -> Promise {
        answer(self.0.check())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn repair(&self, is_dry_run: bool, accepted: Vec<f64>) -> Result<Promise, Thrown> {
        let mut repair = if is_dry_run { self.0.repair().dry_run() } else { self.0.repair() };
        for seq in accepted {
            repair = count("a seq", Some(seq))?.into_iter().fold(repair, Repair::accept);
        }
        Ok(answer(repair))
    }

    pub fn upload(&self) -> CoreUpload {
        CoreUpload(self.0.upload())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<CoreAttachment | undefined>")]
    pub fn attachment(&self, hash: &str) -> Promise {
        let found = self.0.attachment(hash);
        promise(async { Ok(found.await?.map(CoreAttachment).into()) })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn attachments(&self) -> Promise {
        answer(self.0.attachments())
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

fn draft_json(draft: Option<DraftState>, raw: bool) -> JsValue {
    draft.as_ref().map(|draft| WithRaw(draft, raw)).to_wire().into()
}

#[wasm_bindgen]
pub struct CoreAttachment(StoredAttachment);

#[wasm_bindgen]
impl CoreAttachment {
    #[wasm_bindgen(js_name = mediaType)]
    pub fn media_type(&self) -> String {
        self.0.media_type().unwrap_or_default().into()
    }

    pub fn stream(&self) -> CoreFeed {
        CoreFeed::of_bytes(self.0.stream())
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
        key: Option<String>,
    ) -> Result<(), Thrown> {
        let batch = || -> Result<Batch> {
            let batch = key.as_deref().into_iter().fold(Batch::new(events(&texts)?), Batch::key);
            let batch = if turn { batch.turn() } else { batch };
            let batch = cursor(expect)?.into_iter().fold(batch, Batch::expect);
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
