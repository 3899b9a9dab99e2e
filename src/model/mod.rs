//! Types for what agents commonly store. They read and write the JSON of the stores that
//! `docs/migrating.md` names, and keep any member that they don't know in `extra`. So they
//! never gain a field or a kind of event, and can be written as literals.
//!
//! None is required: any serde type can be an event, a document or a fact. Times stay RFC 3339 text,
//! so that they come back as they were written.

mod fact;
mod metrics;
mod snapshot;
mod spawn;
mod transcript;

pub use fact::{Fact, FactCategory};
pub use metrics::{FileReadState, RunMetrics};
pub use snapshot::{
    AgentSnapshot, Message, SnapshotMemory, SpawnedAgent, StateMachine, Transition,
};
pub use spawn::{BackendType, MemoryConfig, SpawnConfig};
pub use transcript::TranscriptEvent;

/// The members of an object that its type has no field for.
pub type Extra = serde_json::Map<alloc::string::String, serde_json::Value>;
