// The changes to a chat that bring no answer.

import type { UIMessage } from "ai";
import { type Cursor, LogkeelError } from "logkeel";
import { draftOf } from "../shared/drafts.js";
import { hasCode } from "../shared/order.js";
import { locked } from "./draft.js";
import { titleChange } from "./info.js";
import { type Known, noteWritten, type Seen, versionOf } from "./known.js";
import { withToolResults } from "./merge.js";
import { pendingIn } from "./pending.js";
import { type Chat, messagesOf, readTail } from "./tail.js";
import type { ChatOptions } from "./types.js";
import { apply, planRewrite, withAnswer } from "./write.js";

/** Makes `messages` the chat's, after any older ones that the page may not be showing. */
export function save(
  chat: Chat,
  options: ChatOptions,
  messages: UIMessage[],
  { known, pageStarts }: Seen,
): Promise<void> {
  return locked(chat, options, async () => {
    const tail = await readTail(chat);
    const stored = messagesOf(tail.entries);
    const saved = new Map(messages.map((message) => [message.id, versionOf(message)]));
    const pageStart = stored.findLastIndex(({ id }) => pageStarts.has(id));
    const loadedFrom = Math.max(
      stored.findIndex(({ id }, at) => at === pageStart || (at < pageStart && saved.has(id))),
      0,
    );
    const wouldLoseUnseen = (message: UIMessage) => {
      const [current, seen, next] = [
        versionOf(message),
        known.get(message.id),
        saved.get(message.id),
      ];
      // A page that names a message which it never loaded means to overwrite it.
      return seen === undefined ? next === undefined : current !== seen && current !== next;
    };
    if (stored.slice(loadedFrom).some(wouldLoseUnseen)) {
      const problem = "it has changed since this page loaded it, so saving would lose a message";
      throw new LogkeelError("Conflict", `session ${chat.id}: ${problem}`, { session: chat.id });
    }
    const history = [...stored.slice(0, loadedFrom), ...messages];
    const rewrite = await planRewrite(chat, tail, history, options);
    await apply(chat, rewrite, await titleChange(chat, tail, history, options));
    for (const [id, version] of saved) known.set(id, version);
  });
}

/** It does nothing during an answer, whose request has brought the results. */
export async function saveToolResults(
  chat: Chat,
  options: ChatOptions,
  messages: UIMessage[],
  known?: Known,
): Promise<void> {
  const readEnd = () => readTail(chat, (entries) => entries.length > 0);
  const draft = await draftOf(chat);
  if (draft?.state === "running") return;
  const { entries, answer } = await pendingIn(draft, await readEnd());
  if (!withToolResults(withAnswer(messagesOf(entries), answer), messages)) return;
  try {
    await locked(chat, options, async () => {
      const tail = await readEnd();
      const stored = messagesOf(tail.entries);
      const history = withToolResults(stored, messages) ?? stored;
      await apply(chat, await planRewrite(chat, tail, history, options));
      if (known) noteWritten(known, messages, stored, history);
    });
  } catch (error) {
    if (!hasCode(error, ["Busy"])) throw error;
  }
}

export async function switchTo(chat: Chat, options: ChatOptions, branch: Cursor): Promise<void> {
  // An interrupted answer must join its question before that leaves the log.
  if (await draftOf(chat)) await locked(chat, options, () => Promise.resolve());
  await chat.switchTo(branch);
}
