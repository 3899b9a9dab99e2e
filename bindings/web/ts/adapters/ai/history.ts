// A chat as a page shows it: some turns of its log, and the draft after them.

import type { UIMessage } from "ai";
import type { Cursor, DraftState, SessionInfo } from "logkeel";
import { alternativesOf, type Fork, readForks, type Shown } from "./alternatives.js";
import { type UrlOf, withUrls } from "./files.js";
import type { Chunk } from "./fold.js";
import { usageOf } from "./info.js";
import { pendingIn } from "./pending.js";
import {
  type Chat,
  countTurns,
  cursorBefore,
  type Entry,
  lastTurns,
  messagesOf,
  readTail,
  seqOf,
  type Tail,
} from "./tail.js";
import type { HistoryPage } from "./types.js";
import { withAnswer } from "./write.js";

export interface Range {
  /** How many turns, at least. The default is all. */
  turns?: number | undefined;
  /** They end before this record. */
  before?: Cursor | undefined;
  /** They reach back to this record's place, so that what a page has loaded stays as its chat grows. */
  from?: Cursor | undefined;
}

/** The part of a history that changes only with the log. */
export interface Reading {
  /** Its messages are those to show, and have URLs for their files. */
  tail: Tail;
  older: Cursor | null;
  forks: Fork[];
}

export async function readTurns(
  chat: Chat,
  { turns, before, from }: Range,
  urlOf: UrlOf,
  hasAlternatives: boolean,
): Promise<Reading> {
  const oldest = from === undefined ? Infinity : seqOf(from);
  const reach = (read: readonly Entry[]) =>
    countTurns(read) >= (turns ?? Infinity) && read.some(({ seq }) => seq <= oldest);
  const tail = await readTail(chat, turns === undefined ? undefined : reach, before);
  const start = turns === undefined ? 0 : (lastTurns(tail.entries, turns)[0]?.seq ?? 0);
  const shown = tail.entries.filter(({ seq }) => seq >= Math.min(start, oldest));
  const [first] = shown;
  const hasOlder = first !== undefined && (tail.start !== 0 || shown.length < tail.entries.length);
  const entries = await Promise.all(
    shown.map(async (entry) => ({ ...entry, message: await withUrls(entry.message, urlOf) })),
  );
  // The forks after a page's last record are alternatives to the next page's first message.
  const firstFork = hasOlder ? seqOf(cursorBefore(tail, first.seq)) : 0;
  const lastFork = seqOf(tail.cursor) - (before === undefined ? 0 : 1);
  const forks = hasAlternatives ? await readForks(chat, firstFork, lastFork) : [];
  return { tail: { ...tail, entries }, older: hasOlder ? first.cursor : null, forks };
}

/** `draft` must have been read before the log, or an answer that ended between the two would be in neither. */
export async function historyOf(
  { tail, older, forks }: Reading,
  draft: DraftState<Chunk> | null,
  info: SessionInfo | null,
  urlOf: UrlOf,
): Promise<HistoryPage> {
  const pending = await pendingIn(draft, tail);
  const answer = pending.answer && (await withUrls(pending.answer, urlOf));
  const messages = withAnswer(messagesOf(pending.entries), answer);
  const replaced = tail.entries[pending.entries.length];
  // The log's end names the branch that what is being regenerated will be on.
  const allForks = replaced
    ? [
        ...forks.filter(({ from }) => from < replaced.seq),
        { from: replaced.seq - 1, first: replaced, branch: tail.cursor },
      ]
    : forks;
  const hasPlace = !replaced || answer !== undefined;
  return {
    messages,
    older,
    title: info?.title ?? null,
    usage: usageOf(info),
    alternatives: alternativesOf(
      placesOf(messages, pending.entries),
      allForks.filter(({ from }) => hasPlace || from < replaced.seq - 1),
    ),
    isAnswering: draft?.state === "running",
  };
}

function placesOf(messages: UIMessage[], entries: Entry[]): Shown[] {
  const last = { seq: Infinity, ts: Infinity, cursor: "" };
  return messages.map(({ id }, at) => ({ ...(entries[at] ?? last), id }));
}
