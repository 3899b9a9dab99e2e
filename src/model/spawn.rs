//! How to start a team's member again.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::Extra;

/// A team member's launch configuration. By custom it is the document [`SpawnConfig::DOCUMENT`] of a
/// session whose info names the team.
///
/// ```
/// use logkeel_core::{DocumentChange, InfoChange, model::SpawnConfig};
///
/// # let store = logkeel_core::Store::open(logkeel_core::backend::Memory::new()).wait()?;
/// let config = SpawnConfig { name: "tester".into(), ..SpawnConfig::default() };
/// let update = store.session("bakery-tester")?.update().info(InfoChange::new().team("bakery"));
/// update.document(DocumentChange::put(SpawnConfig::DOCUMENT, &config)).wait()?;
///
/// let team = store.list().team("bakery").with_document(SpawnConfig::DOCUMENT).wait()?;
/// for document in team.items.into_iter().filter_map(|member| member.document) {
///     assert_eq!(document.value.parse::<SpawnConfig>()?, config);
/// }
/// # Ok::<(), logkeel_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpawnConfig {
    /// The member's name.
    pub name: String,
    /// The program that runs it.
    pub backend_type: BackendType,
    /// Its first prompt.
    pub prompt: String,
    /// Its model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Its working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The most turns that it may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<i32>,
    /// The tools that it may use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_tools: Vec<String>,
    /// How it asks for permission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<String>,
    /// How hard it thinks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// Its environment, which is stored in clear text and may hold secrets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The caller's own values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    /// How much it remembers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_config: Option<MemoryConfig>,
    /// When it was first spawned.
    pub created_at: String,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

impl SpawnConfig {
    /// The name of its document.
    pub const DOCUMENT: &str = crate::store::SPAWN_DOCUMENT;
}

/// The program that runs a team's member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BackendType {
    /// `claude-code`
    #[default]
    ClaudeCode,
    /// `codex`
    Codex,
    /// `gemini-cli`
    GeminiCli,
    /// Any other name.
    #[serde(untagged)]
    Other(String),
}

/// How much a team's member remembers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryConfig {
    /// The most turns.
    pub max_turns: u64,
    /// The most characters.
    pub budget_chars: u64,
    /// Other members.
    #[serde(flatten)]
    pub extra: Extra,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self { max_turns: 5, budget_chars: 4000, extra: Extra::new() }
    }
}
