import { AgentHandle } from "./actor.js";
import {
  answer,
  call,
  callAsync,
  fromWire,
  name,
  number,
  refusal,
  text,
  type WireError,
} from "./boundary.js";
import { load } from "./load.js";
import { WriteQueue } from "./queue.js";
import { SessionHandle } from "./session.js";
import type { Agent } from "./types/actor.js";
import type { Listing, ListOptions, SessionInfo } from "./types/info.js";
import type { Session } from "./types/session.js";
import type { Capability, Store, StoreOptions } from "./types/store.js";
import { CoreStore } from "./wasm/core.js";

/** Opens the store of this name in the current origin, in the IndexedDB database `logkeel:<name>`. */
export async function openStore<E = unknown>(
  name: string,
  options: StoreOptions = {},
): Promise<Store<E>> {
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

  agent(name: string): Agent {
    return new AgentHandle(
      name,
      this.#core.agent(text(name, "an agent's name", "InvalidArgument")),
      this.#queue,
    );
  }

  async list<T>(options: ListOptions = {}): Promise<Listing<T>> {
    const {
      limit,
      after,
      withDocument,
      agent,
      actor,
      team,
      tags = [],
      createdAfter,
      createdBefore,
    } = options;
    if (!Array.isArray(tags)) throw refusal("InvalidArgument", "tags must be an array");
    await this.#queue.allSettled();
    const { items, next } = await answer<WireListing<T>>(() =>
      this.#core
        .list(number(limit, "limit"), name(after, "after"), name(withDocument, "withDocument"))
        .filter(
          name(agent, "agent"),
          name(actor, "actor"),
          name(team, "team"),
          tags.map((tag) => text(tag, "a tag", "InvalidArgument")),
          number(createdAfter, "createdAfter"),
          number(createdBefore, "createdBefore"),
        ),
    );
    return {
      items: items.map((item) => ({ ...item, error: item.error && fromWire(item.error) })),
      next,
    };
  }

  async removeExpired(): Promise<number> {
    await this.#queue.allSettled();
    return answer(() => this.#core.removeExpired());
  }

  supports(capability: Capability): boolean {
    return this.#core.supports(text(capability, "a capability", "InvalidArgument"));
  }

  async close(): Promise<void> {
    await this.#queue.allSettled();
    this.#core.close();
  }
}
