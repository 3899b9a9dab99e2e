//! Facts: merging them by ID, and reading them by priority.

use alloc::{string::String, vec::Vec};

use super::handles::Agent;
use crate::backend::Capability;
use crate::sort::sorted;
use crate::store::runtime::runnable;
use crate::store::schema::ActorKeys;
use crate::{Error, Json, Result, json};

/// Reads the facts that pass every filter, highest priority first, then by ID.
///
/// A fact's priority is its `salience` times its `confidence`. A missing score counts as 1.
#[derive(Debug)]
#[must_use = "an operation does nothing until `.await` or `.wait()`"]
pub struct Facts {
    agent: Agent,
    actor: Option<ActorKeys>,
    category: Option<String>,
    min_confidence: f64,
    min_salience: f64,
    limit: usize,
}

impl Facts {
    pub(crate) fn new(agent: Agent, actor: Option<ActorKeys>) -> Self {
        let any = f64::NEG_INFINITY;
        Self {
            agent,
            actor,
            category: None,
            min_confidence: any,
            min_salience: any,
            limit: usize::MAX,
        }
    }

    /// Only those with this `category`.
    pub fn category(self, category: impl Into<String>) -> Self {
        Self { category: Some(category.into()), ..self }
    }

    /// Only those with at least this `confidence`.
    pub fn min_confidence(self, confidence: f64) -> Self {
        Self { min_confidence: confidence, ..self }
    }

    /// Only those with at least this `salience`.
    pub fn min_salience(self, salience: f64) -> Self {
        Self { min_salience: salience, ..self }
    }

    /// At most this many.
    pub fn limit(self, facts: usize) -> Self {
        Self { limit: facts, ..self }
    }

    async fn run(self) -> Result<Vec<Json>> {
        let store = &self.agent.store;
        store.require(Capability::Facts)?;
        if self.min_confidence.is_nan() || self.min_salience.is_nan() {
            return Err(Error::invalid_argument("a minimum score must be a number"));
        }
        let actors = match &self.actor {
            Some(actor) => [actor.clone()].into(),
            None => self.agent.actors().await?,
        };
        let mut found = Vec::new();
        for actor in actors {
            if let Some((_, document)) = store.read_document(&actor.facts).await? {
                found.extend(
                    json::elements(document.value.raw()).filter_map(|fact| self.rank(fact)),
                );
            }
        }
        let found = sorted(found, |(a, a_id, a_fact), (b, b_id, b_fact)| {
            b.total_cmp(a).then((a_id, a_fact.raw()).cmp(&(b_id, b_fact.raw())))
        });
        Ok(found.into_iter().take(self.limit).map(|(.., fact)| fact).collect())
    }

    /// The priority, the ID and the fact, if it passes.
    fn rank(&self, fact: &str) -> Option<(f64, String, Json)> {
        let (confidence, salience) = (score(fact, "confidence")?, score(fact, "salience")?);
        let passes = confidence >= self.min_confidence
            && salience >= self.min_salience
            && (self.category.is_none() || self.category == json::get_string(fact, "category"));
        passes.then(|| {
            (confidence * salience, id(fact).unwrap_or_default(), Json::from_checked(fact))
        })
    }
}

runnable!(Facts => Vec<Json>, |facts| facts.agent.store.clone().task(|_| facts.run()));

pub(crate) fn id(fact: &str) -> Option<String> {
    json::get_string(fact, "id")
}

fn score(fact: &str, name: &str) -> Option<f64> {
    json::get(fact, name).map_or(Some(1.0), json::number)
}

/// The array `old` with `facts` merged in.
pub(crate) fn merged(old: Option<&str>, facts: &[Json], actor: &str) -> Result<Option<String>> {
    let mut all: Vec<_> = json::elements(old.unwrap_or_default())
        .map(|fact| (id(fact), String::from(fact)))
        .collect();
    for fact in facts.iter().map(Json::raw) {
        let id = id(fact);
        if !json::get(fact, "id").is_some_and(json::is_name)
            || score(fact, "confidence").and(score(fact, "salience")).is_none()
        {
            return Err(Error::invalid_argument(
                "a fact must be an object with a string \"id\", whose \"confidence\" and \"salience\", if any, are numbers",
            ));
        }
        let fact = json::with(fact, "actor_id", Some(&json::quote(actor)));
        match all.iter_mut().find(|(known, _)| *known == id) {
            Some((_, known)) => {
                let first_learnt =
                    json::get(known, "extracted_at").or(json::get(&fact, "extracted_at"));
                *known = json::with(&fact, "extracted_at", first_learnt);
            }
            None => all.push((id, fact)),
        }
    }
    let all: Vec<_> = all.iter().map(|(_, fact)| fact.as_str()).collect();
    Ok((!all.is_empty()).then(|| json::array(&all)))
}

/// The array `old` without the fact of this ID.
pub(crate) fn without(old: Option<&str>, removed: &str) -> Option<String> {
    let kept: Vec<_> =
        json::elements(old?).filter(|fact| id(fact).as_deref() != Some(removed)).collect();
    (!kept.is_empty()).then(|| json::array(&kept))
}
