import { answer, eventTexts } from "./boundary.js";
import { call, type Held } from "./core.js";
import type { Draft, DraftChange, DraftState } from "./types/draft.js";
import type { Cursor } from "./types/log.js";
import type { Update, Updated } from "./types/session.js";
import { commit, type Context, withEvents } from "./update.js";

export type WireDraft<C> = DraftState<C> & { skipped: number };

export class DraftHandle<E, C> implements Draft<E, C> {
  readonly after: Cursor;
  readonly #core: Held<"draft">;
  readonly #context: Context;
  /** It starts a flush only if it is awaited, so one that isn't can't be an unhandled rejection. */
  readonly #stored: PromiseLike<void> = { then: (...handlers) => this.flush().then(...handlers) };

  constructor(core: Held<"draft">, context: Context) {
    this.#core = core;
    this.#context = context;
    this.after = call("after", core);
    context.queue.drafts.add(this);
  }

  write(chunk: C): PromiseLike<void> {
    const { isRaw, id } = this.#context;
    for (const json of eventTexts([chunk], isRaw, id)) call("write", this.#core, json);
    return this.#stored;
  }

  async flush(): Promise<void> {
    await answer(() => call("flush", this.#core));
  }

  async commit(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated> {
    const updated = await commit(
      this.#context,
      (args) => call("endDraft", this.#core, args),
      withEvents(events, change),
    );
    this.#context.queue.drafts.delete(this);
    return updated;
  }

  discard(): Promise<void> {
    return this.#end(() => call("discard", this.#core));
  }

  release(): Promise<void> {
    return this.#end(() => call("release", this.#core));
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
