// Keeping a page's messages up with the store.

import type { UIMessage } from "ai";
import type { Cursor } from "logkeel";
import { draftsOf, hasMovedOn } from "../shared/follow.js";
import { Turns, uncontended } from "../shared/order.js";
import { answerIn, type Chat, type Log, messagesOf, withAnswer } from "./history.js";
import { type Known, merge } from "./merge.js";

export type Update = (current: UIMessage[]) => UIMessage[];

/** A page that is streaming an answer has more of it than the draft. */
function longer(answer: UIMessage, current: UIMessage[]): UIMessage {
  const copy = current.findLast(({ id }) => id === answer.id);
  return copy && JSON.stringify(copy).length > JSON.stringify(answer).length ? copy : answer;
}

/** Offers an update at once, and after each change of the log or the draft. */
export async function watch(
  open: () => Chat,
  known: Known,
  offer: (update: Update) => void,
  signal: AbortSignal,
): Promise<void> {
  const turns = new Turns();
  let draft = await uncontended(() => open().draft());
  let last: Log | undefined;

  async function refresh(): Promise<[Chat, Cursor]> {
    // What is stored from here on may not be in this reading, and must not pass for removed.
    const [chat, knownBefore, drafted] = [open(), new Set(known), draft];
    const cursor = (await chat.info())?.cursor;
    const log = (last = last && last.cursor === cursor ? last : await chat.read());
    const [stored, answer] = [messagesOf(log), await answerIn(drafted, log)];
    const isRunning = answer && drafted?.state === "running";
    if (!signal.aborted) {
      for (const { id } of withAnswer(stored, answer)) known.add(id);
      offer((current) =>
        merge(
          withAnswer(stored, isRunning ? longer(answer, current) : answer),
          current,
          knownBefore,
        ),
      );
    }
    return [chat, log.cursor];
  }
  const update = () => turns.take(() => uncontended(refresh));

  async function followLog(): Promise<void> {
    while (await hasMovedOn(...(await update()), signal));
  }

  async function followDraft(): Promise<void> {
    for await (draft of draftsOf(open, signal)) await update();
  }

  await Promise.all([followLog(), followDraft()]);
}
