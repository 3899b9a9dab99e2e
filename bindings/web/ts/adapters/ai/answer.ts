// Writing one answer: the history first, then each chunk to a draft, and last its message.

import { generateId, type UIMessage, type UIMessageChunk } from "ai";
import { LogkeelError } from "logkeel";
import { markBytes } from "../shared/bytes.js";
import { isHistoryChange } from "../shared/follow.js";
import { uncontended } from "../shared/order.js";
import { orLetGo, startDraft, type Writer } from "./draft.js";
import { type Chunk, fold, interrupted, isInterrupted, isOpen, type Opening } from "./fold.js";
import { type Chat, includes, messagesOf, store, withAnswer } from "./history.js";
import type { Known } from "./merge.js";

/** What an answer follows, and what it is to become. */
export interface Plan {
  history: UIMessage[];
  /** The message that it goes on with. */
  base?: UIMessage | undefined;
  /** The ID that it must have. */
  id?: string | undefined;
}

export class Answer {
  readonly history: UIMessage[];
  readonly #chat: Chat;
  readonly #known: Known;
  readonly #draft: Writer;
  readonly #opening: Opening;
  readonly #chunks: Chunk[] = [];
  #id: string | undefined;

  private constructor(chat: Chat, known: Known, draft: Writer, plan: Plan, after: string) {
    [this.#chat, this.#known, this.#draft] = [chat, known, draft];
    [this.history, this.#id] = [plan.history, plan.id];
    this.#opening = { type: "logkeel", after, base: plan.base };
    this.#write(this.#opening);
  }

  /** Takes the draft, and stores the history that `planFor` makes of the stored one. */
  static async start(
    chat: Chat,
    known: Known,
    planFor: (stored: UIMessage[]) => Plan,
  ): Promise<Answer> {
    const draft = await startDraft(chat);
    return orLetGo(draft, "discard", async () => {
      const log = await chat.read();
      const plan = planFor(messagesOf(log));
      const after = await store(chat, log, plan.history);
      for (const { id } of plan.history) known.add(id);
      return new Answer(chat, known, draft, plan, after);
    });
  }

  /** Stores a chunk, and gives those to pass on. They name one ID, so that the chat and the log agree. */
  take(chunk: UIMessageChunk): UIMessageChunk[] {
    const messageId = (this.#id ??=
      (chunk.type === "start" ? chunk.messageId : undefined) ?? generateId());
    const taken = [chunk.type === "start" ? { ...chunk, messageId } : chunk];
    if (this.#chunks.length === 1) {
      const { base } = this.#opening;
      if (chunk.type !== "start") taken.unshift({ type: "start", messageId });
      if (base && isInterrupted(base))
        taken.splice(1, 0, { type: "message-metadata", messageMetadata: { interrupted: false } });
    }
    for (const each of taken) this.#write(each);
    return taken;
  }

  #write(chunk: Chunk): void {
    void this.#draft.write(markBytes(chunk));
    // The chat changes data chunks in place.
    this.#chunks.push({ ...chunk });
  }

  /** Swaps the draft for its message. `isCut` says that the stream didn't reach its end. */
  async end(isCut: boolean): Promise<void> {
    const folded = await fold(this.#chunks);
    const answer = folded && (!isCut && this.#isWhole(folded) ? folded : interrupted(folded));
    // Only a conflict is tried again. A deletion of the chat takes its answer along.
    const finish = () =>
      answer ? uncontended(() => this.#commit(answer), ["Conflict"]) : this.#draft.discard();
    try {
      await orLetGo(this.#draft, "release", finish);
      this.#settle();
    } catch (error) {
      if (isHistoryChange(error)) this.#settle();
      throw error;
    }
  }

  /** From now on the store says whether there is such a message, and the page's copy doesn't. */
  #settle(): void {
    if (this.#id !== undefined) this.#known.add(this.#id);
  }

  #isWhole({ parts }: UIMessage): boolean {
    const types = new Set(this.#chunks.map(({ type }) => type));
    return !types.has("abort") && (types.has("finish") || !parts.some(isOpen));
  }

  async #commit(answer: UIMessage): Promise<void> {
    const log = await this.#chat.read();
    const messages = messagesOf(log);
    if (!includes(log, this.#opening.after)) {
      const session = this.#chat.id;
      const problem = `session ${session}: the question was removed while it was being answered`;
      throw new LogkeelError("StaleCursor", problem, { session });
    }
    if (messages.every(({ id }) => id !== answer.id)) {
      await this.#draft.commit([markBytes(answer)], { expect: log.cursor });
    } else {
      // A draft's commit only appends. If the page dies between these, `answerIn` passes over the draft.
      await store(this.#chat, log, withAnswer(messages, answer));
      await this.#draft.discard();
    }
  }
}
