// Following a chat that another tab writes.

import type { UIMessage, UIMessageChunk } from "ai";
import type { DraftState } from "logkeel";
import { draftsOf, hasMovedOn } from "../shared/follow.js";
import { Turns, uncontended } from "../shared/order.js";
import { type Chunk, fold, interrupted, openingOf } from "./fold.js";
import { answerIn, type Chat, type Log, messagesOf, withAnswer } from "./history.js";
import { difference } from "./replay.js";
import type { Sight } from "./sight.js";

/** The messages for the page, which has them from now on. */
export function shown(sight: Sight, log: Log, answer: UIMessage | undefined): UIMessage[] {
  if (answer) sight.hasPartOf(answer);
  return withAnswer(messagesOf(log), answer);
}

/** Shows the messages at once, and after each change that this page's chat doesn't have. */
export async function watch(
  open: () => Chat,
  sight: Sight,
  show: (messages: UIMessage[]) => void,
  signal: AbortSignal,
): Promise<void> {
  const turns = new Turns();
  let draft = await open().draft();
  let [last, noted]: (Log | undefined)[] = [];

  async function refresh(): Promise<[Chat, Log]> {
    await sight.answering;
    const chat = open();
    const cursor = (await chat.info())?.cursor;
    const log = last && last.cursor === cursor ? last : await chat.read();
    const answer = await answerIn(draft, log);
    if (sight.answering) return refresh();
    // After its own answer the chat may have more than the log, such as a tool's result.
    const isOwn = last !== undefined && !answer && log.cursor === sight.written;
    last = log;
    if (!isOwn && !signal.aborted) {
      if (noted !== log) sight.has(messagesOf((noted = log)));
      show(shown(sight, log, answer));
    }
    return [chat, log];
  }
  const update = () => turns.take(() => uncontended(refresh));

  async function followLog(): Promise<void> {
    for (;;) {
      const [chat, { cursor }] = await update();
      if (!(await hasMovedOn(chat, cursor, signal))) return;
    }
  }

  async function followDraft(): Promise<void> {
    for await (draft of draftsOf(open, signal)) await update();
  }

  await Promise.all([followLog(), followDraft()]);
}

/** The answer that the draft `first` is becoming, as chunks from its start. */
export async function* replay(
  open: () => Chat,
  sight: Sight,
  first: DraftState<Chunk>,
  signal: AbortSignal,
): AsyncGenerator<UIMessageChunk, void> {
  let given: UIMessage | undefined;
  function* advance(message: UIMessage | undefined): Generator<UIMessageChunk, void> {
    if (!message) return;
    sight.hasPartOf(message);
    yield* difference(given, message);
    given = message;
  }

  let { chunks } = first;
  for await (const draft of draftsOf(open, signal)) {
    if (draft?.id !== first.id) break;
    ({ chunks } = draft);
    const message = await fold(chunks);
    yield* advance(message && draft.state === "interrupted" ? interrupted(message) : message);
    if (draft.state === "interrupted") return;
  }
  if (signal.aborted) return;
  // If it ended before any of it was seen, it is the record after its question.
  const { records } = await open().read();
  const after = openingOf(chunks)?.after ?? first.after;
  const id = (await fold(chunks))?.id;
  const next = records.slice(records.findIndex(({ cursor }) => cursor === after) + 1);
  const found =
    id === undefined
      ? next.find(({ event }) => event.role === "assistant")
      : records.find(({ event }) => event.id === id);
  yield* advance(found?.event);
}
