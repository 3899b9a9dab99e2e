// The handle on a store.

import type { Agent } from "../types/actor.js";
import type { ArchiveImportOptions, ExportOptions, ImportedArchive } from "../types/archive.js";
import type { Capability } from "../types/capability.js";
import type { Hit, Listing, ListOptions, SessionFilter } from "../types/info.js";
import type { Abortable, ByteSource } from "../types/log.js";
import type { Checkup } from "../types/repair.js";
import type { Session } from "../types/session.js";
import type { StorageUse, Store } from "../types/store.js";
import { arrayOf, copyOf } from "../values/checks.js";
import { AgentHandle } from "./actor.js";
import type { Connection } from "./connection.js";
import { itemsOf, type OpenFeed, type Signals, stoppable, streamOf } from "./feed.js";
import { listingOf } from "./info.js";
import { fill } from "./intake.js";
import { SessionHandle } from "./session.js";

/** The methods that only the host can answer. */
export type HostStorage = Pick<Store, "storage" | "persist">;

export class StoreHandle<E, C> implements Store<E, C> {
  readonly #connection: Connection;
  readonly #host: HostStorage;

  constructor(connection: Connection, host: HostStorage) {
    this.#connection = connection;
    this.#host = host;
  }

  session(id: string): Session<E, C> {
    const connection = this.#connection;
    return new SessionHandle({ id, core: connection.store.call("session", { id }), connection });
  }

  sessionFromText(text: string): Session<E, C> {
    return this.session(this.#connection.store.call("sessionIdFromText", { text }));
  }

  agent(name: string): Agent {
    return new AgentHandle(this.#connection, name);
  }

  async list<T>(options?: ListOptions): Promise<Listing<T>> {
    const { limit, after, withDocument, ...filter } = copyOf(options);
    await this.#connection.queue.allSettled();
    return listingOf<T>(
      await this.#connection.store.call("list", { filter, limit, after, withDocument }),
    );
  }

  followList<T>(options?: ListOptions & Abortable): AsyncIterableIterator<Listing<T>> {
    const { limit, after, withDocument, signal, ...filter } = copyOf(options);
    const { store, queue } = this.#connection;
    const open = () => store.call("followList", { filter, limit, after, withDocument });
    const listings = (stop: AbortSignal) => this.#items(open, signal, stop, queue.closing);
    return stoppable(async function* (stop) {
      for await (const listing of listings(stop)) yield listingOf<T>(listing);
    });
  }

  search(text: string, options?: SessionFilter & Abortable): AsyncIterableIterator<Hit> {
    const { signal, ...filter } = copyOf(options);
    return this.#items(
      async () => (await this.#connection.tools()).call("searchAll", { text, filter }),
      signal,
    );
  }

  export(given?: ExportOptions): ReadableStream<Uint8Array<ArrayBuffer>> {
    const { sessions: chosen, ...options } = copyOf(given);
    const open = async () => {
      const sessions =
        chosen === undefined
          ? undefined
          : arrayOf(chosen, "sessions").map((one) => {
              const { id, after } =
                typeof one === "string" ? { id: one, after: undefined } : { ...one };
              return { id, after };
            });
      return (await this.#connection.tools()).call("export", { ...options, sessions });
    };
    // The export waits only for the writes made so far, since a later one may be waiting for this stream.
    const ready = this.#connection.queue.allSettled();
    return streamOf(itemsOf(open, () => ready));
  }

  // An import doesn't hold back later writes: its stream may be waiting for one, or be this store's export.
  async import(archive: ByteSource, given?: ArchiveImportOptions): Promise<ImportedArchive> {
    const options = copyOf(given);
    await this.#connection.queue.allSettled();
    const start = (await this.#connection.tools()).call("importArchive", options);
    const filled = await fill(
      {
        start,
        push: (step, bytes) => step.call("pushArchiveImport", { bytes }),
        abort: (step) => step.call("abortArchiveImport"),
      },
      archive,
    );
    return filled.call("finishArchiveImport");
  }

  async removeExpired(): Promise<number> {
    await this.#connection.queue.allSettled();
    return (await this.#connection.tools()).call("removeExpired");
  }

  check(given?: Abortable): AsyncIterableIterator<Checkup> {
    const options = copyOf(given);
    return this.#items(
      async () => (await this.#connection.tools()).call("checkAll", options),
      options.signal,
    );
  }

  storage(): Promise<StorageUse> {
    return this.#host.storage();
  }

  persist(): Promise<boolean> {
    return this.#host.persist();
  }

  supports(capability: Capability): boolean {
    return this.#connection.store.call("supports", { capability });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #items<T>(open: OpenFeed<T>, ...signals: Signals): AsyncGenerator<T, void> {
    return itemsOf(open, () => this.#connection.queue.allSettled(), signals);
  }
}
