// Asking, and streaming the answer through a draft. However that stops early, the draft stays.

import type { Draft, DraftState, Session } from "logkeel";
import { blocksOf } from "../conversation/blocks.js";
import { Rows } from "../conversation/rows.js";
import { Signal } from "../state/signal.js";
import { sessionOf, titleFrom } from "../state/store.js";
import { endpoint, modelAt } from "./endpoint.js";
import type { Message } from "./model.js";
import { scripted } from "./scripted.js";

/** How many of the last records a model is given. */
const CONTEXT_RECORDS = 200;

/** By session, what stops each answer that this tab is writing. */
export const answering = new Signal<ReadonlyMap<string, AbortController>>(new Map());

export function textOf(draft: DraftState | null): string {
  return draft?.chunks.filter((chunk) => typeof chunk === "string").join("") ?? "";
}

/** Stores a question. An interrupted answer before it is kept as it is. */
export async function ask(id: string, text: string): Promise<void> {
  await keep(id);
  const session = await sessionOf(id);
  const info = (await session.info())?.title ? undefined : { title: titleFrom(text) };
  await session.update({ events: [{ type: "user_message", text }], turn: true, info });
}

/** Answers the last question, from where an interrupted answer stopped if there is one. */
export async function answer(id: string): Promise<void> {
  const session = await sessionOf(id);
  const draft = (await session.resumeDraft()) ?? (await session.startDraft());
  const [model, stopper] = [
    endpoint.get().url ? modelAt(endpoint.get()) : scripted,
    new AbortController(),
  ];
  answering.set(new Map(answering.get()).set(id, stopper));
  try {
    let text = textOf(await session.draft());
    for await (const piece of model.answer(await historyOf(session), text, stopper.signal)) {
      void draft.write(piece);
      text += piece;
    }
    await draft.commit([{ type: "assistant_text", delta: text, model: model.name }]);
  } catch (error) {
    await draft.release();
    if (!stopper.signal.aborted) throw error;
  } finally {
    stopper.abort();
    answering.set(new Map([...answering.get()].filter(([other]) => other !== id)));
  }
}

/** Makes an interrupted answer a message. */
export function keep(id: string): Promise<void> {
  return settle(id, async (draft, session) => {
    const delta = textOf(await session.draft());
    const event = { type: "assistant_text", delta, interrupted: true };
    await (delta ? draft.commit([event]) : draft.discard());
  });
}

export function discard(id: string): Promise<void> {
  return settle(id, (draft) => draft.discard());
}

async function settle(
  id: string,
  end: (draft: Draft, session: Session) => Promise<void>,
): Promise<void> {
  const session = await sessionOf(id);
  const draft = await session.resumeDraft();
  if (!draft) return;
  await end(draft, session).catch(async (error: unknown) => {
    await draft.release();
    throw error;
  });
}

async function historyOf(session: Session): Promise<Message[]> {
  const { rows } = await (await Rows.open(session)).before(CONTEXT_RECORDS);
  return blocksOf(rows).flatMap(({ item }) =>
    item.kind === "text" && item.role !== "system" ? { role: item.role, content: item.text } : [],
  );
}
