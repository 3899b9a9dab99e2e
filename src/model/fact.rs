//! What an agent knows of an actor.

use alloc::string::String;

use serde::{Deserialize, Serialize};

use super::Extra;

/// One thing that an agent has learnt. Its priority is `salience` times `confidence`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// What a later fact must have to replace this one.
    pub id: String,
    /// Whom it is about. The store fills this in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor_id: Option<String>,
    /// Its kind.
    pub category: FactCategory,
    /// The fact itself.
    pub content: String,
    /// How sure it is, from 0 to 1.
    pub confidence: f64,
    /// How much it matters, from 0 to 1.
    #[serde(default = "full")]
    pub salience: f64,
    /// When it was first learnt. Replacing the fact keeps this.
    pub extracted_at: String,
    /// When it was last used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_accessed: Option<String>,
    /// The message that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_message_id: Option<String>,
    /// That message's language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_language: Option<String>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

fn full() -> f64 {
    1.0
}

impl Default for Fact {
    fn default() -> Self {
        Self {
            id: String::new(),
            actor_id: None,
            category: FactCategory::UserContext,
            content: String::new(),
            confidence: full(),
            salience: full(),
            extracted_at: String::new(),
            last_accessed: None,
            source_message_id: None,
            source_language: None,
            extra: Extra::new(),
        }
    }
}

/// The kind of a [`Fact`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FactCategory {
    /// `user_preference`
    UserPreference,
    /// `user_context`
    UserContext,
    /// `decision`
    Decision,
    /// `agreement`
    Agreement,
    /// Any other name.
    #[serde(untagged)]
    Other(String),
}
