//! ai-agents: a session is one snapshot, whose messages hold tool calls as JSON in their text.

use logkeel_core::Json;

use super::Program;
use crate::json::{Object, Value};
use crate::transcript::Transcript;

#[derive(Default)]
pub(super) struct AiAgents;

impl Program for AiAgents {
    /// Its messages have the commonest shape, so only a whole snapshot shows the program.
    fn recognises(_: &Object<'_>) -> bool {
        false
    }

    fn split(document: &Object<'_>) -> Option<Vec<String>> {
        let enveloped = document.get("snapshot").object();
        let snapshot =
            [document, &enveloped].into_iter().find(|one| one.has(&["agent_id", "memory"]))?;
        let memory = snapshot.get("memory").object();
        let summary = Some(memory.get("summary")).filter(|summary| summary.is_string());
        let summary =
            summary.map(|summary| format!(r#"{{"role":"system","content":{}}}"#, summary.0));
        Some(
            summary
                .into_iter()
                .chain(memory.get("messages").elements().map(|one| one.0.into()))
                .collect(),
        )
    }

    fn read(&mut self, message: &Object<'_>, transcript: &mut Transcript) -> bool {
        let content =
            Some(message.get("content")).filter(|text| text.0.contains("_ai_agents_native_tool_"));
        let Some(traffic) =
            content.and_then(Value::text).and_then(|text| Json::from_raw(&text).ok())
        else {
            return false;
        };
        let traffic = Value(traffic.raw());
        for one in traffic.objects().chain([traffic.object()]) {
            if one.get("_ai_agents_native_tool_call").is_true() {
                transcript.call(one.get("id"), one.word("tool"), one.get("arguments"));
            } else if one.get("_ai_agents_native_tool_result").is_true() {
                transcript.output(one.get("id"), one.get("output"), false);
            }
        }
        true
    }
}
