// A chat's messages: the log, which has one in each record, and the draft after it.

import type { UIMessage } from "ai";
import type { Cursor, DraftState, Page, Session } from "logkeel";
import { markBytes, restoreBytes } from "../shared/bytes.js";
import { canonical } from "../shared/json.js";
import { commonStart, rewriteFrom } from "../shared/rewrite.js";
import { type Chunk, fold, interrupted, openingOf } from "./fold.js";

export type Chat = Session<UIMessage, Chunk>;
export type Log = Page<UIMessage>;

export function messagesOf({ records }: Log): UIMessage[] {
  return records.map(({ event }) => restoreBytes(event));
}

/** The messages with `answer` in place of the one of its ID, or else after them. */
export function withAnswer(messages: UIMessage[], answer: UIMessage | undefined): UIMessage[] {
  if (!answer) return messages;
  return messages.some(({ id }) => id === answer.id)
    ? messages.map((message) => (message.id === answer.id ? answer : message))
    : [...messages, answer];
}

export function includes(log: Log, cursor: Cursor): boolean {
  return log.cursor === cursor || log.records.some((record) => record.cursor === cursor);
}

/** What a draft adds to a log that was read after it, which may have that answer or have lost its question. */
export async function answerIn(
  draft: DraftState<Chunk> | null,
  log: Log,
): Promise<UIMessage | undefined> {
  const after = draft && openingOf(draft.chunks)?.after;
  const answer = after && includes(log, after) ? await fold(restoreBytes(draft.chunks)) : undefined;
  if (!answer || (log.cursor !== after && log.records.some(({ event }) => event.id === answer.id)))
    return undefined;
  return draft?.state === "interrupted" ? interrupted(answer) : answer;
}

/** Makes the log hold `messages`, and rewrites it only from the first that differs. */
export async function store(chat: Chat, log: Log, messages: UIMessage[]): Promise<Cursor> {
  const stored = messagesOf(log);
  const kept = commonStart(stored.map(canonical), messages.map(canonical));
  const events = markBytes(messages.slice(kept));
  // A commit marks only its first record as a turn, so a new question gets its own.
  const last = events.at(-1);
  const question =
    last?.role === "user" &&
    events.length > 1 &&
    stored.every(({ id }) => id !== last.id) &&
    events.pop();

  let { cursor } = log;
  if (kept < stored.length || events.length > 0)
    ({ cursor } = await rewriteFrom(chat, log, kept, { events, turn: events[0]?.role === "user" }));
  if (question) ({ cursor } = await chat.append(question, { turn: true, expect: cursor }));
  return cursor;
}
