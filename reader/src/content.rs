//! Messages, in the shapes that many programs share: Anthropic's blocks, and those of Chat Completions, the
//! Responses API and the AI SDK.

use crate::entry::{Item, Role};
use crate::json::{Object, Value};
use crate::transcript::Transcript;

impl Transcript {
    /// Content that is a string, or blocks.
    pub(crate) fn content(&mut self, role: Role, content: Value<'_>) {
        if content.is_string() {
            self.text(role, content);
        }
        content.objects().for_each(|block| self.block(role, &block));
    }

    pub(crate) fn block(&mut self, role: Role, block: &Object<'_>) {
        let id = block.get("id");
        match block.kind() {
            "text" | "input_text" | "output_text" => self.text(role, block.get("text")),
            "refusal" => self.text(role, block.get("refusal")),
            "thinking" | "reasoning" => self.thinking(block.first(&["thinking", "text"])),
            "tool_use" | "server_tool_use" | "mcp_tool_use" | "toolCall" => {
                self.call(id, block.word("name"), block.first(&["input", "arguments"]));
            }
            kind if kind.ends_with("tool_result") => {
                self.output(
                    block.get("tool_use_id"),
                    block.get("content"),
                    block.get("is_error").is_true(),
                );
            }
            "image" | "input_image" | "image_url" => self.image_block(block),
            "file" if block.word("mediaType").starts_with("image/") => {
                self.image(Value::NULL, block.get("url"));
            }
            "document" => self.note("Document", block.get("title")),
            "file" | "input_file" => self.note("File", block.get("filename")),
            "step-start" | "redacted_thinking" => {}
            kind if block.has(&["toolCallId", "state"]) => self.call_with_result(kind, block),
            _ if !self.is_recognised => self.other(block.value),
            _ if block.value.is_string() => self.text(role, block.value),
            _ if block.get("text").is_string() => self.text(role, block.get("text")),
            _ => self.note("Not shown", block.first(&["title", "tool_name", "name", "type"])),
        }
    }

    pub(crate) fn image_block(&mut self, block: &Object<'_>) {
        let inner = block.first(&["source", "image", "image_url"]);
        let members = if inner.is_null() { block.value } else { inner }.object();
        match members.get("data") {
            Value::NULL if inner.is_string() => self.image(Value::NULL, inner),
            Value::NULL => self.image(Value::NULL, members.first(&["url", "hash"])),
            data => self.image(members.first(&["media_type", "mimeType"]), data),
        }
    }

    /// The AI SDK keeps a call and its result in one part.
    fn call_with_result(&mut self, kind: &str, part: &Object<'_>) {
        let name = Some(part.word("toolName")).filter(|name| !name.is_empty());
        let id = part.get("toolCallId");
        self.call(id, name.unwrap_or(kind.trim_start_matches("tool-")), part.get("input"));
        if part.word("state").starts_with("output-") {
            self.output(
                id,
                part.first(&["errorText", "output"]),
                part.get("errorText").is_string(),
            );
        }
    }

    /// A tool's result, whose output may be blocks. Their texts are the output, and their images and notes follow it.
    pub(crate) fn output(&mut self, id: Value<'_>, output: Value<'_>, is_error: bool) {
        if !self.wants_text() || !output.is_array() {
            let text = Some(output.get("text")).filter(|text| text.is_string());
            return self.result(id, text.unwrap_or(output), is_error);
        }
        let start = self.entry.items.len();
        self.content(Role::System, output);
        let (mut lines, mut others) = (Vec::new(), Vec::new());
        for item in self.entry.items.split_off(start) {
            match item {
                Item::Text { text, .. } => lines.push(text),
                Item::Other { .. } => return self.result(id, output, is_error),
                item => others.push(item),
            }
        }
        self.result_text(id, lines.join("\n"), is_error);
        self.entry.items.append(&mut others);
    }

    /// Anything with a `role`. It tells whether `message` is that.
    pub(crate) fn message(&mut self, message: &Object<'_>) -> bool {
        let body = message.first(&["content", "parts", "text"]);
        let call_id = message.first(&["toolCallId", "tool_call_id"]);
        let role = match &*message.word("role").to_lowercase() {
            "" => return false,
            _ if call_id.is_string() => {
                self.output(call_id, body, message.get("isError").is_true());
                return true;
            }
            "user" => Role::User,
            "assistant" => Role::Assistant,
            _ => Role::System,
        };
        if role == Role::User && body.elements().all(|block| block.get("tool_use_id").is_null()) {
            self.start_turn();
        }
        self.entry.model = message.get("model").text().or(self.entry.model.take());
        self.content(role, body);
        for call in message.get("tool_calls").objects() {
            let function = call.get("function").object();
            self.call(call.get("id"), function.word("name"), function.get("arguments"));
        }
        match message.word("stopReason") {
            "error" => self.note("Error", message.get("errorMessage")),
            reason
                if reason == "aborted" || message.get("metadata").get("interrupted").is_true() =>
            {
                self.note("Interrupted", Value::NULL);
            }
            _ => {}
        }
        true
    }

    /// An item of the Responses API, as Codex and the Agents SDK store them. It tells whether `item` is one.
    pub(crate) fn response_item(&mut self, item: &Object<'_>) -> bool {
        let id = item.first(&["call_id", "callId"]);
        match item.kind() {
            "reasoning" => {
                let parts =
                    ["summary", "content"].into_iter().flat_map(|name| item.get(name).elements());
                parts.for_each(|part| self.thinking(part.get("text")));
            }
            "function_call" | "custom_tool_call" => {
                self.call(id, item.word("name"), item.first(&["arguments", "input"]));
            }
            "local_shell_call" => self.call(id, "shell", item.get("action")),
            "web_search_call" => self.call(id, "web_search", item.get("action")),
            "tool_search_call" => self.call(id, "tool_search", item.get("arguments")),
            "tool_search_output" => {
                let names: Vec<_> =
                    item.get("tools").elements().map(|tool| tool.get("name").word()).collect();
                self.result_text(id, names.join("\n"), false);
            }
            "image_generation_call" => {
                self.call(item.get("id"), "image_generation", item.get("revised_prompt"));
                self.image(Value(r#""image/png""#), item.get("result"));
            }
            "function_call_output" | "function_call_result" | "custom_tool_call_output" => {
                self.output(id, item.get("output"), false);
            }
            _ => return self.message(item),
        }
        true
    }
}
