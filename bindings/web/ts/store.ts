import { AgentHandle } from "./actor.js";
import {
  answer,
  call,
  callAsync,
  cursor,
  fromWire,
  isArray,
  name,
  number,
  refusal,
  text,
  type WireError,
} from "./boundary.js";
import { itemsOf, stoppable, streamOf } from "./feed.js";
import { fill } from "./intake.js";
import { load } from "./load.js";
import { WriteQueue } from "./queue.js";
import { SessionHandle } from "./session.js";
import { persist, storageUse } from "./storage.js";
import type { Agent } from "./types/actor.js";
import type { ExportOptions, ImportedArchive, ImportOptions } from "./types/archive.js";
import type { Hit, Listing, ListOptions, SessionFilter, SessionInfo } from "./types/info.js";
import type { Abortable, ByteSource } from "./types/log.js";
import type { Checkup } from "./types/repair.js";
import type { Session } from "./types/session.js";
import type { Capability, StorageUse, Store, StoreOptions } from "./types/store.js";
import { type CoreFeed, type CoreList, CoreStore } from "./wasm/core.js";

/** Opens the store of this name in the current origin, in the IndexedDB database `logkeel:<name>`. */
export async function openStore<E = unknown, C = unknown>(
  name: string,
  options: StoreOptions = {},
): Promise<Store<E, C>> {
  const { backend = "indexeddb", durability = "strict", readOnly = false } = options;
  for (const [what, value] of Object.entries({ name, backend, durability }))
    text(value, what, "InvalidArgument");
  await load(options);
  return new StoreHandle(
    await callAsync(() => CoreStore.open(name, backend, durability, readOnly)),
  );
}

interface WireListing<T> {
  items: (Omit<SessionInfo<T>, "error"> & { error: WireError | null })[];
  next: string | null;
}

function listingOf<T>({ items, next }: WireListing<T>): Listing<T> {
  return {
    items: items.map((item) => ({ ...item, error: item.error && fromWire(item.error) })),
    next,
  };
}

async function* listingsOf<T>(
  listings: AsyncIterable<WireListing<T>>,
): AsyncGenerator<Listing<T>, void> {
  for await (const listing of listings) yield listingOf(listing);
}

class StoreHandle<E, C> implements Store<E, C> {
  readonly #core: CoreStore;
  readonly #queue = new WriteQueue();

  constructor(core: CoreStore) {
    this.#core = core;
  }

  session(id: string): Session<E, C> {
    const core = call(() => this.#core.session(text(id, "a session ID", "InvalidId")));
    return new SessionHandle({ id, core, queue: this.#queue, isRaw: false });
  }

  agent(name: string): Agent {
    return new AgentHandle(
      name,
      this.#core.agent(text(name, "an agent's name", "InvalidArgument")),
      this.#queue,
    );
  }

  async list<T>(options: ListOptions = {}): Promise<Listing<T>> {
    await this.#queue.allSettled();
    return listingOf(await answer<WireListing<T>>(() => this.#list(options).read()));
  }

  followList<T>(options: ListOptions & Abortable = {}): AsyncIterableIterator<Listing<T>> {
    const open = () => this.#list(options).follow();
    return stoppable((stop) =>
      listingsOf(this.#items<WireListing<T>>(open, options.signal, stop, this.#queue.closing)),
    );
  }

  search(phrase: string, options: SessionFilter & Abortable = {}): AsyncIterableIterator<Hit> {
    // A stray `limit` would count sessions, and pass for one of hits.
    const open = () =>
      this.#list({ ...options, limit: undefined }).search(
        text(phrase, "the text", "InvalidArgument"),
      );
    return this.#items(open, options.signal);
  }

  #list(options: ListOptions): CoreList {
    const { limit, after, withDocument, agent, actor, team, tags = [] } = options;
    if (!Array.isArray(tags)) throw refusal("InvalidArgument", "tags must be an array");
    return this.#core
      .list(number(limit, "limit"), name(after, "after"), name(withDocument, "withDocument"))
      .filter(
        name(agent, "agent"),
        name(actor, "actor"),
        name(team, "team"),
        tags.map((tag) => text(tag, "a tag", "InvalidArgument")),
        number(options.createdAfter, "createdAfter"),
        number(options.createdBefore, "createdBefore"),
      );
  }

  export({ sessions, secrets = false }: ExportOptions = {}): ReadableStream<
    Uint8Array<ArrayBuffer>
  > {
    const open = () => {
      if (sessions !== undefined && !isArray(sessions))
        throw refusal("InvalidArgument", "sessions must be an array");
      const chosen = sessions?.map((one) => (typeof one === "string" ? { id: one } : { ...one }));
      return this.#core.export(
        chosen?.map(({ id }) => text(id, "a session ID", "InvalidId")),
        chosen?.map((one) => ("after" in one ? cursor(one.after) : undefined) ?? "0") ?? [],
        secrets,
      );
    };
    // Not the writes made later: one of them may be waiting for this stream.
    const ready = this.#queue.allSettled();
    return streamOf(itemsOf(open, () => ready));
  }

  import(
    archive: ByteSource,
    { replace = false, id }: ImportOptions = {},
  ): Promise<ImportedArchive> {
    const start = () => this.#core.startImport(replace, name(id, "id"));
    // It doesn't hold back later writes: its stream may be waiting for one, or be this store's export.
    return answer(async () => {
      await this.#queue.allSettled();
      return (await fill(start(), archive)).finish();
    });
  }

  async removeExpired(): Promise<number> {
    await this.#queue.allSettled();
    return answer(() => this.#core.removeExpired());
  }

  check({ signal }: Abortable = {}): AsyncIterableIterator<Checkup> {
    return this.#items(() => this.#core.check(), signal);
  }

  storage(): Promise<StorageUse> {
    return storageUse();
  }

  persist(): Promise<boolean> {
    return persist();
  }

  supports(capability: Capability): boolean {
    return this.#core.supports(text(capability, "a capability", "InvalidArgument"));
  }

  async close(): Promise<void> {
    try {
      await this.#queue.close();
    } finally {
      this.#core.close();
    }
  }

  #items<T>(
    open: () => CoreFeed,
    ...signals: (AbortSignal | undefined)[]
  ): AsyncGenerator<T, void> {
    return itemsOf(open, () => this.#queue.allSettled(), signals);
  }
}
