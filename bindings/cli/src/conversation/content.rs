//! The content of a message: a string, or blocks in any of the spellings in use.

use serde_json::Value;

use super::item::{Item, Role, call, first, joined, list, note, string, text, thinking};

pub(super) fn content(role: Role, content: &Value) -> Vec<Item> {
    match content {
        Value::Array(blocks) => blocks.iter().flat_map(|each| block(role, each)).collect(),
        _ => text(role, content),
    }
}

pub(super) fn image() -> Vec<Item> {
    note("Image", &Value::Null)
}

pub(super) fn result(id: &Value, output: &Value, is_error: bool) -> Vec<Item> {
    let line = |item| match item {
        Item::Text(_, text) | Item::Note(text) => Some(text),
        _ => None,
    };
    let output = match output {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(_) => {
            let lines: Option<Vec<_>> =
                content(Role::System, output).into_iter().map(line).collect();
            lines.map(|lines| lines.join("\n"))
        }
        _ => output["text"].as_str().map(String::from),
    }
    .unwrap_or_else(|| output.to_string());
    vec![Item::Result { id: string(id).into(), output, is_error }]
}

fn block(role: Role, block: &Value) -> Vec<Item> {
    match string(&block["type"]) {
        "text" | "input_text" | "output_text" => text(role, &block["text"]),
        "thinking" | "reasoning" => thinking(first(block, &["thinking", "text"])),
        "tool_use" | "toolCall" => {
            call(&block["id"], string(&block["name"]), first(block, &["input", "arguments"]))
        }
        "tool_result" => {
            result(&block["tool_use_id"], &block["content"], block["is_error"] == true)
        }
        "image" | "input_image" | "image_url" => image(),
        "file" if string(&block["mediaType"]).starts_with("image/") => image(),
        "step-start" | "redacted_thinking" => Vec::new(),
        // The AI SDK keeps a call and its result in one part.
        kind if block["toolCallId"].is_string() && block["state"].is_string() => {
            let (id, name) = (&block["toolCallId"], block["toolName"].as_str());
            let ending = string(&block["state"]).starts_with("output-").then(|| {
                result(id, first(block, &["errorText", "output"]), block["errorText"].is_string())
            });
            joined([
                call(id, name.unwrap_or(kind.trim_start_matches("tool-")), &block["input"]),
                ending.unwrap_or_default(),
            ])
        }
        _ => telos_block(role, block),
    }
}

fn telos_block(role: Role, block: &Value) -> Vec<Item> {
    let member = block.as_object().and_then(|members| members.iter().next());
    match member.map(|(name, inner)| (name.as_str(), inner)) {
        Some(("Text", inner)) => text(role, &inner["text"]),
        Some(("Thinking", inner)) => thinking(&inner["text"]),
        Some(("ToolCall", inner)) => {
            call(&inner["id"], string(&inner["name"]), &inner["arguments"])
        }
        Some(("ToolResult", inner)) => {
            result(&inner["tool_call_id"], &inner["content"], inner["is_error"] == true)
        }
        _ => vec![Item::Other(block.to_string())],
    }
}

/// The text of content that is a string, or else of its first block.
pub(super) fn opening(content: &Value) -> &str {
    string(list(content).first().map_or(content, |block| &block["text"]))
}
