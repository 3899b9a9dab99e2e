//! The events of a transcript.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Extra;

/// One step of a conversation, tagged by `type` in snake case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants' docs cover their fields")]
pub enum TranscriptEvent {
    /// The user said `text`.
    UserMessage {
        text: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The assistant's answer grew by `delta`.
    AssistantText {
        delta: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The call `id` of `tool` began with `input`.
    ToolStart {
        id: String,
        tool: String,
        input: Value,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The call `id` has given `output` so far.
    ToolUpdate {
        id: String,
        output: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The call `id` ended with `output`.
    ToolEnd {
        id: String,
        output: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// An `image`, or a reference to one.
    Image {
        image: Value,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The assistant asked the question `id`, and offered `options`.
    Question {
        id: String,
        prompt: String,
        options: Vec<String>,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The user gave `answer` to the question `id`.
    Answered {
        id: String,
        answer: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// The agent is now in `state`.
    Status {
        state: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// This many more `tokens` were used.
    UsageDelta {
        tokens: u64,
        #[serde(flatten)]
        extra: Extra,
    },
    /// Something failed with `message`.
    Error {
        message: String,
        #[serde(flatten)]
        extra: Extra,
    },
    /// Any event that is none of the above, whole.
    #[serde(untagged)]
    Other(Value),
}
