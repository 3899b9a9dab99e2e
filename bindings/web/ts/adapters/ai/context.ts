// What the model gets: a chat's last turns, after a summary of the earlier ones.

import type { UIMessage } from "ai";
import type { Cursor } from "logkeel";
import { dataUrlsOf, withUrls } from "./files.js";
import {
  type Chat,
  countTurns,
  type Entry,
  includes,
  isQuestion,
  lastTurns,
  messagesOf,
  readTail,
  seqOf,
} from "./tail.js";
import { closeCalls } from "./tools.js";
import type { ChatOptions } from "./types.js";

/** The document that has the summary. It was taken at the last record that it covers. */
const SUMMARY = "ai:summary";

/** The context for an answer to the records `before` that one, or to all. The answer may go on with `base`. */
export async function contextOf(
  chat: Chat,
  { window, summarize }: ChatOptions,
  { before, base }: { before: Cursor | undefined; base: UIMessage | undefined },
  signal: AbortSignal | undefined,
): Promise<UIMessage[]> {
  // The bound keeps the first summary of a long chat within what a model can read.
  const most = window && (summarize ? 2 * window : window);
  const tail = await readTail(chat, most ? (read) => countTurns(read) >= most : undefined, before);
  let entries = most ? lastTurns(tail.entries, most) : tail.entries;
  const lastQuestion = entries.findLast(({ message }) => isQuestion(message))?.seq ?? 0;
  const urlOf = dataUrlsOf(() => chat);
  const forModel = async (summary: string | undefined, some: Entry[]) => {
    // Release 1.0.0 left calls open that a later question had passed by.
    const closed = some.map((entry) =>
      entry.seq < lastQuestion && entry.message.id !== base?.id
        ? { ...entry, message: closeCalls(entry.message) }
        : entry,
    );
    const messages = await Promise.all(messagesOf(closed).map((one) => withUrls(one, urlOf)));
    return summary === undefined ? messages : [messageFor(summary), ...messages];
  };
  if (!window || !summarize) return forModel(undefined, entries);

  const { cursor, value } = (await chat.document<string>(SUMMARY)) ?? {};
  // After an edit, a switch or a sync, the summary may be of another history.
  const holds = cursor && includes(tail, cursor);
  if (holds) entries = entries.filter(({ seq }) => seq > seqOf(cursor));
  const earlier = holds ? value : undefined;
  if (countTurns(entries) <= window) return forModel(earlier, entries);

  const recent = lastTurns(entries, Math.ceil(window / 2));
  const old = entries.slice(0, -recent.length);
  const summary = await summarize(await forModel(earlier, old), signal);
  await chat.update({ documents: { [SUMMARY]: { value: summary, at: old.at(-1)?.cursor } } });
  return forModel(summary, recent);
}

/** It is the user's, since the SDK refuses a system message among the others. */
function messageFor(summary: string): UIMessage {
  const text = `A summary of our conversation so far:\n\n${summary}`;
  return { id: SUMMARY, role: "user", parts: [{ type: "text", text }] };
}
