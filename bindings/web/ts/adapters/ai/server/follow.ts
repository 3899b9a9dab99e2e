// Replaying an answer from its draft, in any process, and following it to its end.

import type { UIMessage } from "ai";
import type { DraftState } from "logkeel";
import { hasCode } from "../../shared/order.js";
import { type UrlOf, withUrls } from "../files.js";
import { type Chunk, fold, joined, openingOf } from "../fold.js";
import { answerOf, tailFor } from "../pending.js";
import { chunksOf, endingOf } from "../replay.js";
import { type Chat, messagesOf, seqOf } from "../tail.js";
import { type EventStream, eventStream, FAILURE, NO_STORE } from "./http.js";
import type { Settings } from "./types.js";

export async function resume(chat: Chat, urlOf: UrlOf, { onError }: Settings): Promise<Response> {
  const draft = await chat.draft();
  if (draft?.state !== "running") return new Response(null, { status: 204, headers: NO_STORE });
  const events = eventStream();
  void follow(chat, draft, urlOf, events)
    .catch((error: unknown) => {
      events.send(FAILURE);
      if (!hasCode(error, ["Deleted"])) onError(error);
    })
    .finally(events.end);
  return events.response;
}

async function follow(
  chat: Chat,
  first: DraftState<Chunk>,
  urlOf: UrlOf,
  { send, signal }: EventStream,
): Promise<void> {
  let [draft, sent] = [first, 0];
  const catchUp = async () => {
    const base = openingOf(draft.chunks)?.base;
    const chunks = joined(draft.chunks.slice(sent));
    // A page starts a replay from an empty message. The second chunk of a draft is that start.
    if (base && sent < 2 && chunks.length > 0)
      chunks.splice(1, 0, ...chunksOf(await withUrls(base, urlOf)));
    sent = draft.chunks.length;
    for (const chunk of chunks) send(chunk);
  };
  await catchUp();
  for await (const change of chat.followDraft({ signal })) {
    if (change?.id !== first.id) break;
    draft = change;
    await catchUp();
    if (draft.state === "interrupted") break;
  }
  if (signal.aborted) return;

  // A commit removes the draft at once, with any chunks that had yet to be read.
  const shown = await fold(draft.chunks);
  const final = await (draft.state === "running"
    ? storedAnswer(chat, draft, shown)
    : answerOf(draft));
  if (!final) return;
  if (!shown) send({ type: "start", messageId: final.id });
  const start = shown ?? { id: final.id, role: final.role, parts: [] };
  for (const chunk of endingOf(draft.chunks, start, await withUrls(final, urlOf))) send(chunk);
}

async function storedAnswer(
  chat: Chat,
  { chunks }: DraftState<Chunk>,
  shown: UIMessage | undefined,
): Promise<UIMessage | undefined> {
  const opening = openingOf(chunks);
  if (!opening) return undefined;
  const [{ entries }, id] = [await tailFor(chat, opening), (shown ?? opening.base)?.id];
  const candidates = entries.filter(({ seq, message }) =>
    id === undefined ? seq > seqOf(opening.after) : message.id === id,
  );
  return messagesOf(candidates).find(({ role }) => role === "assistant");
}
