//! The events that every contender is given.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

pub(crate) trait Event: Serialize + DeserializeOwned {}
impl<T: Serialize + DeserializeOwned> Event for T {}

#[derive(Serialize, Deserialize)]
pub(crate) struct Token {
    r#type: String,
    delta: String,
}

pub(crate) struct Workload<E> {
    pub(crate) name: &'static str,
    events: Vec<E>,
    /// Large events come in a tenth of the number.
    pub(crate) is_large: bool,
}

impl Workload<Token> {
    pub(crate) fn tokens() -> Self {
        let words = include_str!("../answer.txt").split_inclusive([' ', '\n']);
        let token = |word: &str| Token { r#type: "assistant_text".into(), delta: word.into() };
        Self { name: "tokens", events: words.map(token).collect(), is_large: false }
    }
}

impl Workload<Value> {
    pub(crate) fn session(path: &Path) -> Result<Self> {
        let events = std::fs::read_to_string(path)?
            .lines()
            .map(serde_json::from_str)
            .collect::<serde_json::Result<_>>()?;
        Ok(Self { name: "session", events, is_large: true })
    }
}

impl<E> Workload<E> {
    pub(crate) fn scaled(&self, count: usize) -> usize {
        if self.is_large { count / 10 } else { count }
    }

    pub(crate) fn events(&self, count: usize) -> Vec<&E> {
        self.events.iter().cycle().take(count).collect()
    }
}
