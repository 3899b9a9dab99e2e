// A session's branches, as the alternatives of the messages at which they leave the log.

import type { Cursor, LogRecord } from "logkeel";
import { type Chat, type Entry, seqOf } from "./tail.js";
import type { Alternatives, ChatDetails } from "./types.js";

/** One way to go on after a record. */
export interface Fork {
  /** That record's `seq`. */
  from: number;
  /** The record that it goes on with. */
  first: Pick<LogRecord, "ts" | "cursor">;
  /** The latest branch that has that record. */
  branch: Cursor;
}

/** A message that is shown. The answer in a draft comes after every record. */
export type Shown = Pick<Entry, "seq" | "ts" | "cursor"> & { id: string };

/** The forks after the records whose `seq` is in this range. */
export async function readForks(chat: Chat, first: number, last: number): Promise<Fork[]> {
  const branches = await chat.branches();
  const inRange = branches.filter(({ from }) => seqOf(from) >= first && seqOf(from) <= last);
  const found = await Promise.all(
    inRange.map(async ({ id, from }) => {
      // A branch that shares no record with the log may start at any `seq`.
      const after = seqOf(from) === 0 ? undefined : from;
      const { records } = await chat.read({ branch: id, after, limit: 1 });
      return records.map((record): Fork => ({ from: seqOf(from), first: record, branch: id }));
    }),
  );
  // The branches come in order of time.
  return [...new Map(found.flat().map((fork) => [fork.first.cursor, fork])).values()];
}

export function alternativesOf(
  shown: readonly Shown[],
  forks: readonly Fork[],
): ChatDetails["alternatives"] {
  const byMessage = new Map<Shown, Fork[]>();
  for (const fork of forks) {
    const message = shown.find(({ seq }) => seq > fork.from) ?? shown.at(-1);
    if (message) byMessage.set(message, [...(byMessage.get(message) ?? []), fork]);
  }
  const all = Array.from(byMessage, ([message, others]): [string, Alternatives] => {
    const versions = [{ first: message, branch: null }, ...others].sort(
      (a, b) => a.first.ts - b.first.ts || (a.first.cursor < b.first.cursor ? -1 : 1),
    );
    const at = versions.findIndex(({ branch }) => branch === null);
    const [previous, next] = [versions[at - 1]?.branch ?? null, versions[at + 1]?.branch ?? null];
    return [message.id, { position: at + 1, count: versions.length, previous, next }];
  });
  return Object.fromEntries(all);
}
