import { AgentHandle } from "./actor.js";
import {
  answer,
  callAsync,
  cursor,
  flag,
  isArray,
  name,
  noOthers,
  number,
  record,
  refusal,
  text,
} from "./boundary.js";
import { call, type Held, type ListArgs } from "./core.js";
import { fromWire, type WireError } from "./error.js";
import { itemsOf, type Opener, type Signals, stoppable, streamOf } from "./feed.js";
import { fill } from "./intake.js";
import { load, withPart } from "./load.js";
import { WriteQueue } from "./queue.js";
import { SessionHandle } from "./session.js";
import { persist, storageUse } from "./storage.js";
import type { Agent } from "./types/actor.js";
import type { ExportOptions, ImportedArchive, ArchiveImportOptions } from "./types/archive.js";
import type { Hit, Listing, ListOptions, SessionFilter, SessionInfo } from "./types/info.js";
import type { Abortable, ByteSource } from "./types/log.js";
import type { Checkup } from "./types/repair.js";
import type { Session } from "./types/session.js";
import type { Capability, StorageUse, Store, StoreOptions } from "./types/store.js";

/**
 * Opens the store of this name in the current origin, in the IndexedDB database `logkeel:<name>`.
 *
 * Where there is no IndexedDB, as on a server, it rejects with `Unavailable`. That reaches only those
 * who await it, so a module that is also rendered on a server may call this at its top level.
 */
export function openStore<E = unknown, C = unknown>(
  name: string,
  options: StoreOptions = {},
): Promise<Store<E, C>> {
  const opening = open<E, C>(name, options);
  if (!("indexedDB" in globalThis)) opening.catch(() => undefined);
  return opening;
}

async function open<E, C>(name: string, options: StoreOptions): Promise<Store<E, C>> {
  const {
    backend = "indexeddb",
    durability = "strict",
    readOnly,
    timeout,
    ...loading
  } = record(options);
  for (const [what, value] of Object.entries({ name, backend, durability }))
    text(value, what, "InvalidArgument");
  if (backend === "indexeddb" && !("indexedDB" in globalThis))
    throw refusal(
      "Unavailable",
      'there is no IndexedDB here; in a test, use { backend: "memory" }',
    );
  const seconds = number(timeout, "timeout");
  if (seconds !== undefined && !(seconds > 0))
    throw refusal("InvalidArgument", "timeout must be above 0");
  // The core shortens a long one, but takes no Infinity.
  const opening = [
    durability,
    flag(readOnly, "readOnly"),
    seconds && Math.min(seconds, 2 ** 31),
  ] as const;
  await load(loading);
  return new StoreHandle(
    await callAsync(() =>
      backend === "indexeddb"
        ? call("open", null, name, ...opening)
        : withPart("tools", () => call("openOther", null, backend, ...opening)),
    ),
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

function listArgs(options: ListOptions): ListArgs {
  const { limit, after, withDocument, agent, actor, team, tags = [], ...rest } = record(options);
  const { createdAfter, createdBefore, ...others } = rest;
  noOthers(others);
  if (!Array.isArray(tags)) throw refusal("InvalidArgument", "tags must be an array");
  return [
    number(limit, "limit"),
    name(after, "after"),
    name(withDocument, "withDocument"),
    name(agent, "agent"),
    name(actor, "actor"),
    name(team, "team"),
    Array.from(tags, (tag) => text(tag, "a tag", "InvalidArgument")),
    number(createdAfter, "createdAfter"),
    number(createdBefore, "createdBefore"),
  ];
}

class StoreHandle<E, C> implements Store<E, C> {
  readonly #core: Held<"store">;
  readonly #queue = new WriteQueue();

  constructor(core: Held<"store">) {
    this.#core = core;
  }

  session(id: string): Session<E, C> {
    const core = call("session", this.#core, text(id, "a session ID", "InvalidId"));
    return new SessionHandle({ id, core, queue: this.#queue, isRaw: false });
  }

  sessionFromText(key: string): Session<E, C> {
    return this.session(call("sessionIdFromText", null, text(key, "the text", "InvalidArgument")));
  }

  agent(name: string): Agent {
    return new AgentHandle(
      this.#core,
      text(name, "an agent's name", "InvalidArgument"),
      this.#queue,
    );
  }

  async list<T>(options: ListOptions = {}): Promise<Listing<T>> {
    await this.#queue.allSettled();
    return listingOf(
      await answer<WireListing<T>>(() => call("list", this.#core, ...listArgs(options))),
    );
  }

  followList<T>(all?: ListOptions & Abortable): AsyncIterableIterator<Listing<T>> {
    const { signal, ...options } = record(all);
    const open = () =>
      withPart("editing", () => call("followList", this.#core, ...listArgs(options)));
    return stoppable((stop) =>
      listingsOf(this.#items<WireListing<T>>(open, {}, signal, stop, this.#queue.closing)),
    );
  }

  search(phrase: string, options?: SessionFilter & Abortable): AsyncIterableIterator<Hit> {
    const { signal, ...filter } = record(options);
    // A `limit` would count sessions, and pass for one of hits.
    const { limit, after, withDocument } = filter as ListOptions;
    const open = () =>
      call(
        "searchAll",
        this.#core,
        text(phrase, "the text", "InvalidArgument"),
        ...listArgs(filter),
      );
    return this.#items(() => withPart("tools", open), { limit, after, withDocument }, signal);
  }

  export(options?: ExportOptions): ReadableStream<Uint8Array<ArrayBuffer>> {
    const { sessions, secrets, ...others } = record(options);
    const open = () => {
      if (sessions !== undefined && !isArray(sessions))
        throw refusal("InvalidArgument", "sessions must be an array");
      const chosen = Array.from(sessions ?? []).flatMap((one) => {
        const { id, after }: { id: unknown; after?: unknown } =
          typeof one === "string" ? { id: one } : { ...one };
        return [text(id, "a session ID", "InvalidId"), cursor(after) ?? "0"];
      });
      return withPart("tools", () =>
        call("export", this.#core, flag(secrets, "secrets"), sessions !== undefined, chosen),
      );
    };
    // Not the writes made later: one of them may be waiting for this stream.
    const ready = this.#queue.allSettled();
    return streamOf(itemsOf(open, others, () => ready));
  }

  import(archive: ByteSource, options?: ArchiveImportOptions): Promise<ImportedArchive> {
    // It doesn't hold back later writes: its stream may be waiting for one, or be this store's export.
    return answer(async () => {
      const { replace, id, ...others } = record(options);
      noOthers(others);
      const start = () =>
        call("importArchive", this.#core, flag(replace, "replace"), name(id, "id"));
      await this.#queue.allSettled();
      return call("finish", await fill(await withPart("tools", start), archive));
    });
  }

  async removeExpired(): Promise<number> {
    await this.#queue.allSettled();
    return answer(() => withPart("tools", () => call("removeExpired", this.#core)));
  }

  check(options?: Abortable): AsyncIterableIterator<Checkup> {
    const { signal, ...others } = record(options);
    return this.#items(() => withPart("tools", () => call("checkAll", this.#core)), others, signal);
  }

  storage(): Promise<StorageUse> {
    return storageUse();
  }

  persist(): Promise<boolean> {
    return persist();
  }

  supports(capability: Capability): boolean {
    return call("supports", this.#core, text(capability, "a capability", "InvalidArgument"));
  }

  async close(): Promise<void> {
    try {
      await this.#queue.close();
    } finally {
      call("close", this.#core);
    }
  }

  #items<T>(open: Opener, others: object, ...signals: Signals): AsyncGenerator<T, void> {
    return itemsOf(open, others, () => this.#queue.allSettled(), signals);
  }
}
