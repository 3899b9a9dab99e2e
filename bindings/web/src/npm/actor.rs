//! Agents and their actors.

use js_sys::Promise;
use logkeel_core::op::Facts;
use logkeel_core::{Actor, Agent, Json};
use wasm_bindgen::prelude::*;

use super::{Thrown, answer, events, limit};

#[wasm_bindgen]
pub struct CoreAgent(pub(super) Agent);

#[wasm_bindgen]
impl CoreAgent {
    pub fn actor(&self, name: &str) -> CoreActor {
        CoreActor(self.0.actor(name))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn facts(
        &self,
        actor: Option<String>,
        category: Option<String>,
        confidence: Option<f64>,
        salience: Option<f64>,
        most: Option<f64>,
    ) -> Result<Promise, Thrown> {
        let mut facts = actor.map_or_else(|| self.0.facts(), |name| self.0.actor(&name).facts());
        facts = category.into_iter().fold(facts, Facts::category);
        facts = confidence.into_iter().fold(facts, Facts::min_confidence);
        facts = salience.into_iter().fold(facts, Facts::min_salience);
        facts = limit("limit", most)?.into_iter().fold(facts, Facts::limit);
        Ok(answer(facts))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn relationships(&self) -> Promise {
        answer(self.0.relationships())
    }
}

#[wasm_bindgen]
pub struct CoreActor(Actor);

#[wasm_bindgen]
impl CoreActor {
    #[wasm_bindgen(js_name = mergeFacts, unchecked_return_type = "Promise<string>")]
    pub fn merge_facts(&self, texts: Vec<String>) -> Result<Promise, Thrown> {
        Ok(answer(self.0.merge_facts(events(&texts)?)))
    }

    #[wasm_bindgen(js_name = deleteFact, unchecked_return_type = "Promise<string>")]
    pub fn delete_fact(&self, id: &str) -> Promise {
        answer(self.0.delete_fact(id))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn relationship(&self) -> Promise {
        answer(self.0.relationship())
    }

    #[wasm_bindgen(js_name = setRelationship, unchecked_return_type = "Promise<string>")]
    pub fn set_relationship(&self, json: &str) -> Result<Promise, Thrown> {
        Ok(answer(self.0.set_relationship(&Json::from_raw(json)?)))
    }

    #[wasm_bindgen(js_name = deleteRelationship, unchecked_return_type = "Promise<string>")]
    pub fn delete_relationship(&self) -> Promise {
        answer(self.0.delete_relationship())
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn erase(&self) -> Promise {
        answer(self.0.erase())
    }
}
