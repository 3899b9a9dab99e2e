// Writing one answer: the history first, then each chunk to a draft, and last its message.

import { generateId, type UIMessage, type UIMessageChunk } from "ai";
import type { Cursor } from "logkeel";
import { markBytes } from "../shared/bytes.js";
import { orLetGo } from "../shared/drafts.js";
import { isHistoryChange } from "../shared/follow.js";
import { contextOf } from "./context.js";
import { startDraft } from "./draft.js";
import {
  type Chunk,
  fold,
  hasContent,
  interrupted,
  isInterrupted,
  isOpen,
  type Opening,
} from "./fold.js";
import { titleChange } from "./info.js";
import { keepAnswer, type Writer } from "./pending.js";
import { endingOf } from "./replay.js";
import { type Chat, messagesOf, type Reach, readTail, seqOf } from "./tail.js";
import type { ChatOptions } from "./types.js";
import { addsNothing, apply, planRewrite } from "./write.js";

/** What an answer follows, and what it is to become. */
export interface Plan {
  history: UIMessage[];
  /** Whether the stored messages that `history` replaces become a branch. */
  keep?: boolean;
  /** The message that it goes on with. */
  base?: UIMessage | undefined;
  /** The ID that it must have. */
  id?: string | undefined;
}

export interface Planner {
  /** How much of the log it needs. */
  reach: Reach;
  plan(stored: UIMessage[]): Plan | Promise<Plan>;
  /** Called once the history is stored. */
  onStored?(before: UIMessage[], after: UIMessage[]): void;
  /** Called once the store says whether there is such an answer, and the page's copy doesn't. */
  onEnded?(id: string, answer: UIMessage | undefined): void;
}

interface Start {
  chat: Chat;
  options: ChatOptions;
  planner: Planner;
  draft: Writer;
  /** The first record that the answer is to replace. */
  firstReplaced?: Cursor | undefined;
}

export class Answer {
  readonly #start: Start;
  readonly #chunks: [Opening, ...Chunk[]];
  #id: string | undefined;

  private constructor(start: Start, opening: Opening, id: string | undefined) {
    [this.#start, this.#chunks, this.#id] = [start, [opening], id];
    void start.draft.write(markBytes(opening));
  }

  /** Takes the draft, and stores the history that the planner makes of the stored one. */
  static async start(chat: Chat, options: ChatOptions, planner: Planner): Promise<Answer> {
    const draft = await startDraft(chat, options);
    return orLetGo(draft, "discard", async () => {
      const tail = await readTail(chat, planner.reach);
      const stored = messagesOf(tail.entries);
      const { history, keep, base, id } = await planner.plan(stored);
      const rewrite = await planRewrite(chat, tail, history, { ...options, keep });
      const start: Start = { chat, options, planner, draft };
      const opening: Opening = { type: "logkeel", after: tail.cursor, base };
      const { after } = rewrite;
      if (after && addsNothing(rewrite)) {
        // What is regenerated stays in the log until there is something to put in its place.
        Object.assign(opening, { after, replaces: tail.cursor });
        start.firstReplaced = tail.records.find(({ seq }) => seq > seqOf(after))?.cursor;
      } else {
        opening.after = await apply(chat, rewrite, await titleChange(chat, tail, history, options));
      }
      planner.onStored?.(stored, history);
      return new Answer(start, opening, id);
    });
  }

  /** The message that it goes on with. */
  get base(): UIMessage | undefined {
    return this.#chunks[0].base;
  }

  /** The messages for the model. */
  context(signal: AbortSignal | undefined): Promise<UIMessage[]> {
    const { chat, options, firstReplaced } = this.#start;
    return contextOf(chat, options, { before: firstReplaced, base: this.base }, signal);
  }

  /** Stores a chunk, and gives those to pass on. They name one ID, so that the chat and the log agree. */
  take(chunk: UIMessageChunk): UIMessageChunk[] {
    const messageId = (this.#id ??=
      (chunk.type === "start" ? chunk.messageId : undefined) ?? generateId());
    const taken = [chunk.type === "start" ? { ...chunk, messageId } : chunk];
    if (this.#chunks.length === 1) {
      if (chunk.type !== "start") taken.unshift({ type: "start", messageId });
      if (this.base && isInterrupted(this.base))
        taken.splice(1, 0, { type: "message-metadata", messageMetadata: { interrupted: false } });
    }
    for (const each of taken) {
      void this.#start.draft.write(markBytes(each));
      // The chat changes data chunks in place.
      this.#chunks.push({ ...each });
    }
    return taken;
  }

  /**
   * Swaps the draft for its message. `isCut` says that the stream didn't reach its end. It gives the chunks that
   * mark the page's copy of an answer which was cut short.
   */
  async end(isCut: boolean): Promise<UIMessageChunk[]> {
    const { chat, options, planner, draft } = this.#start;
    const folded = await fold(this.#chunks);
    const shown = hasContent(folded) ? folded : undefined;
    const answer = shown && (!isCut && this.#isWhole(shown) ? shown : interrupted(shown));
    const noteEnd = () => this.#id !== undefined && planner.onEnded?.(this.#id, answer);
    try {
      await orLetGo(draft, "release", () =>
        answer ? keepAnswer(chat, draft, this.#chunks, answer, options) : draft.discard(),
      );
      noteEnd();
    } catch (error) {
      if (isHistoryChange(error)) noteEnd();
      throw error;
    }
    return shown && answer && answer !== shown ? endingOf(this.#chunks, shown, answer) : [];
  }

  #isWhole({ parts }: UIMessage): boolean {
    const finish = this.#chunks.findLast((chunk) => chunk.type === "finish");
    if (this.#chunks.some(({ type }) => type === "abort")) return false;
    return finish ? finish.finishReason !== "interrupted" : !parts.some(isOpen);
  }
}
