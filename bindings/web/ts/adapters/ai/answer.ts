// Writing one answer: the history first, then each chunk to a draft, and last its message.

import { generateId, type UIMessage, type UIMessageChunk } from "ai";
import type { Draft } from "logkeel";
import { hasCode, uncontended } from "../shared/order.js";
import { type Chunk, fold, interrupted, isInterrupted, isOpen, type Opening } from "./fold.js";
import { answerIn, type Chat, messagesOf, store, withAnswer } from "./history.js";
import type { Sight } from "./sight.js";

type Writer = Draft<UIMessage, Chunk>;

export interface Question {
  messages: UIMessage[];
  /** The message that the user edited, or that the answer goes on with. */
  subject: UIMessage | undefined;
}

/** Starts a draft. One that was interrupted becomes a message first. */
async function startDraft(chat: Chat): Promise<Writer> {
  for (;;) {
    try {
      return await chat.startDraft();
    } catch (error) {
      if (!hasCode(error, ["Interrupted"])) throw error;
    }
    const left = await chat.resumeDraft();
    if (!left) continue;
    await releasing(left, async () => {
      const [draft, log] = [await chat.draft(), await chat.read()];
      const answer = await answerIn(draft && { ...draft, state: "interrupted" }, log);
      await store(chat, log, withAnswer(messagesOf(log), answer));
      await left.discard();
    });
  }
}

/** If `work` fails, the draft is let go, so that it stays as an interrupted one. */
async function releasing<T>(draft: Writer, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // It is let go even if that fails, and the first error is the cause.
    await draft.release().catch(() => undefined);
    throw error;
  }
}

export class Answer {
  readonly #chat: Chat;
  readonly #sight: Sight;
  readonly #draft: Writer;
  readonly #opening: Opening;
  readonly #chunks: Chunk[] = [];

  private constructor(chat: Chat, sight: Sight, draft: Writer, opening: Opening) {
    this.#chat = chat;
    this.#sight = sight;
    this.#draft = draft;
    this.#opening = opening;
    this.#write(opening);
  }

  /** Stores the question, and gives the history to send. Holding the draft keeps other tabs out. */
  static async start(chat: Chat, sight: Sight, question: Question): Promise<[Answer, UIMessage[]]> {
    const { messages: sent, subject } = question;
    const draft = await startDraft(chat);
    try {
      const log = await chat.read();
      const messages = sight.merge(chat.id, messagesOf(log), sent, subject?.id);
      const after = await store(chat, log, messages);
      sight.has(messages.filter((message, index) => message === sent[index]));
      const base = subject?.role === "assistant" ? subject : undefined;
      const id = base?.id ?? generateId();
      return [new Answer(chat, sight, draft, { type: "logkeel", id, after, base }), messages];
    } catch (error) {
      await releasing(draft, () => draft.discard());
      throw error;
    }
  }

  /** Stores a chunk, and gives those to pass on. The chat and the log must agree on the ID. */
  take(chunk: UIMessageChunk): UIMessageChunk[] {
    const taken = this.#chunks.length > 1 ? [chunk] : this.#startWith(chunk);
    for (const each of taken) this.#write(each);
    return taken;
  }

  #startWith(chunk: UIMessageChunk): UIMessageChunk[] {
    const { id, base } = this.#opening;
    const [start, ...rest] = chunk.type === "start" ? [chunk] : [{ type: "start" } as const, chunk];
    const messageId = ("messageId" in start ? start.messageId : undefined) ?? id;
    this.#sight.hasPartOf({ id: messageId });
    const resumption: UIMessageChunk[] =
      base && isInterrupted(base)
        ? [{ type: "message-metadata", messageMetadata: { interrupted: false } }]
        : [];
    return [{ ...start, messageId }, ...resumption, ...rest];
  }

  #write(chunk: Chunk): void {
    // The chat changes data chunks in place.
    this.#chunks.push({ ...chunk });
    void this.#draft.write(chunk);
  }

  /** Swaps the draft for its message. `isCut` says that the stream didn't reach its end. */
  end(isCut: boolean): Promise<void> {
    return releasing(this.#draft, async () => {
      const folded = this.#chunks.length > 1 ? await fold(this.#chunks) : undefined;
      if (!folded) return this.#draft.discard();
      const isWhole = !isCut && this.#isWhole(folded);
      const cursor = await uncontended(() => this.#commit(isWhole ? folded : interrupted(folded)));
      if (!isWhole) return;
      this.#sight.has([folded]);
      this.#sight.written = cursor;
    });
  }

  #isWhole({ parts }: UIMessage): boolean {
    const types = new Set(this.#chunks.map(({ type }) => type));
    return !types.has("abort") && (types.has("finish") || !parts.some(isOpen));
  }

  async #commit(answer: UIMessage): Promise<string> {
    const log = await this.#chat.read();
    const messages = messagesOf(log);
    if (messages.every(({ id }) => id !== answer.id))
      return (await this.#draft.commit([answer], { expect: log.cursor })).cursor;
    // A draft's commit only appends. If the page dies between these, `answerIn` passes over the draft.
    const cursor = await store(this.#chat, log, withAnswer(messages, answer));
    await this.#draft.discard();
    return cursor;
  }
}
