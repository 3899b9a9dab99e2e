// A chat's messages: the log, which has one in each record, and the draft after it.

import type { UIMessage } from "ai";
import type { Cursor, DraftState, Page, Session } from "logkeel";
import { canonical } from "../shared/json.js";
import { commonStart, rewriteFrom } from "../shared/rewrite.js";
import { type Chunk, fold, interrupted, openingOf } from "./fold.js";

export type Chat = Session<UIMessage, Chunk>;
export type Log = Page<UIMessage>;

export function messagesOf({ records }: Log): UIMessage[] {
  return records.map(({ event }) => event);
}

/** The messages with `answer` in place of the one of its ID, or else after them. */
export function withAnswer(messages: UIMessage[], answer: UIMessage | undefined): UIMessage[] {
  if (!answer) return messages;
  return messages.some(({ id }) => id === answer.id)
    ? messages.map((message) => (message.id === answer.id ? answer : message))
    : [...messages, answer];
}

/** What a draft adds to a log that was read after it, and so may have that answer already. */
export async function answerIn(
  draft: DraftState<Chunk> | null,
  log: Log,
): Promise<UIMessage | undefined> {
  const answer = draft && (await fold(draft.chunks));
  if (!answer) return undefined;
  const hasMovedOn = log.cursor !== openingOf(draft.chunks)?.after;
  if (hasMovedOn && log.records.some(({ event }) => event.id === answer.id)) return undefined;
  return draft.state === "interrupted" ? interrupted(answer) : answer;
}

/** Makes the log hold `messages`, and rewrites it only from the first that differs. */
export async function store(chat: Chat, log: Log, messages: UIMessage[]): Promise<Cursor> {
  const kept = commonStart(messagesOf(log).map(canonical), messages.map(canonical));
  const events = messages.slice(kept);
  if (kept === log.records.length && events.length === 0) return log.cursor;
  return (await rewriteFrom(chat, log, kept, { events, turn: events[0]?.role === "user" })).cursor;
}
