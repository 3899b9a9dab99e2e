// The end of a chat's log, read back as far as a job needs it.

import type { UIMessage } from "ai";
import type { Cursor, LogRecord, Session } from "logkeel";
import { restoreBytes } from "../shared/bytes.js";
import { isObject } from "../shared/json.js";
import type { Chunk } from "./fold.js";

export type Chat = Session<unknown, Chunk>;

/** A record that is a message. */
export interface Entry extends Pick<LogRecord, "seq" | "ts" | "cursor"> {
  message: UIMessage;
}

export interface Tail {
  /** The record before the first, or 0 if the tail starts the log. */
  start: Cursor | 0;
  records: LogRecord[];
  /** The messages among the records. */
  entries: Entry[];
  /** Where the tail ends. */
  cursor: Cursor;
}

/** Tells whether a tail with these messages is long enough. */
export type Reach = (entries: readonly Entry[]) => boolean;

const FIRST_PAGE_RECORDS = 16;

export const seqOf = (cursor: Cursor | 0) => (cursor === 0 ? 0 : parseInt(cursor, 10));
export const isQuestion = ({ role }: UIMessage) => role === "user";
export const messagesOf = (entries: readonly Entry[]) => entries.map(({ message }) => message);

export function isMessage(event: unknown): event is UIMessage {
  return (
    isObject(event) &&
    typeof event.id === "string" &&
    (event.role === "system" || event.role === "user" || event.role === "assistant") &&
    Array.isArray(event.parts) &&
    event.parts.every((part) => isObject(part) && typeof part.type === "string")
  );
}

export function entriesOf(records: readonly LogRecord[]): Entry[] {
  return records.flatMap(({ seq, ts, cursor, event }) =>
    isMessage(event) ? { seq, ts, cursor, message: restoreBytes(event) } : [],
  );
}

/** Reads back from the end, or from the record `before`. Without a `reach`, it reads to the start. */
export async function readTail(chat: Chat, reach?: Reach, before?: Cursor): Promise<Tail> {
  if (!reach && before === undefined) {
    const { records, cursor } = await chat.read();
    return { start: 0, records, entries: entriesOf(records), cursor };
  }
  let page = await chat.tail({ limit: FIRST_PAGE_RECORDS, before });
  let tail: Tail = { start: 0, records: [], entries: [], cursor: page.cursor };
  for (;;) {
    const records = page.records.concat(tail.records);
    tail = { ...tail, records, entries: entriesOf(page.records).concat(tail.entries) };
    const [first] = page.records;
    if (!first || !page.truncated) return tail;
    // A rewrite needs the cursor before its first record.
    const entries = tail.entries.filter(({ seq }) => seq > first.seq);
    if (reach?.(entries))
      return { ...tail, start: first.cursor, records: records.slice(1), entries };
    page = await chat.tail({ limit: records.length, before: first.cursor });
  }
}

/** Turns are counted by their questions, since release 1.0.0 left some of them unmarked. */
export function countTurns(entries: readonly Entry[]): number {
  return messagesOf(entries).filter(isQuestion).length;
}

export function lastTurns(entries: readonly Entry[], count: number): Entry[] {
  const questions = entries.filter(({ message }) => isQuestion(message));
  const first = questions.at(-count)?.seq ?? 0;
  return entries.filter(({ seq }) => seq >= first);
}

export function includes({ start, records, cursor }: Tail, wanted: Cursor): boolean {
  return [start, cursor].includes(wanted) || records.some((record) => record.cursor === wanted);
}

export function cursorBefore({ start, records }: Tail, seq: number): Cursor | 0 {
  return records.findLast((record) => record.seq < seq)?.cursor ?? start;
}
