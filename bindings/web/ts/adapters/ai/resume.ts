// Joining a resumed stream to the message that the log has. It may replay all of that message, replay its last
// steps, or go on from where it broke off, and not every transport says which.

import type { UIMessage, UIMessageChunk } from "ai";
import type { Plan } from "./answer.js";
import { fold, hasContent, isInterrupted } from "./fold.js";
import { continues } from "./pending.js";
import { chunksOf, isWords } from "./replay.js";

type Chunks = ReadableStream<UIMessageChunk>;

const kindOf = ({ type }: UIMessageChunk) => /^(text|reasoning)-/.exec(type)?.[1];

export class Resumption {
  readonly #reader: ReadableStreamDefaultReader<UIMessageChunk>;
  /** The chunks that were read ahead. */
  readonly #head: UIMessageChunk[] = [];

  constructor(chunks: Chunks) {
    this.#reader = chunks.getReader();
  }

  /** Reads up to the first chunk that tells where in a message the stream starts. */
  async readAhead(): Promise<void> {
    for (let read; !(read = await this.#reader.read()).done;) {
      const chunk = read.value;
      this.#head.push(chunk);
      const isTelling =
        "delta" in chunk ? chunk.delta !== "" : "toolCallId" in chunk || /-end$/.test(chunk.type);
      if (isTelling || chunk.type === "error") return;
    }
  }

  async plan(history: UIMessage[], isReplay: boolean | undefined): Promise<Plan> {
    const [last, id] = [history.at(-1), this.#head.find((one) => one.type === "start")?.messageId];
    if (last?.role !== "assistant" || (id !== undefined && id !== last.id)) return { history };
    const replayed = isReplay === false ? -1 : await this.#startIn(last);
    const isNewAnswer = replayed < 0 && id === undefined && isReplay !== false;
    if (isNewAnswer && !isInterrupted(last)) return { history };
    const parts = replayed < 0 ? this.#reopen(last) : last.parts.slice(0, replayed);
    return { history, id: last.id, base: replayed === 0 ? undefined : { ...last, parts } };
  }

  /** The place of the part of `message` that the stream starts by repeating, or -1. */
  async #startIn({ id, parts }: UIMessage): Promise<number> {
    const content = this.#head.filter(({ type }) => type !== "start");
    const head = await fold([{ type: "start", messageId: id }, ...content]);
    if (!hasContent(head)) return -1;
    return parts.findLastIndex((_, at) => {
      const overlap = parts.slice(at, at + head.parts.length);
      const agrees = overlap.every((part, index) => {
        const repeated = head.parts[index];
        return repeated && (continues(repeated, part) || continues(part, repeated));
      });
      return agrees && overlap.some(({ type }) => type !== "step-start");
    });
  }

  /** If the stream goes on with the last text of `message`, moves that text into it. Gives the other parts. */
  #reopen({ parts }: UIMessage): UIMessage["parts"] {
    const [last, first] = [parts.at(-1), this.#head.find(kindOf)];
    if (!last || !isWords(last) || !first || !("id" in first)) return parts;
    if (kindOf(first) !== last.type || first.type.endsWith("-start")) return parts;
    const delta = { type: `${last.type}-delta` as const, id: first.id, delta: last.text };
    this.#head.splice(this.#head.indexOf(first), 0, delta);
    return parts.slice(0, -1);
  }

  /** The whole stream, made fit for a reader that has no part open. */
  chunks(): Chunks {
    const started = new Set<string>();
    const repair = (chunk: UIMessageChunk): UIMessageChunk[] => {
      if (chunk.type === "tool-input-start") started.add(chunk.toolCallId);
      // The whole input comes again when it is complete.
      if (chunk.type === "tool-input-delta") return started.has(chunk.toolCallId) ? [chunk] : [];
      const kind = kindOf(chunk);
      if (!kind || !("id" in chunk) || started.has(`${kind} ${chunk.id}`)) return [chunk];
      started.add(`${kind} ${chunk.id}`);
      const start = { type: `${kind}-start`, id: chunk.id } as UIMessageChunk;
      return chunk.type === start.type ? [chunk] : [start, chunk];
    };
    return new ReadableStream({
      pull: async (controller) => {
        for (let repaired: UIMessageChunk[] = []; repaired.length === 0;) {
          const chunk = this.#head.shift() ?? (await this.#reader.read()).value;
          if (!chunk) {
            controller.close();
            return;
          }
          for (const each of (repaired = repair(chunk))) controller.enqueue(each);
        }
      },
      cancel: () => this.cancel(),
    });
  }

  cancel(): Promise<void> {
    return this.#reader.cancel();
  }
}

/** Makes the stream of an answer that goes on with `base` a replay of the whole message. */
export function asWholeReplay(chunks: Chunks, base: UIMessage | undefined): Chunks {
  let unsent = base ? chunksOf(base) : [];
  return chunks.pipeThrough(
    new TransformStream({
      transform(chunk, controller) {
        for (const each of [chunk, ...unsent]) controller.enqueue(each);
        unsent = [];
      },
    }),
  );
}
