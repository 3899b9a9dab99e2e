// From the chunks of an answer to its message.

import { readUIMessageStream, type UIMessage, type UIMessageChunk } from "ai";
import type { Cursor } from "logkeel";
import { isObject } from "../shared/json.js";
import { abandon } from "./tools.js";

/** The first chunk of each draft. The second is a `start`, with the answer's ID. */
export interface Opening {
  type: "logkeel";
  /** The end of the history that is answered. */
  after: Cursor;
  /** Where the log ended, if the answer is to take the place of the records after that history. */
  replaces?: Cursor | undefined;
  /** The message that the answer goes on with, as after a tool's result. */
  base: UIMessage | undefined;
}

export type Chunk = Opening | UIMessageChunk;
export type Part = UIMessage["parts"][number];

export function openingOf([first]: readonly Chunk[]): Opening | undefined {
  return first?.type === "logkeel" ? first : undefined;
}

/** The message so far, once it has an ID. */
export async function fold(chunks: readonly Chunk[]): Promise<UIMessage | undefined> {
  const start = chunks.find((chunk) => chunk.type === "start");
  if (start?.messageId === undefined) return undefined;
  const base = structuredClone(openingOf(chunks)?.base);
  let message: UIMessage = base ?? { id: start.messageId, role: "assistant", parts: [] };
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      for (const chunk of joined(chunks)) controller.enqueue(chunk);
      // The reader shows the start of a step only with the next change.
      controller.enqueue({ type: "start", messageId: message.id });
      controller.close();
    },
  });
  // It stops at a chunk that makes no sense, as the chat did, which has reported that.
  for await (const state of readUIMessageStream({ message, stream })) message = state;
  return message;
}

export function hasContent(message: UIMessage | undefined): message is UIMessage {
  return message?.parts.some(({ type }) => type !== "step-start") ?? false;
}

/** The reader copies the message at every chunk, so each run of deltas becomes one. */
export function joined(chunks: readonly Chunk[]): UIMessageChunk[] {
  const result: UIMessageChunk[] = [];
  for (const chunk of chunks) {
    if (chunk.type === "logkeel") continue;
    const last = result.at(-1);
    const both = last && join(last, chunk);
    if (both) result.pop();
    // The reader changes data chunks in place.
    result.push(both ?? { ...chunk });
  }
  return result;
}

function join(a: UIMessageChunk, b: UIMessageChunk): UIMessageChunk | undefined {
  if (a.type !== b.type) return undefined;
  if ("delta" in a && "delta" in b && a.id === b.id) {
    const providerMetadata = b.providerMetadata ?? a.providerMetadata;
    return { ...b, delta: a.delta + b.delta, ...(providerMetadata && { providerMetadata }) };
  }
  if ("inputTextDelta" in a && "inputTextDelta" in b && a.toolCallId === b.toolCallId)
    return { ...b, inputTextDelta: a.inputTextDelta + b.inputTextDelta };
  return undefined;
}

export function isOpen(part: Part): boolean {
  return "state" in part && (part.state === "streaming" || part.state === "input-streaming");
}

export function isInterrupted({ metadata }: UIMessage): boolean {
  return isObject(metadata) && metadata.interrupted === true;
}

/** Marks a partial answer, and leaves nothing in it that a model would refuse or a page wait for. */
export function interrupted(message: UIMessage): UIMessage {
  const metadata = { ...(isObject(message.metadata) && message.metadata), interrupted: true };
  const parts = message.parts.map((part): Part =>
    "text" in part && isOpen(part) ? { ...part, state: "done" } : part,
  );
  return abandon({ ...message, metadata, parts });
}
