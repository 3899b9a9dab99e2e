// From states of a message back to chunks. A draft's own chunks won't do for another tab: its last ones
// go with its commit, and a call of a tool among them would be run a second time.

import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";
import { canonical } from "../shared/json.js";

type Part = UIMessage["parts"][number];
type Chunks = Generator<object, void>;

/** The chunks that turn `before` into `after`. */
export function difference(before: UIMessage | undefined, after: UIMessage): UIMessageChunk[] {
  const chunks: object[] = before ? [] : [{ type: "start", messageId: after.id }];
  after.parts.forEach((part, index) => {
    const old = before?.parts[index];
    if (canonical(old) !== canonical(part))
      chunks.push(...changeOf(old?.type === part.type ? old : undefined, part, String(index)));
  });
  if (canonical(before?.metadata) !== canonical(after.metadata))
    chunks.push({ type: "message-metadata", messageMetadata: after.metadata });
  return chunks as UIMessageChunk[];
}

function* changeOf(old: Part | undefined, part: Part, place: string): Chunks {
  if (part.type === "text" || part.type === "reasoning")
    yield* textChange(old as typeof part | undefined, part, place);
  else if (isToolUIPart(part)) yield* toolChange(old as typeof part | undefined, part);
  else yield part.type === "step-start" ? { type: "start-step" } : { ...part };
}

type Text = Extract<Part, { type: "text" | "reasoning" }>;

function* textChange(old: Text | undefined, part: Text, id: string): Chunks {
  if (old && old.state !== "streaming") return;
  const { type, text, state, ...details } = part;
  if (!old) yield { type: `${type}-start`, id };
  const delta = text.slice(old?.text.length);
  if (delta) yield { type: `${type}-delta`, id, delta };
  if (state !== "streaming") yield { ...details, type: `${type}-end`, id };
}

type Tool = Extract<Part, { toolCallId: string }>;

function* toolChange(old: Tool | undefined, part: Tool): Chunks {
  const { toolCallId, providerExecuted, title, approval } = part;
  const call = { toolCallId, providerExecuted, dynamic: part.type === "dynamic-tool" };
  if (!old || canonical(old.input) !== canonical(part.input)) {
    // Never `tool-input-available`, on which the chat would run the tool.
    yield { ...call, type: "tool-input-start", toolName: getToolName(part), title };
    if (part.input !== undefined)
      yield { type: "tool-input-delta", toolCallId, inputTextDelta: JSON.stringify(part.input) };
  }
  if (part.state === "approval-requested")
    yield { type: "tool-approval-request", toolCallId, approvalId: approval?.id };
  if (part.state === "output-available")
    yield {
      ...call,
      type: "tool-output-available",
      output: part.output,
      preliminary: part.preliminary,
    };
  if (part.state === "output-error")
    yield { ...call, type: "tool-output-error", errorText: part.errorText };
  if (part.state === "output-denied") yield { type: "tool-output-denied", toolCallId };
}
