//! Each program's lines. They keep adding kinds, so in a known program an unknown one is bookkeeping.

use logkeel::Json;
use logkeel::import::CODEX_INJECTIONS;
use serde_json::Value::{self, Null};

use super::content::{content, image, opening, result};
use super::item::{
    Item, Link, Reading, Role, call, first, joined, list, note, string, text, thinking,
};

#[rustfmt::skip]
const BOOKKEEPING: [&str; 15] = [
    "session", "session_info", "thinking_level_change", "label", "custom",
    "summary", "custom-title", "ai-title", "last-prompt", "agent-name", "file-history-snapshot", "queue-operation",
    "tool_update", "usage_delta", "status",
];

pub(super) fn read(event: &str) -> Reading {
    // An event that can't be a tree is shown as it is.
    let line = &Json::from_raw(event).map_or(Null, |json| json.tree());
    Reading {
        items: items(line).unwrap_or_else(|| vec![Item::Other(event.into())]),
        link: link(line),
        model: line["model"].as_str().or(line["message"]["model"].as_str()).map(String::from),
        time: string(&line["timestamp"]).parse().ok(),
    }
}

fn has(line: &Value, names: &[&str]) -> bool {
    names.iter().all(|name| line.get(name).is_some())
}

fn link(line: &Value) -> Option<Link> {
    let id = if has(line, &["parentUuid"]) && line["isSidechain"] != true {
        &line["uuid"]
    } else {
        line.get("id").filter(|_| has(line, &["parentId", "timestamp"]))?
    };
    let parent = first(line, &["parentUuid", "logicalParentUuid", "parentId"]);
    Some(Link { id: id.as_str()?.into(), parent: parent.as_str().map(String::from) })
}

fn items(line: &Value) -> Option<Vec<Item>> {
    let kind = string(&line["type"]);
    if has(line, &["schema_version", "event"]) {
        Some(vtcode(&line["event"]))
    } else if has(line, &["payload", "timestamp"]) {
        Some(match kind {
            "compacted" => note("Compacted", &Null),
            "response_item" => response_item(&line["payload"]).unwrap_or_default(),
            _ => Vec::new(),
        })
    } else if has(line, &["sessionId", "uuid"]) {
        Some(claude(line))
    } else if BOOKKEEPING.contains(&kind) {
        Some(Vec::new())
    } else {
        message(&line["message"]).or_else(|| response_item(line)).or_else(|| step(kind, line))
    }
}

fn claude(line: &Value) -> Vec<Item> {
    let said = &line["message"];
    if line["subtype"] == "compact_boundary" {
        note("Compacted", &Null)
    } else if line["isMeta"] == true || line["isCompactSummary"] == true {
        content(Role::System, &said["content"])
    } else {
        message(said).unwrap_or_else(|| content(Role::System, &said["content"]))
    }
}

fn message(said: &Value) -> Option<Vec<Item>> {
    let name = said["role"].as_str()?.to_lowercase();
    let body = first(said, &["content", "parts", "blocks", "text"]);
    if let id @ Value::String(_) = first(said, &["toolCallId", "tool_call_id"]) {
        return Some(result(id, body, said["isError"] == true));
    }
    let role = match &*name {
        "bashexecution" => {
            return Some(joined([
                call(&Null, "bash", &said["command"]),
                result(&Null, &said["output"], false),
            ]));
        }
        _ if CODEX_INJECTIONS.iter().any(|start| opening(body).starts_with(start)) => Role::System,
        "user" => Role::User,
        "assistant" => Role::Assistant,
        _ => Role::System,
    };
    let calls = list(&said["tool_calls"]).iter().flat_map(|each| {
        call(&each["id"], string(&each["function"]["name"]), &each["function"]["arguments"])
    });
    let ending = if said["stopReason"] == "error" {
        note("Error", &said["errorMessage"])
    } else if said["stopReason"] == "aborted" || said["metadata"]["interrupted"] == true {
        note("Interrupted", &Null)
    } else {
        Vec::new()
    };
    Some(joined([content(role, body), calls.collect(), ending]))
}

/// An item of the Responses API, as Codex and the Agents SDK store them.
fn response_item(item: &Value) -> Option<Vec<Item>> {
    let id = first(item, &["call_id", "callId"]);
    Some(match string(&item["type"]) {
        "reasoning" => list(first(item, &["summary", "content"]))
            .iter()
            .flat_map(|part| thinking(&part["text"]))
            .collect(),
        "function_call" | "custom_tool_call" | "local_shell_call" => call(
            id,
            item["name"].as_str().unwrap_or("shell"),
            first(item, &["arguments", "input", "action"]),
        ),
        "function_call_output" | "function_call_result" | "custom_tool_call_output" => {
            result(id, &item["output"], false)
        }
        _ => message(item)?,
    })
}

fn vtcode(event: &Value) -> Vec<Item> {
    let item = &event["item"];
    let (id, has_failed) = (&item["id"], item["status"] == "failed");
    match (string(&event["type"]), string(&item["type"])) {
        ("turn.started", _) => text(Role::User, &event["context"]["goal"]),
        ("item.completed", "agent_message" | "plan") => text(Role::Assistant, &item["text"]),
        ("item.completed", "reasoning") => thinking(&item["text"]),
        ("item.completed", "tool_invocation") => {
            call(id, string(&item["tool_name"]), &item["arguments"])
        }
        ("item.completed", "tool_output") => result(&item["call_id"], &item["output"], has_failed),
        ("item.completed", "command_execution") => joined([
            call(id, "shell", &item["command"]),
            result(id, &item["aggregated_output"], has_failed),
        ]),
        ("item.completed", _) => vec![Item::Other(item.to_string())],
        _ if has(event, &["message"]) => note("Error", &event["message"]),
        _ => Vec::new(),
    }
}

/// logkeel's own transcript events, and pi's entries that are not messages.
fn step(kind: &str, event: &Value) -> Option<Vec<Item>> {
    let summary = |label| joined([note(label, &Null), text(Role::System, &event["summary"])]);
    Some(match kind {
        "user_message" => text(Role::User, event.get("text").filter(|text| text.is_string())?),
        "assistant_text" if event["delta"].is_string() => {
            let ending = (event["interrupted"] == true).then(|| note("Interrupted", &Null));
            joined([vec![Item::Piece(string(&event["delta"]).into())], ending.unwrap_or_default()])
        }
        "assistant_text" => {
            text(Role::Assistant, event.get("text").filter(|text| text.is_string())?)
        }
        "tool_start" => call(&event["id"], string(&event["tool"]), &event["input"]),
        "tool_end" => result(&event["id"], &event["output"], false),
        "image" => image(),
        "question" => text(Role::Assistant, &event["prompt"]),
        "answered" => text(Role::User, &event["answer"]),
        "error" => note("Error", &event["message"]),
        "model_change" => note("Model", &event["modelId"]),
        "compaction" => summary("Compacted"),
        "branch_summary" => summary("Branched"),
        "custom_message" => content(Role::System, &event["content"]),
        _ => return None,
    })
}
