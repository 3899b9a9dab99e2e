//! The counters of a run.

use alloc::{collections::BTreeMap, string::String};

use serde::{Deserialize, Serialize};

use super::Extra;

/// What a run has used so far. By custom it is the document [`RunMetrics::DOCUMENT`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunMetrics {
    /// The number that the next turn will get.
    pub next_turn_id: u64,
    /// Tokens sent to the model.
    pub total_input_tokens: u64,
    /// Tokens that it produced.
    pub total_output_tokens: u64,
    /// Prompt tokens that a cache served.
    pub total_prompt_cache_hit_tokens: u64,
    /// Prompt tokens that it didn't.
    pub total_prompt_cache_miss_tokens: u64,
    /// Tool calls made.
    pub total_tool_calls: u64,
    /// Those of them that failed.
    pub total_tool_errors: u64,
    /// Calls of the model.
    pub total_iterations: u64,
    /// Times that the history was compacted.
    pub compaction_count: u64,
    /// Turns taken.
    pub turn_count: u64,
    /// Calls that were retried.
    pub retry_count: u64,
    /// The files that the agent has read, by path.
    pub read_file_state: BTreeMap<String, FileReadState>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

impl RunMetrics {
    /// The name of its document.
    pub const DOCUMENT: &str = "metrics";
}

/// A file as the agent last saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReadState {
    /// The text that was read.
    pub content: String,
    /// Its time, in milliseconds since the epoch.
    pub timestamp_ms: u128,
    /// Whether only a part was read.
    pub is_partial_view: bool,
    /// Where that part starts.
    pub offset: Option<u64>,
    /// How long it is.
    pub limit: Option<u64>,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}
