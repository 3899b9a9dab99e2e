//! What each program's lines mean: their times, turns, titles and usage.
//!
//! These programs keep adding kinds of line, so anything unknown is passed over.

use std::collections::{HashMap, HashSet};

use logkeel_core::jsonl::Entry;
use logkeel_core::model::RunMetrics;
use logkeel_core::{Cursor, Json, Timestamp};
use serde_json::Value;

use super::Format;
use super::summary::time;

/// What Codex sends in the user's role, though the user didn't write it.
pub const CODEX_INJECTIONS: [&str; 4] =
    ["<environment_context", "<user_instructions", "<turn_aborted", "# AGENTS.md"];

/// The format that a file's good line at `index` shows it to have, if any.
pub(super) fn recognise(entry: &Entry, index: usize) -> Option<Format> {
    let line: Value = Json::from_raw(&entry.raw).ok()?.tree();
    let has = |names: &[&str]| names.iter().all(|name| line.get(name).is_some());
    let kind = line["type"].as_str();
    Some(match kind {
        _ if entry.cursor.is_some_and(Cursor::is_checked) => Format::Logkeel,
        Some(_) if index == 0 && entry.ts.is_some() => Format::AiApp,
        Some("session") if index == 0 && has(&["id", "timestamp"]) => Format::Pi,
        Some("session_meta" | "response_item" | "event_msg") if has(&["payload"]) => Format::Codex,
        Some(_) if has(&["sessionId", "uuid"]) || has(&["leafUuid", "summary"]) => {
            Format::ClaudeCode
        }
        Some("file-history-snapshot" | "queue-operation" | "custom-title" | "ai-title") => {
            Format::ClaudeCode
        }
        None if has(&["role", "blocks"]) => Format::Telos,
        None if has(&["schema_version", "event"]) => Format::Vtcode,
        _ => return None,
    })
}

/// What the lines of a log so far have said.
#[derive(Debug, Default)]
pub(super) struct Observer {
    pub(super) id: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) first_prompt: Option<String>,
    /// Names for the session, the best first.
    titles: [Option<String>; 2],
    /// Claude's summaries, by the message that each is tied to, which may be another session's.
    summaries: Vec<(String, String)>,
    uuids: HashSet<String>,
    /// Claude repeats a response's usage on each of its lines.
    usage_by_message: HashMap<String, [u64; 3]>,
    metrics: RunMetrics,
    starts_turn: bool,
}

impl Observer {
    /// Takes the next line, and returns its time and whether it starts a turn.
    pub(super) fn observe(&mut self, format: Format, event: &Json) -> (Option<Timestamp>, bool) {
        if matches!(format, Format::JsonLines | Format::Logkeel) {
            return (None, false);
        }
        let line: Value = event.tree();
        let mut stated = &line["timestamp"];
        match format {
            Format::Telos => self.telos(&line),
            Format::Vtcode => stated = self.vtcode(&line["event"]),
            Format::AiApp => self.ai_app(&line),
            Format::ClaudeCode => self.claude(&line),
            Format::Codex => self.codex(&line),
            _ => self.pi(&line),
        }
        (time(stated), std::mem::take(&mut self.starts_turn))
    }

    pub(super) fn title(&self) -> Option<String> {
        let summary = || {
            self.summaries.iter().rfind(|(leaf, _)| self.uuids.contains(leaf)).map(|(_, text)| text)
        };
        self.titles.iter().flatten().next().or_else(summary).cloned()
    }

    pub(super) fn into_metrics(mut self) -> RunMetrics {
        for usage in std::mem::take(&mut self.usage_by_message).into_values() {
            self.add_usage(usage);
        }
        RunMetrics { next_turn_id: self.metrics.turn_count + 1, ..self.metrics }
    }

    fn turn(&mut self, prompt: Option<&str>) {
        self.starts_turn = true;
        self.metrics.turn_count += 1;
        // One that starts with a slash is a command to the program.
        let prompt = prompt.filter(|prompt| !prompt.starts_with('/'));
        self.first_prompt = self.first_prompt.take().or(prompt.map(String::from));
    }

    fn add_usage(&mut self, [input, output, cached]: [u64; 3]) {
        let metrics = &mut self.metrics;
        metrics.total_iterations += 1;
        metrics.total_input_tokens = metrics.total_input_tokens.saturating_add(input);
        metrics.total_output_tokens = metrics.total_output_tokens.saturating_add(output);
        metrics.total_prompt_cache_hit_tokens =
            metrics.total_prompt_cache_hit_tokens.saturating_add(cached);
    }

    fn telos(&mut self, line: &Value) {
        let prompt = items(&line["blocks"]).find_map(|block| block["Text"]["text"].as_str());
        if line["role"] == "User" && prompt.is_some() {
            self.turn(prompt);
        }
    }

    /// Returns the event's time.
    fn vtcode<'a>(&mut self, event: &'a Value) -> &'a Value {
        let item = &event["item"];
        match event["type"].as_str().unwrap_or_default() {
            "turn.started" => self.turn(event["context"]["goal"].as_str()),
            "turn.completed" => self.add_usage(counts(
                &event["usage"],
                ["input_tokens", "output_tokens", "cached_input_tokens"],
            )),
            "thread.compact_boundary" => self.metrics.compaction_count += 1,
            "item.completed" if item["type"] == "tool_invocation" => {
                self.metrics.total_tool_calls += 1;
                self.metrics.total_tool_errors += u64::from(item["status"] == "failed");
            }
            _ => {}
        }
        let times =
            [&event["completed_at"], &event["context"]["timestamp"], &item["context"]["timestamp"]];
        times.into_iter().find(|time| time.is_string()).unwrap_or(&Value::Null)
    }

    fn ai_app(&mut self, event: &Value) {
        // How ai-app spells its kinds is not known for sure.
        match event["type"]
            .as_str()
            .unwrap_or_default()
            .replace(['_', '-'], "")
            .to_lowercase()
            .as_str()
        {
            "usermessage" => self.turn(event["text"].as_str()),
            "toolstart" => self.metrics.total_tool_calls += 1,
            "usagedelta" => {
                // It doesn't say whether they were read or written.
                let total = self.metrics.extra.entry("total_tokens").or_insert(0.into());
                *total = total
                    .as_u64()
                    .unwrap_or(0)
                    .saturating_add(event["tokens"].as_u64().unwrap_or(0))
                    .into();
            }
            _ => {}
        }
    }

    fn claude(&mut self, line: &Value) {
        keep_first(&mut self.id, &line["sessionId"]);
        keep_first(&mut self.cwd, &line["cwd"]);
        self.uuids.extend(text(&line["uuid"]));
        let message = &line["message"];
        let blocks = |kind: &'static str| {
            items(&message["content"]).filter(move |block| block["type"] == kind)
        };
        self.metrics.total_tool_calls += blocks("tool_use").count() as u64;
        self.metrics.total_tool_errors +=
            blocks("tool_result").filter(|block| block["is_error"] == true).count() as u64;
        match line["type"].as_str().unwrap_or_default() {
            "user" if line["isMeta"] == true || line["isCompactSummary"] == true => {}
            "user" if blocks("tool_result").next().is_none() => {
                self.turn(first_text(&message["content"]));
            }
            "assistant" if message["usage"].is_object() => {
                let id = text(&message["id"]).or_else(|| text(&line["uuid"])).unwrap_or_default();
                let usage = counts(
                    &message["usage"],
                    ["input_tokens", "output_tokens", "cache_read_input_tokens"],
                );
                self.usage_by_message.insert(id, usage);
            }
            "system" => {
                self.metrics.compaction_count += u64::from(line["subtype"] == "compact_boundary");
            }
            "summary" => self.summaries.extend(text(&line["leafUuid"]).zip(text(&line["summary"]))),
            _ => {}
        }
        for (title, name) in self.titles.iter_mut().zip(["customTitle", "aiTitle"]) {
            *title = text(&line[name]).or(title.take());
        }
    }

    fn codex(&mut self, line: &Value) {
        // The earliest rollouts had no envelope.
        let payload = line.get("payload").unwrap_or(line);
        match (
            line["type"].as_str().unwrap_or_default(),
            payload["type"].as_str().unwrap_or_default(),
        ) {
            ("session_meta" | "", _) => {
                keep_first(&mut self.id, &payload["id"]);
                keep_first(&mut self.cwd, &payload["cwd"]);
            }
            ("compacted", _) => self.metrics.compaction_count += 1,
            // A message is often stored again as an `event_msg`, which is not counted.
            (_, "message") if payload["role"] == "user" => {
                let prompt = first_text(&payload["content"]);
                if !prompt.is_some_and(|prompt| {
                    CODEX_INJECTIONS.iter().any(|start| prompt.starts_with(start))
                }) {
                    self.turn(prompt);
                }
            }
            (_, "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.metrics.total_tool_calls += 1;
            }
            (_, "token_count") if payload["info"]["total_token_usage"].is_object() => {
                let metrics = &mut self.metrics;
                [
                    metrics.total_input_tokens,
                    metrics.total_output_tokens,
                    metrics.total_prompt_cache_hit_tokens,
                ] = counts(
                    &payload["info"]["total_token_usage"],
                    ["input_tokens", "output_tokens", "cached_input_tokens"],
                );
            }
            _ => {}
        }
    }

    fn pi(&mut self, line: &Value) {
        let message = &line["message"];
        match (
            line["type"].as_str().unwrap_or_default(),
            message["role"].as_str().unwrap_or_default(),
        ) {
            ("session", _) => {
                keep_first(&mut self.id, &line["id"]);
                keep_first(&mut self.cwd, &line["cwd"]);
            }
            ("session_info", _) => self.titles[0] = text(&line["name"]),
            ("compaction", _) => self.metrics.compaction_count += 1,
            ("message", "user") => self.turn(first_text(&message["content"])),
            ("message", "assistant") => {
                self.add_usage(counts(&message["usage"], ["input", "output", "cacheRead"]));
                self.metrics.total_tool_calls += items(&message["content"])
                    .filter(|block| block["type"] == "toolCall")
                    .count() as u64;
            }
            ("message", "toolResult") => {
                self.metrics.total_tool_errors += u64::from(message["isError"] == true);
            }
            _ => {}
        }
    }
}

/// A string that is not empty.
pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from)
}

fn keep_first(kept: &mut Option<String>, value: &Value) {
    *kept = kept.take().or_else(|| text(value));
}

pub(super) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// The text of content that is a string, or else of its first block that has one.
fn first_text(content: &Value) -> Option<&str> {
    content.as_str().or_else(|| items(content).find_map(|block| block["text"].as_str()))
}

fn counts(usage: &Value, names: [&str; 3]) -> [u64; 3] {
    names.map(|name| usage[name].as_u64().unwrap_or(0))
}
