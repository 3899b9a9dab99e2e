// A draft's writer, and a draft as its followers see it.

import type { Ref } from "../engine/engine.js";
import type { Draft, DraftChange, DraftState } from "../types/draft.js";
import { stringify } from "../values/checks.js";
import type { SessionContext } from "./connection.js";
import type { Write } from "./queue.js";
import { orInTools } from "./tools.js";
import { commit, type Send } from "./update.js";

type WireDraft<C> = DraftState<C> & { skipped: number };

export function draftOf<E, C>(core: Ref<"Draft">, context: SessionContext): Draft<E, C> {
  const { id, connection } = context;
  const end = async (operation: "discardDraft" | "releaseDraft") => {
    forget();
    await connection.queue.enqueue(id, () => core.call(operation));
  };
  // What `write` returns. It flushes only if it is awaited, so ignoring it can't cause an unhandled rejection.
  const stored: PromiseLike<void> = { then: (...handlers) => draft.flush().then(...handlers) };
  const draft: Draft<E, C> = {
    after: core.call("draftAfter"),
    write(chunk) {
      core.call("writeDraft", { chunk: core.isRaw ? (chunk as string) : stringify(chunk, id) });
      return stored;
    },
    flush: () => core.call("flushDraft").then(() => undefined),
    async commit(events, update) {
      const send: Send = (_, change) => core.call("commitDraft", { change });
      // The draft can't change engines. An empty append there has the tools trim a log that is over its cap.
      const write: Write = (work) =>
        orInTools(context, work, (tools, own) => tools.call("append").then(() => work(own)));
      const updated = await commit({ ...context, write }, send, update, { events });
      forget();
      return updated;
    },
    discard: () => end("discardDraft"),
    release: () => end("releaseDraft"),
  };
  const forget = connection.closers.add(() => draft.release());
  return draft;
}

export function draftState<C>({ id, state, after, chunks, torn }: WireDraft<C>): DraftState<C> {
  return { id, state, after, chunks, torn };
}

/** The engine sends each chunk once, but a follower gets all of them each time. */
export async function* accumulated<C>(
  changes: AsyncIterable<WireDraft<C> | null>,
): AsyncGenerator<DraftChange<C> | null, void> {
  let chunks: C[] = [];
  for await (const change of changes) {
    chunks = change ? chunks.slice(0, change.skipped).concat(change.chunks) : [];
    yield change && { ...draftState(change), chunks: [...chunks], added: change.chunks };
  }
}
