// From a message back to chunks, for a page that has only some of it.

import { getToolName, isToolUIPart, type UIMessage, type UIMessageChunk } from "ai";
import { canonical } from "../shared/json.js";
import { type Chunk, isInterrupted, isOpen, type Part } from "./fold.js";
import { type Call, isAbandoned } from "./tools.js";

type Words = Extract<Part, { type: "text" | "reasoning" }>;

export const isWords = (part: Part): part is Words =>
  part.type === "text" || part.type === "reasoning";

/** The chunks that build `message` after its `start`. */
export function chunksOf(message: UIMessage): UIMessageChunk[] {
  return chunksBetween([], { ...message, metadata: undefined, parts: [] }, message);
}

/** The chunks that end a stream which has `sent` these, and so built `shown`, with the `final` message. */
export function endingOf(
  sent: readonly Chunk[],
  shown: UIMessage,
  final: UIMessage,
): UIMessageChunk[] {
  const chunks = chunksBetween(openIds(sent), shown, final);
  if (sent.some(({ type }) => type === "finish")) return chunks;
  // Version 6 of the SDK refuses the reason "interrupted".
  return [...chunks, { type: "finish", ...(isInterrupted(final) && { finishReason: "other" }) }];
}

/** The IDs of the texts and reasonings that have started and not ended, in the order of their parts. */
function openIds(chunks: readonly Chunk[]): string[] {
  const open = new Map<string, string>();
  for (const chunk of chunks) {
    if (chunk.type === "reset-step") open.clear();
    const [, kind, edge] = /^(text|reasoning)-(start|end)$/.exec(chunk.type) ?? [];
    if (!kind || !("id" in chunk)) continue;
    if (edge === "start") open.set(kind + chunk.id, chunk.id);
    else open.delete(kind + chunk.id);
  }
  return [...open.values()];
}

function chunksBetween(open: string[], shown: UIMessage, final: UIMessage): UIMessageChunk[] {
  const chunks = final.parts.flatMap((part, at): UIMessageChunk[] => {
    const before = shown.parts[at];
    if (!before) return chunksOfPart(part, `stored-${at}`);
    if (isWords(part) && isWords(before) && isOpen(before)) {
      const id = open.shift();
      return id === undefined ? [] : restOf(part, id, before.text.length);
    }
    if (canonical(part) === canonical(before)) return [];
    if (isToolUIPart(part) && isToolUIPart(before)) return progressOf(part, before);
    return part.type.startsWith("data-") ? [part as UIMessageChunk] : [];
  });
  return canonical(final.metadata) === canonical(shown.metadata)
    ? chunks
    : [...chunks, { type: "message-metadata", messageMetadata: final.metadata }];
}

function chunksOfPart(part: Part, id: string): UIMessageChunk[] {
  if (isWords(part)) return [{ type: `${part.type}-start`, id }, ...restOf(part, id, 0)];
  if (isToolUIPart(part)) return [...inputOf(part), ...outcomeOf(part)];
  // Every other part has the shape of its chunk.
  return [part.type === "step-start" ? { type: "start-step" } : part];
}

function restOf({ type, text, providerMetadata }: Words, id: string, shown: number) {
  const end = { type: `${type}-end`, id, providerMetadata } as UIMessageChunk;
  const delta = text.slice(shown);
  return delta ? [{ type: `${type}-delta` as const, id, delta }, end] : [end];
}

function progressOf(call: Call, before: Call): UIMessageChunk[] {
  // The page may have a result for that call, which the error would replace.
  if (before.state === "input-available" && isAbandoned(call)) return [];
  return [...(before.state === "input-streaming" ? inputOf(call) : []), ...outcomeOf(call)];
}

/** `tool-input-available` makes a page run the tool, so only a call that waits for that gets it. */
function inputOf(call: Call): UIMessageChunk[] {
  const { toolCallId, input, title, providerExecuted } = call;
  const dynamic = call.type === "dynamic-tool";
  const names = { toolCallId, toolName: getToolName(call), title, providerExecuted, dynamic };
  return (
    call.state === "input-available"
      ? [{ type: "tool-input-available", ...names, input }]
      : [
          { type: "tool-input-start", ...names },
          { type: "tool-input-delta", toolCallId, inputTextDelta: JSON.stringify(input ?? {}) },
        ]
  ) as UIMessageChunk[];
}

function outcomeOf(call: Call): UIMessageChunk[] {
  const { toolCallId } = call;
  switch (call.state) {
    case "approval-requested":
      return [{ type: "tool-approval-request", toolCallId, approvalId: call.approval.id }];
    case "output-available":
      return [{ type: "tool-output-available", toolCallId, output: call.output }];
    case "output-error":
      return [{ type: "tool-output-error", toolCallId, errorText: call.errorText }];
    case "output-denied":
      return [{ type: "tool-output-denied", toolCallId }];
    default:
      return [];
  }
}
