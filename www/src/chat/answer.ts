// Streaming an answer through a draft. However that stops early, what was said stays in the draft.

import type { Draft, Session } from "logkeel";
import { blocksOf } from "../conversation/blocks.js";
import { Rows } from "../conversation/rows.js";
import { Signal } from "../state/signal.js";
import { sessionOf } from "../state/store.js";
import { textOf, WRITER } from "./drafts.js";
import { chosenModel } from "./endpoint.js";
import type { FinishReason, Message, Model } from "./model.js";

/** How many of the last records a model is given. */
const CONTEXT_RECORDS = 200;
/** A local model may take minutes over a long prompt. So its silence is shown long before it is given up on. */
const [SILENT_MS, DEADLINE_MS] = [15_000, 300_000];
const GAVE_UP = "The model sent nothing for five minutes. Check that it is working, and try again.";

/** An answer that this tab is writing. */
export class Run {
  readonly stopper = new AbortController();
  /** Whether the model has sent nothing for a while. */
  readonly isSilent = new Signal(false);
  /** Whether to ask again once it has stopped. */
  isRetried = false;
  #timers: ReturnType<typeof setTimeout>[] = [];

  /** Starts to wait for the model's next piece. */
  wait(): void {
    this.endWait();
    this.#timers = [
      setTimeout(() => this.isSilent.set(true), SILENT_MS),
      setTimeout(() => this.stopper.abort(GAVE_UP), DEADLINE_MS),
    ];
  }

  endWait(): void {
    for (const timer of this.#timers) clearTimeout(timer);
    this.isSilent.set(false);
  }

  retry(): void {
    this.isRetried = true;
    this.stopper.abort();
  }
}

/** By session. */
export const runs = new Signal<ReadonlyMap<string, Run>>(new Map());

/** Runs `prepare`, and answers the last question, from where any earlier answer to it stopped. */
export async function answer(
  id: string,
  prepare?: (session: Session) => Promise<void>,
): Promise<void> {
  if (runs.get().has(id))
    throw new Error("An answer is still being written here. Wait for it, or stop it.");
  const run = new Run();
  runs.set(new Map(runs.get()).set(id, run));
  try {
    const session = await sessionOf(id);
    await prepare?.(session);
    const model = await chosenModel();
    await write(session, (await session.resumeDraft()) ?? (await session.startDraft()), model, run);
  } finally {
    run.endWait();
    run.stopper.abort();
    runs.set(new Map([...runs.get()].filter(([other]) => other !== id)));
  }
  if (run.isRetried) await answer(id);
}

async function write(session: Session, draft: Draft, model: Model, run: Run): Promise<void> {
  const { signal } = run.stopper;
  let text: string | undefined;
  let finishReason: FinishReason | undefined;
  try {
    text = textOf(await session.draft());
    void draft.write(WRITER);
    const history = await historyOf(session);
    const cutAnswer = history.at(-1)?.role === "assistant" ? history.pop()?.content : undefined;
    run.wait();
    for await (const piece of model.answer(history, (cutAnswer ?? "") + text, signal)) {
      run.wait();
      if (piece.text) void draft.write(piece.text);
      text += piece.text ?? "";
      finishReason ??= piece.finishReason;
    }
    if (!text && !finishReason)
      throw new Error("The model's answer was empty. Ask again, or choose another model.");
    await draft.commit([
      {
        type: "assistant_text",
        delta: text,
        model: model.name,
        ...(finishReason && { finish_reason: finishReason }),
      },
    ]);
  } catch (error) {
    await (text === "" ? draft.discard() : draft.release());
    if (signal.reason === GAVE_UP) throw new Error(GAVE_UP, { cause: error });
    if (!signal.aborted) throw error;
  }
}

async function historyOf(session: Session): Promise<Message[]> {
  const { rows } = await (await Rows.open(session)).before(CONTEXT_RECORDS);
  return blocksOf(rows).flatMap(({ item }) =>
    item.kind === "text" && item.role !== "system" && item.text
      ? { role: item.role, content: item.text }
      : [],
  );
}
