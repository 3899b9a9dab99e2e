// Keeping a page's messages up with its own store.

import type { UIMessage } from "ai";
import type { Cursor } from "logkeel";
import { draftOf } from "../shared/drafts.js";
import { draftsOf, hasMovedOn } from "../shared/follow.js";
import { hasCode, JobQueue, uncontended } from "../shared/order.js";
import { dataUrlsOf } from "./files.js";
import { historyOf, type Range, type Reading, readTurns } from "./history.js";
import { noteLoaded, type Seen } from "./known.js";
import { merge, withToolResults } from "./merge.js";
import { type Chat, countTurns } from "./tail.js";
import { isWaiting } from "./tools.js";
import type { SetMessages, WatchOptions } from "./types.js";

/** The SDK doesn't tell a transport of a tool's result. So while a call waits for one, the page is asked. */
const TOOL_RESULT_POLL_MS = 250;

type Update = Parameters<SetMessages>[0];

export interface Watched extends Seen {
  /** Gives a new handle, since one that saw a deletion is spent. */
  open: () => Chat;
  saveToolResults: (messages: UIMessage[]) => Promise<void>;
}

/** A page that is streaming an answer has more of it than the draft. */
function withLonger(messages: UIMessage[], current: UIMessage[]): UIMessage[] {
  const answer = messages.at(-1);
  const copy = current.findLast(({ id, role }) => id === answer?.id && role === "assistant");
  const isLonger = copy && JSON.stringify(copy).length > JSON.stringify(answer).length;
  return isLonger ? messages.with(-1, copy) : messages;
}

/**
 * Shows `look` a page's messages. `useChat` renders again after any update, also one that changes nothing, so
 * an update that is run at once is left by an exception.
 */
function peek(setMessages: (update: Update) => unknown, look: (all: UIMessage[]) => void): void {
  const leave = new Error("logkeel only looked at the messages");
  let isAtOnce = true;
  const offer = async () => {
    await setMessages((current) => {
      look(current);
      if (isAtOnce) throw leave;
      return current;
    });
  };
  void offer().catch((error: unknown) => {
    if (error !== leave) throw error;
  });
  isAtOnce = false;
}

/** Offers an update at once, and after each change of the log or the draft. */
export async function watch(
  { open, saveToolResults, ...seen }: Watched,
  setMessages: SetMessages,
  { turns, onChange }: WatchOptions,
  signal: AbortSignal,
): Promise<void> {
  const [updates, urlOf] = [new JobQueue(), dataUrlsOf(open)];
  let draft = await uncontended(() => draftOf(open()));
  let [range, last]: [Range, Reading | undefined] = [{ turns }, undefined];
  const versions = new WeakMap<UIMessage, string>();
  let poll: ReturnType<typeof setInterval> | undefined;
  let fail: (error: unknown) => void;
  const failure = new Promise<never>((_, reject) => (fail = reject));

  async function refresh(): Promise<[Chat, Cursor]> {
    // What is stored from here on may not be in this reading, and must not pass for removed.
    const [chat, knownBefore, drafted] = [open(), new Set(seen.known.keys()), draft];
    const info = await chat.info();
    if (!last || last.tail.cursor !== info?.cursor) {
      last = await readTurns(chat, range, urlOf, onChange !== undefined);
      range = { turns, from: last.tail.entries[0]?.cursor };
    }
    const { tail } = last;
    const { messages, older, ...details } = await historyOf(last, drafted, info, urlOf);
    if (signal.aborted) return [chat, tail.cursor];
    noteLoaded(seen, { messages, older }, versions);
    setMessages((current) =>
      merge(details.isAnswering ? withLonger(messages, current) : messages, current, (id) =>
        knownBefore.has(id),
      ),
    );
    onChange?.({ ...details, hasOlder: older !== null, loadOlder: () => void loadOlder(older) });
    pollToolResults(details.isAnswering ? [] : messages.slice(-1).filter(isWaiting));
    return [chat, tail.cursor];
  }
  const update = () => updates.take(() => uncontended(refresh));

  function pollToolResults(waiting: UIMessage[]): void {
    clearInterval(poll);
    if (waiting.length === 0) return;
    const look = (current: UIMessage[]) => {
      if (withToolResults(waiting, current)) saveToolResults(current).catch(fail);
    };
    poll = setInterval(peek, TOOL_RESULT_POLL_MS, setMessages, look);
  }

  /** Calls that are made before the older turns show count as one. */
  const loadOlder = (older: Cursor | null) =>
    updates
      .take(async () => {
        if (older === null || last?.older !== older) return;
        [range, last] = [{ turns: countTurns(last.tail.entries) + (turns ?? 0) }, undefined];
        await uncontended(refresh);
      })
      .catch(fail);

  async function followLog(): Promise<void> {
    while (await hasMovedOn(...(await update()), signal));
  }

  async function followDraft(): Promise<void> {
    try {
      for await (const change of draftsOf(open, signal)) {
        // Until its first chunk, a draft doesn't say what its answer replaces.
        if (change?.state === "running" && change.chunks.length === 0) continue;
        draft = change;
        await update();
      }
    } catch (error) {
      if (!hasCode(error, ["Unsupported"])) throw error;
    }
  }

  try {
    await Promise.race([Promise.all([followLog(), followDraft()]), failure]);
  } finally {
    clearInterval(poll);
  }
}
