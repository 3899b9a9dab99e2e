// A chat's draft, which is also its lock: whoever holds it keeps other tabs out.

import type { UIMessage } from "ai";
import type { Draft } from "logkeel";
import { hasCode } from "../shared/order.js";
import type { Chunk } from "./fold.js";
import { answerIn, type Chat, messagesOf, store, withAnswer } from "./history.js";

export type Writer = Draft<UIMessage, Chunk>;

/** Starts a draft. One that was interrupted becomes a message first. */
export async function startDraft(chat: Chat): Promise<Writer> {
  for (;;) {
    try {
      return await chat.startDraft();
    } catch (error) {
      if (!hasCode(error, ["Interrupted"])) throw error;
    }
    const left = await chat.resumeDraft();
    if (!left) continue;
    await orLetGo(left, "release", async () => {
      const [draft, log] = [await chat.draft(), await chat.read()];
      const answer = await answerIn(draft && { ...draft, state: "interrupted" }, log);
      await store(chat, log, withAnswer(messagesOf(log), answer));
      await left.discard();
    });
  }
}

/** Runs `work`, and ends the draft if that fails. A release leaves it as an interrupted one. */
export async function orLetGo<T>(
  draft: Writer,
  ending: "release" | "discard",
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // Should these fail too, the draft is let go all the same, and the first error is the cause.
    await draft[ending]()
      .catch(() => draft.release())
      .catch(() => undefined);
    throw error;
  }
}
