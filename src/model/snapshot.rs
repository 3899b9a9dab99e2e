//! An agent's whole state.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Extra;

/// What it takes to resume an agent. By custom it is the document [`AgentSnapshot::DOCUMENT`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentSnapshot {
    /// The version of the program that took it.
    pub version: String,
    /// The agent.
    pub agent_id: String,
    /// When it was taken.
    pub timestamp: String,
    /// Where the agent's state machine stood.
    pub state_machine: Option<StateMachine>,
    /// The conversation.
    pub memory: SnapshotMemory,
    /// The agent's own values.
    #[serde(default)]
    pub context: Extra,
    /// The agents that it had spawned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawned_agents: Option<Vec<SpawnedAgent>>,
    /// Its persona.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<Value>,
    /// Its relationships.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relationships: Option<Value>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

impl AgentSnapshot {
    /// The name of its document.
    pub const DOCUMENT: &str = "snapshot";
}

/// The conversation in a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SnapshotMemory {
    /// The messages that are kept whole.
    pub messages: Vec<Message>,
    /// A summary of the earlier ones.
    pub summary: Option<String>,
    /// How many that covers.
    pub summarized_count: u64,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// A message in a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// `system`, `user`, `assistant`, `tool` or `function`.
    pub role: String,
    /// The text. Tool calls and results are JSON inside it.
    pub content: String,
    /// The speaker or tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// When it was said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// The state machine in a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateMachine {
    /// The state that it is in.
    pub current_state: String,
    /// The one before.
    pub previous_state: Option<String>,
    /// Turns taken.
    pub turn_count: u32,
    /// Turns with no change of state.
    pub no_transition_count: u32,
    /// Its changes so far.
    pub history: Vec<Transition>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// One change of state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    /// The old state.
    pub from: String,
    /// The new one.
    pub to: String,
    /// Why.
    pub reason: String,
    /// When.
    pub timestamp: String,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// An agent that another spawned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpawnedAgent {
    /// Its ID.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The specification to spawn it from again.
    pub spec_yaml: String,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}
