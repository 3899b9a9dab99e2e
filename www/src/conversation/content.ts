// The content of a message: a string, or blocks in any of the spellings in use.

import { call, fields, type Item, list, type Role, string, text, thinking } from "./item.js";

export function contentOf(role: Role, content: unknown): Item[] {
  return typeof content === "string"
    ? text(role, content)
    : list(content).flatMap((block) => blockOf(role, block));
}

/** A tool's result, followed by its images. */
export function result(id: unknown, output: unknown, isError: unknown): Item[] {
  const blocks = Array.isArray(output) ? contentOf("system", output) : [];
  const isContent = blocks.every(({ kind }) => kind === "text" || kind === "image");
  const said =
    Array.isArray(output) && isContent
      ? blocks.flatMap((block) => (block.kind === "text" ? block.text : [])).join("\n")
      : (string(output, fields(output).text) ?? (output == null ? "" : JSON.stringify(output)));
  const images = blocks.filter(({ kind }) => kind === "image");
  return [
    { kind: "result", id: string(id) ?? "", output: said, isError: isError === true },
    ...images,
  ];
}

function blockOf(role: Role, value: unknown): Item[] {
  const block = fields(value);
  const type = string(block.type) ?? "";
  switch (type) {
    case "text":
    case "input_text":
    case "output_text":
      return text(role, block.text);
    case "thinking":
    case "reasoning":
      return thinking(string(block.thinking, block.text));
    case "tool_use":
    case "toolCall":
      return call(block.id, block.name, block.input ?? block.arguments);
    case "tool_result":
      return result(block.tool_use_id, block.content, block.is_error);
    case "image":
    case "input_image":
    case "image_url":
      return image(value);
    case "step-start":
    case "redacted_thinking":
      return [];
  }
  if (type === "file" && string(block.mediaType)?.startsWith("image/")) return image(value);
  if (block.toolCallId !== undefined && block.state !== undefined) {
    // The AI SDK keeps a call and its result in one part.
    const { toolCallId: id, errorText } = block;
    const ending = string(block.state)?.startsWith("output-")
      ? result(id, errorText ?? block.output, errorText !== undefined)
      : [];
    return [...call(id, block.toolName ?? type.slice("tool-".length), block.input), ...ending];
  }
  return telosBlock(role, value);
}

function telosBlock(role: Role, value: unknown): Item[] {
  const { Text, Thinking, ToolCall, ToolResult } = fields(value);
  const inner = fields(Text ?? Thinking ?? ToolCall ?? ToolResult);
  if (Text) return text(role, inner.text);
  if (Thinking) return thinking(inner.text);
  if (ToolCall) return call(inner.id, inner.name, inner.arguments);
  if (ToolResult) return result(inner.tool_call_id, inner.content, inner.is_error);
  return [{ kind: "other", value }];
}

export function image(value: unknown): Item[] {
  const block = fields(value);
  const inner = fields(block.source ?? block.image ?? block.image_url ?? block);
  const [data, type] = [string(inner.data), string(inner.media_type, inner.mimeType)];
  const source =
    data && type
      ? `data:${type};base64,${data}`
      : string(block.image, block.image_url, inner.url, inner.hash);
  return [source === undefined ? { kind: "other", value } : { kind: "image", source }];
}
