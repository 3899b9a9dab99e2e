// Stopping an answer that another process may be streaming. The request travels in a document of the chat.

import { LogkeelError } from "logkeel";
import { hasCode } from "../../shared/order.js";
import type { Chat } from "../tail.js";

/** Holds the ID of the draft that is to stop. */
const STOP = "ai:stop";
const POLL_MS = 250;
/** It outlasts the lease of a writer that has died. */
const DEADLINE_MS = 15_000;

/** Resolves once the answer that is running has ended. */
export async function stopAnswer(chat: Chat): Promise<void> {
  const running = await chat.draft();
  if (running?.state !== "running") return;
  await chat.update({ documents: { [STOP]: { value: running.id } } });
  for await (const draft of chat.followDraft({ signal: AbortSignal.timeout(DEADLINE_MS) }))
    if (draft?.id !== running.id || draft.state !== "running") return;
  const problem = `session ${chat.id}: the answer's server has not stopped it in ${DEADLINE_MS} ms`;
  throw new LogkeelError("Busy", problem, { session: chat.id });
}

/**
 * For the writer of the chat's draft. It resolves once someone stops that, or `signal` aborts. It fails with
 * `Deleted` if the chat is removed.
 */
export async function untilStopped(
  chat: Chat,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  let [own, hasFailed]: [string | undefined, boolean] = [undefined, false];
  while (!signal.aborted) {
    try {
      own ??= (await chat.draft())?.id;
      const asked = await chat.document(STOP);
      if (asked && asked.value === own) return;
    } catch (error) {
      if (hasCode(error, ["Deleted"])) throw error;
      // A store that is away for a moment is no reason to end the answer.
      if (!hasFailed) onError(error);
      hasFailed = true;
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
