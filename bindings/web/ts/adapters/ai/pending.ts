// The answer in a draft: what it adds to a log, and moving it there.

import { isToolUIPart, type UIMessage } from "ai";
import { type Draft, type DraftState, LogkeelError } from "logkeel";
import { restoreBytes } from "../shared/bytes.js";
import { uncontended } from "../shared/order.js";
import {
  type Chunk,
  fold,
  hasContent,
  interrupted,
  type Opening,
  openingOf,
  type Part,
} from "./fold.js";
import { usageChange, usageIn } from "./info.js";
import { isWords } from "./replay.js";
import { type Chat, type Entry, includes, messagesOf, readTail, seqOf, type Tail } from "./tail.js";
import type { ChatOptions } from "./types.js";
import { apply, planRewrite, withAnswer } from "./write.js";

export type Writer = Pick<Draft<unknown, Chunk>, "write" | "commit" | "discard" | "release">;

/** A log as it will be once its draft has ended. */
export interface Pending {
  /** The messages that stay. */
  entries: Entry[];
  answer: UIMessage | undefined;
}

/** The message that a draft has so far. */
export async function answerOf(draft: DraftState<Chunk>): Promise<UIMessage | undefined> {
  const answer = await fold(restoreBytes(draft.chunks));
  if (!hasContent(answer)) return undefined;
  return draft.state === "interrupted" ? interrupted(answer) : answer;
}

/** `tail` was read after the draft, so it may have that answer, or have lost its question. */
export async function pendingIn(draft: DraftState<Chunk> | null, tail: Tail): Promise<Pending> {
  const opening = draft && openingOf(draft.chunks);
  if (!opening) return { entries: tail.entries, answer: undefined };
  const answer = await answerOf(draft);
  if (isReplacing(opening, tail) && (answer || draft.state === "running"))
    return { entries: answered(tail, opening), answer };
  const isStored = tail.cursor !== opening.after && hasMessage(tail, answer);
  const isDue = includes(tail, opening.after) && !isStored;
  return { entries: tail.entries, answer: isDue ? answer : undefined };
}

/** A regenerated answer replaces what it was meant to, unless other messages have come after that. */
function isReplacing({ replaces }: Opening, tail: Tail): boolean {
  if (replaces === undefined || !includes(tail, replaces)) return false;
  return tail.entries.every(({ seq }) => seq <= seqOf(replaces));
}

const answered = ({ entries }: Tail, { after }: Opening) =>
  entries.filter(({ seq }) => seq <= seqOf(after));

const hasMessage = ({ entries }: Tail, message: UIMessage | undefined) =>
  entries.some((entry) => entry.message.id === message?.id);

/** Reads back to the question, and to the message that the answer goes on with. */
export function tailFor(chat: Chat, { after, base }: Opening): Promise<Tail> {
  return readTail(
    chat,
    (entries) =>
      entries.some(({ seq }) => seq <= seqOf(after)) &&
      (!base || entries.some(({ message }) => message.id === base.id)),
  );
}

/** Swaps a draft, which has these `chunks`, for its `answer`. */
export function keepAnswer(
  chat: Chat,
  draft: Writer,
  [opening, ...chunks]: readonly [Opening, ...Chunk[]],
  answer: UIMessage,
  options: ChatOptions,
): Promise<void> {
  const usages = chunks.map(
    (chunk) => "messageMetadata" in chunk && usageIn(chunk.messageMetadata),
  );
  const attempt = async () => {
    const tail = await tailFor(chat, opening);
    if (!includes(tail, opening.after)) {
      const problem = `session ${chat.id}: the question was removed while it was being answered`;
      throw new LogkeelError("StaleCursor", problem, { session: chat.id });
    }
    const replaces = isReplacing(opening, tail);
    const messages = messagesOf(replaces ? answered(tail, opening) : tail.entries);
    const earlier = messages.find(({ id }) => id === answer.id);
    const losesParts = earlier !== undefined && !startsWith(answer, earlier);
    // A replay that was cut short has less than the log.
    if (losesParts && startsWith(earlier, answer)) return draft.discard();

    const keep = replaces || losesParts;
    const rewrite = await planRewrite(chat, tail, withAnswer(messages, answer), {
      ...options,
      keep,
    });
    const info = await usageChange(chat, usages.findLast(Boolean));
    const { events, ...change } = rewrite.change;
    if (rewrite.after === undefined) {
      await draft.commit(events, { ...change, info });
    } else {
      // A draft's commit only appends. If the writer dies between these, `pendingIn` passes over the draft.
      await apply(chat, rewrite, info);
      await draft.discard();
    }
  };
  // Only a conflict is tried again. A deletion of the chat takes its answer along.
  return uncontended(attempt, ["Conflict"]);
}

function startsWith(message: UIMessage, { parts }: UIMessage): boolean {
  return parts.every((part, at) => continues(message.parts[at], part));
}

/** Whether `part` is what `earlier` has become. */
export function continues(part: Part | undefined, earlier: Part): boolean {
  if (part?.type !== earlier.type) return false;
  if (isWords(part) && isWords(earlier)) return part.text.startsWith(earlier.text);
  return !isToolUIPart(part) || !isToolUIPart(earlier) || part.toolCallId === earlier.toolCallId;
}
