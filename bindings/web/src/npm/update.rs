//! An update, put together one call at a time.

use js_sys::Promise;
use logkeel_core::op::Update;
use logkeel_core::{Batch, Cursor, DocumentChange, InfoChange, Json, Result, Session};
use wasm_bindgen::prelude::*;

use super::intake::CoreUpload;
use super::{Thrown, answer, count, cursor, events, time};

#[wasm_bindgen]
pub struct CoreUpdate {
    update: Update,
    session: Session,
}

impl CoreUpdate {
    pub(super) fn new(session: &Session, update: Update) -> Self {
        Self { update, session: session.clone() }
    }

    fn change(self, change: impl FnOnce(Update) -> Result<Update>) -> Result<Self, Thrown> {
        let update = change(self.update).map_err(|error| error.in_session(self.session.id()))?;
        Ok(Self { update, session: self.session })
    }
}

#[wasm_bindgen]
impl CoreUpdate {
    pub fn events(
        self,
        texts: Vec<String>,
        turn: bool,
        key: Option<String>,
    ) -> Result<Self, Thrown> {
        self.change(|mut update| {
            if !texts.is_empty() {
                update = update.append_batch(Batch::new(events(&texts)?));
            }
            update = key.as_deref().into_iter().fold(update, Update::key);
            Ok(if turn { update.turn() } else { update })
        })
    }

    pub fn attach(self, upload: CoreUpload, media_type: &str) -> Self {
        let attachment = upload.0.finish();
        let attachment =
            if media_type.is_empty() { attachment } else { attachment.media_type(media_type) };
        Self { update: self.update.attach(attachment), ..self }
    }

    pub fn detach(self, hash: &str) -> Self {
        Self { update: self.update.detach(hash), ..self }
    }

    pub fn info(self, json: &str) -> Result<Self, Thrown> {
        self.change(|update| Ok(update.info(InfoChange::from_json(&Json::from_raw(json)?))))
    }

    /// With no `json`, it removes the document. `at` is a cursor or "end".
    pub fn document(
        self,
        name: &str,
        json: Option<String>,
        version: Option<f64>,
        at: Option<String>,
    ) -> Result<Self, Thrown> {
        self.change(|update| {
            let mut change = match json {
                Some(json) => DocumentChange::put(name, &Json::from_raw(&json)?),
                None => DocumentChange::remove(name),
            };
            if let Some(version) = count("ifVersion", version)? {
                change = change.if_version(version);
            }
            Ok(update.document(match at.as_deref() {
                Some("end") => change.at_end(),
                Some(text) => change.at(text.parse::<Cursor>()?),
                None => change,
            }))
        })
    }

    pub fn conditions(self, expect: Option<String>, ts: Option<f64>) -> Result<Self, Thrown> {
        self.change(|update| {
            let update = cursor(expect)?.into_iter().fold(update, Update::expect);
            Ok(time(ts)?.into_iter().fold(update, Update::ts))
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn commit(self) -> Promise {
        answer(self.update)
    }
}
