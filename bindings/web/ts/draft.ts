import { answer, call, eventTexts } from "./boundary.js";
import type { Draft, DraftChange, DraftState } from "./types/draft.js";
import type { Cursor } from "./types/log.js";
import type { Update, Updated } from "./types/session.js";
import { commit, type Context, withEvents } from "./update.js";
import type { CoreDraft } from "./wasm/core.js";

export type WireDraft<C> = DraftState<C> & { skipped: number };

export class DraftHandle<E, C> implements Draft<E, C> {
  readonly after: Cursor;
  readonly #core: CoreDraft;
  readonly #context: Context;
  /** It starts a flush only if it is awaited, so one that isn't can't be an unhandled rejection. */
  readonly #stored: PromiseLike<void> = { then: (...handlers) => this.flush().then(...handlers) };

  constructor(core: CoreDraft, context: Context) {
    this.#core = core;
    this.#context = context;
    this.after = core.after();
    context.queue.drafts.add(this);
  }

  write(chunk: C): PromiseLike<void> {
    const { isRaw, id } = this.#context;
    call(() => {
      for (const json of eventTexts([chunk], isRaw, id)) this.#core.write(json);
    });
    return this.#stored;
  }

  async flush(): Promise<void> {
    await answer(() => this.#core.flush());
  }

  async commit(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated> {
    const updated = await commit(
      this.#context,
      () => this.#core.commit(),
      withEvents(events, change),
    );
    this.#context.queue.drafts.delete(this);
    return updated;
  }

  discard(): Promise<void> {
    return this.#end(() => this.#core.discard());
  }

  release(): Promise<void> {
    return this.#end(() => this.#core.release());
  }

  async #end(ending: () => Promise<string>): Promise<void> {
    this.#context.queue.drafts.delete(this);
    await this.#context.queue.enqueue(this.#context.id, ending);
  }
}

export function fromWire<C>({ id, state, after, chunks, torn }: WireDraft<C>): DraftState<C> {
  return { id, state, after, chunks, torn };
}

/** The core sends each chunk once. A page wants all of them each time. */
export async function* accumulated<C>(
  changes: AsyncIterable<WireDraft<C> | null>,
): AsyncGenerator<DraftChange<C> | null, void> {
  let chunks: C[] = [];
  for await (const change of changes) {
    chunks = change ? chunks.slice(0, change.skipped).concat(change.chunks) : [];
    yield change && { ...fromWire(change), chunks: [...chunks], added: change.chunks };
  }
}
