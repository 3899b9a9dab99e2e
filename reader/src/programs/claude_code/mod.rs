//! Claude Code: lines with a `uuid` form a tree, and those without are bookkeeping.

mod branches;
mod queue;
mod typed;

use std::collections::{HashMap, HashSet};

use self::branches::{Branches, Speaker};
use self::queue::Queue;
use super::Program;
use crate::entry::{Item, Role};
use crate::facts::Usage;
use crate::json::Object;
use crate::transcript::Transcript;

/// Kinds of line that show the program though they have no `uuid`, and perhaps no `sessionId`.
const OWN_KINDS: [&str; 10] = [
    "ai-title",
    "api-request-blob",
    "api-request-shape",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "permission-mode",
    "pr-link",
    "queue-operation",
    "worktree-state",
];

#[derive(Default)]
pub(super) struct ClaudeCode {
    uuids: HashSet<String>,
    branches: Branches,
    queue: Queue,
    /// Whether the log is a subagent's own, once a line has shown it.
    is_subagent: Option<bool>,
    /// Each line of a response repeats its usage so far.
    usage_by_response: HashMap<String, Usage>,
    custom_title: Option<String>,
    generated_title: Option<String>,
    /// Each with the `uuid` of the line that it sums up to, which may be in another log.
    summaries: Vec<(String, String)>,
}

impl Program for ClaudeCode {
    fn recognises(line: &Object<'_>) -> bool {
        let is_linked = line.has(&["uuid", "sessionId"]) || line.has(&["uuid", "parentUuid"]);
        !line.kind().is_empty()
            && (is_linked || line.has(&["leafUuid", "summary"]) || OWN_KINDS.contains(&line.kind()))
    }

    fn revises() -> bool {
        true
    }

    fn stands_alone(&self, line: &Object<'_>) -> bool {
        line.kind() != "queue-operation"
    }

    fn read(&mut self, line: &Object<'_>, transcript: &mut Transcript) -> bool {
        let uuid = line.word("uuid");
        if !uuid.is_empty() && !self.uuids.insert(uuid.into()) {
            return true;
        }
        transcript.facts.note_identity(line.get("sessionId"), line.get("cwd"));
        let is_sidechain = line.get("isSidechain").is_true();
        if !uuid.is_empty() && self.is_subagent.is_none() {
            self.is_subagent = Some(is_sidechain);
            transcript.facts.parent = is_sidechain.then(|| line.word("sessionId").into());
        }
        // Early versions wrote a subagent's lines among those of its parent.
        let is_guest = is_sidechain && self.is_subagent == Some(false);
        let mut speaker = Speaker::Nobody;
        match line.kind() {
            "" => return false,
            "user" => speaker = self.read_user(line, is_guest, transcript),
            "assistant" => {
                self.read_assistant(line, transcript);
                speaker = Speaker::Model;
            }
            "system" => speaker = read_system(line, transcript),
            "attachment" => self.read_attachment(&line.get("attachment").object(), transcript),
            "queue-operation" => self.queue.read(line, transcript),
            "summary" => {
                self.summaries.extend(line.get("leafUuid").text().zip(line.get("summary").text()));
            }
            _ => {}
        }
        self.custom_title = line.get("customTitle").text().or(self.custom_title.take());
        self.generated_title = line.get("aiTitle").text().or(self.generated_title.take());
        if !uuid.is_empty() && !is_guest && transcript.wants_text() {
            let parent = line.first(&["parentUuid", "logicalParentUuid"]).word();
            self.branches.add(uuid, parent, speaker, transcript.position());
        }
        true
    }

    fn settle(&mut self, transcript: &mut Transcript) {
        let summary = self
            .summaries
            .iter()
            .rfind(|(leaf, _)| self.uuids.contains(leaf))
            .map(|(_, text)| text);
        transcript.facts.name =
            self.custom_title.as_ref().or(self.generated_title.as_ref()).or(summary).cloned();
        std::mem::take(&mut self.branches).settle(transcript);
    }
}

impl ClaudeCode {
    fn read_user(
        &mut self,
        line: &Object<'_>,
        is_guest: bool,
        transcript: &mut Transcript,
    ) -> Speaker {
        let content = line.get("message").get("content");
        if is_guest
            || line.get("isMeta").is_true()
            || line.get("isCompactSummary").is_true()
            || !is_human(line)
        {
            transcript.content(Role::System, content);
            return Speaker::Nobody;
        }
        let said = typed::read(content, transcript);
        if said.has_result {
            let agent = transcript
                .wants_text()
                .then(|| line.get("toolUseResult").get("agentId").text())
                .flatten();
            if let Some(id) = agent {
                transcript.push(Item::Subagent { session: format!("agent-{id}") });
            }
            return Speaker::Model;
        }
        self.queue.note_user_line(&said);
        if !said.is_typed {
            return Speaker::Nobody;
        }
        transcript.start_turn();
        if said.is_command { Speaker::Command } else { Speaker::Person }
    }

    fn read_assistant(&mut self, line: &Object<'_>, transcript: &mut Transcript) {
        let message = line.get("message").object();
        // The program itself writes some lines in this role, such as its errors.
        let is_synthetic = message.word("model") == "<synthetic>";
        transcript.entry.model = message.get("model").text().filter(|_| !is_synthetic);
        transcript.content(Role::Assistant, message.get("content"));

        let usage = message.get("usage").object();
        if !usage.value.is_object() || is_synthetic || line.has(&["forkedFrom"]) {
            return;
        }
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
            .map(|name| usage.get(name));
        let stated = Usage::of(&input, input[2], &[usage.get("output_tokens")]);
        let id = Some(message.word("id")).filter(|id| !id.is_empty()).unwrap_or(line.word("uuid"));
        let known = self.usage_by_response.entry(id.into()).or_default();
        transcript.add_usage(stated.with(u64::saturating_sub, *known));
        *known = stated.with(u64::max, *known);
    }

    fn read_attachment(&mut self, attachment: &Object<'_>, transcript: &mut Transcript) {
        if attachment.kind() == "queued_command" {
            let is_typed =
                matches!(attachment.word("commandMode"), "prompt" | "") && is_human(attachment);
            self.queue.read_attached(attachment.get("prompt"), is_typed, transcript);
        }
    }
}

fn is_human(line: &Object<'_>) -> bool {
    matches!(line.get("origin").get("kind").word(), "" | "human")
}

fn read_system(line: &Object<'_>, transcript: &mut Transcript) -> Speaker {
    let content = line.get("content");
    match line.word("subtype") {
        "compact_boundary" => {
            transcript.compaction();
            return Speaker::Compaction;
        }
        "local_command" => drop(typed::read(content, transcript)),
        _ if line.get("isMeta").is_true() => {}
        _ => transcript.text(Role::System, content),
    }
    Speaker::Nobody
}
