import { call, callAsync, fromWire, number, refusal, text, type WireError } from "./boundary.js";
import { load } from "./load.js";
import { WriteQueue } from "./queue.js";
import { SessionHandle } from "./session.js";
import type {
  Listing,
  ListOptions,
  Session,
  SessionSummary,
  Store,
  StoreOptions,
} from "./types.js";
import { CoreStore } from "./wasm/core.js";

/** Opens the store of this name in the current origin, in the IndexedDB database `logkeel:<name>`. */
export async function openStore<E = unknown>(
  name: string,
  options: StoreOptions = {},
): Promise<Store<E>> {
  const { durability = "strict", readOnly = false } = options;
  text(name, "a store's name", "InvalidArgument");
  if (!["strict", "relaxed"].includes(durability)) {
    throw refusal("InvalidArgument", 'durability must be "strict" or "relaxed"');
  }
  await load(options);
  return new StoreHandle(
    await callAsync(() => CoreStore.open(name, durability === "relaxed", readOnly)),
  );
}

interface WireListing {
  items: (Omit<SessionSummary, "error"> & { error: WireError | null })[];
  next: string | null;
}

class StoreHandle<E> implements Store<E> {
  readonly #core: CoreStore;
  readonly #queue = new WriteQueue();

  constructor(core: CoreStore) {
    this.#core = core;
  }

  session(id: string): Session<E> {
    const core = call(() => this.#core.session(text(id, "a session ID", "InvalidId")));
    return new SessionHandle(id, core, this.#queue, false);
  }

  async list({ limit, after }: ListOptions = {}): Promise<Listing> {
    const from =
      after === undefined || after === null ? undefined : text(after, "after", "InvalidArgument");
    await this.#queue.allSettled();
    const { items, next } = JSON.parse(
      await callAsync(() => this.#core.list(number(limit, "limit"), from)),
    ) as WireListing;
    return {
      items: items.map((item) => ({ ...item, error: item.error && fromWire(item.error) })),
      next,
    };
  }

  async close(): Promise<void> {
    await this.#queue.allSettled();
    this.#core.close();
  }
}
