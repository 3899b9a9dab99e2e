// A chat's draft, which is also its lock: whoever holds it keeps other tabs and servers out.

import type { UIMessage } from "ai";
import type { Cursor, DraftState } from "logkeel";
import { draftOf, orLetGo, orWithoutDraft } from "../shared/drafts.js";
import { hasCode } from "../shared/order.js";
import { type Chunk, openingOf } from "./fold.js";
import { answerOf, keepAnswer, pendingIn, tailFor, type Writer } from "./pending.js";
import { type Chat, includes, messagesOf, readTail } from "./tail.js";
import type { ChatOptions } from "./types.js";
import { apply, planRewrite, withAnswer } from "./write.js";

/** Starts a draft. One that was interrupted becomes a message first. */
export async function startDraft(chat: Chat, options: ChatOptions): Promise<Writer> {
  for (;;) {
    try {
      return await orWithoutDraft(chat);
    } catch (error) {
      if (!hasCode(error, ["Interrupted"])) throw error;
    }
    const left = await chat.resumeDraft();
    if (!left) continue;
    await orLetGo(left, "release", async () => {
      const draft = await draftOf(chat);
      await settle(chat, left, draft && { ...draft, state: "interrupted" }, options);
    });
  }
}

/** Runs `work` while nobody can start an answer. */
export async function locked<T>(
  chat: Chat,
  options: ChatOptions,
  work: () => Promise<T>,
): Promise<T> {
  const draft = await startDraft(chat, options);
  const result = await orLetGo(draft, "discard", work);
  await draft.discard();
  return result;
}

async function settle(
  chat: Chat,
  writer: Writer,
  draft: DraftState<Chunk> | null,
  options: ChatOptions,
): Promise<void> {
  const opening = draft && openingOf(draft.chunks);
  if (!opening) return writer.discard();
  const tail = await tailFor(chat, opening);
  const { answer } = await pendingIn(draft, tail);
  if (answer) return keepAnswer(chat, writer, [opening, ...draft.chunks], answer, options);

  const { after } = opening;
  const hasParted =
    !includes(tail, after) && (await chat.branches()).some(({ id }) => id === after);
  const parted = hasParted ? await answerOf(draft) : undefined;
  await writer.discard();
  if (parted) await addToBranch(chat, after, tail.cursor, parted, options);
}

/** Sync may have moved a question to a branch, and its partial answer belongs with it. */
async function addToBranch(
  chat: Chat,
  branch: Cursor,
  live: Cursor,
  answer: UIMessage,
  options: ChatOptions,
): Promise<void> {
  await chat.switchTo(branch, { expect: live });
  try {
    const tail = await readTail(chat, (entries) => entries.length > 0);
    const messages = withAnswer(messagesOf(tail.entries), answer);
    await apply(chat, await planRewrite(chat, tail, messages, options));
  } finally {
    await chat.switchTo(live);
  }
}
