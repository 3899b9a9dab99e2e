// A draft's writer, and a draft as its followers see it.

import type { Ref } from "../engine/engine.js";
import type { Draft, DraftChange, DraftState } from "../types/draft.js";
import type { Cursor } from "../types/log.js";
import type { Update, Updated } from "../types/update.js";
import { stringify } from "../values/checks.js";
import type { SessionContext } from "./connection.js";
import { commit } from "./update.js";

type WireDraft<C> = DraftState<C> & { skipped: number };

export class DraftHandle<E, C> implements Draft<E, C> {
  readonly after: Cursor;
  readonly #core: Ref<"Draft">;
  readonly #context: SessionContext;
  /** What `write` returns. It flushes only if it is awaited, so ignoring it can't cause an unhandled rejection. */
  readonly #stored: PromiseLike<void> = { then: (...handlers) => this.flush().then(...handlers) };

  constructor(core: Ref<"Draft">, context: SessionContext) {
    this.#core = core;
    this.#context = context;
    this.after = core.call("draftAfter");
    context.connection.queue.drafts.add(this);
  }

  write(chunk: C): PromiseLike<void> {
    this.#core.call("writeDraft", {
      chunk: this.#core.isRaw ? (chunk as string) : stringify(chunk, this.#context.id),
    });
    return this.#stored;
  }

  async flush(): Promise<void> {
    await this.#core.call("flushDraft");
  }

  async commit(events: readonly E[], update?: Omit<Update<E>, "events">): Promise<Updated> {
    const updated = await commit(
      this.#context,
      (change) => this.#core.call("commitDraft", { change }),
      update,
      { events },
    );
    this.#context.connection.queue.drafts.delete(this);
    return updated;
  }

  discard(): Promise<void> {
    return this.#end("discardDraft");
  }

  release(): Promise<void> {
    return this.#end("releaseDraft");
  }

  async #end(operation: "discardDraft" | "releaseDraft"): Promise<void> {
    const {
      id,
      connection: { queue },
    } = this.#context;
    queue.drafts.delete(this);
    await queue.enqueue(id, () => this.#core.call(operation));
  }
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
