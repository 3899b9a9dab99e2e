//! Agents and their actors, which are called by name on a store.

use logkeel_core::op::Facts;
use logkeel_core::{Json, Result};
use wasm_bindgen::JsValue;

use super::args::{Args, Options};
use super::base::Opened;
use super::{Handle, answer};

pub(super) fn call(name: &str, this: &Handle, args: &mut Args) -> Result<Option<JsValue>> {
    let agent = |args: &mut Args| this.get::<Opened>().store.agent(&args.text());
    let actor = |args: &mut Args| agent(args).actor(&args.text());
    Ok(Some(match name {
        "facts" => {
            let agent = agent(args);
            let facts =
                args.maybe_text().map_or_else(|| agent.facts(), |name| agent.actor(&name).facts());
            let facts = facts.with(args.maybe_text(), Facts::category);
            let facts = facts
                .with(args.number(), Facts::min_confidence)
                .with(args.number(), Facts::min_salience);
            answer(facts.with(args.limit("limit")?, Facts::limit))
        }
        "relationships" => answer(agent(args).relationships()),
        "mergeFacts" => answer(actor(args).merge_facts(args.jsons()?)),
        "deleteFact" => answer(actor(args).delete_fact(&args.text())),
        "relationship" => answer(actor(args).relationship()),
        "setRelationship" => answer(actor(args).set_relationship(&Json::from_raw(&args.text())?)),
        "deleteRelationship" => answer(actor(args).delete_relationship()),
        "erase" => answer(actor(args).erase()),
        _ => return Ok(None),
    }))
}
