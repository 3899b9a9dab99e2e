// Keeps a store's writes to each session in call order, and lets waiting appends share a commit.

import { errorOf, type Ref } from "../engine/engine.js";
import type { WireError } from "../engine/protocol.js";
import type { AppendOptions, Receipt } from "../types/log.js";

/** The most text that joins one commit, so that a flood of appends is stored as it goes. */
const GROUP_CHARS = 4 << 20;

/** Appends that will share a commit. */
interface Group {
  readonly session: Ref<"Session">;
  readonly events: string[][];
  readonly options: (AppendOptions | undefined)[];
  readonly results: Promise<(Receipt | { error: WireError })[]>;
  chars: number;
}

/** The writes to one session, or to one agent's actors. */
interface Lane {
  /** Resolves when the last write so far has ended, however it did. */
  readonly last: Promise<void>;
  /** That write, if it is a group of appends that has not started. */
  open?: Group | undefined;
}

export class WriteQueue {
  readonly #lanes = new Map<string, Lane>();
  /** The last write that every lane waits for. */
  #barrier: Promise<void> | undefined;
  #open = new AbortController();
  /** The drafts being written, which closing releases. */
  readonly drafts = new Set<{ release(): Promise<void> }>();

  /** Aborts when the store is next closed, which ends its followers. */
  get closing(): AbortSignal {
    return this.#open.signal;
  }

  async close(): Promise<void> {
    await this.allSettled();
    this.#open.abort();
    this.#open = new AbortController();
    await Promise.all(Array.from(this.drafts, (draft) => draft.release()));
  }

  /** Resolves once the writes made so far to this session have ended. */
  async settled(id: string): Promise<void> {
    await (this.#lanes.get(id)?.last ?? this.#barrier);
  }

  async allSettled(): Promise<void> {
    await Promise.all([
      Promise.resolve(this.#barrier),
      ...Array.from(this.#lanes.values(), (lane) => lane.last),
    ]);
  }

  /** Runs `write` after every write so far, and holds back every later one until it has ended. */
  enqueueForAll<T>(write: () => Promise<T>): Promise<T> {
    const result = this.allSettled().then(write);
    const ignore = () => undefined;
    this.#lanes.clear();
    this.#barrier = result.then(ignore, ignore);
    return result;
  }

  /** Runs `write` after the writes before it. */
  enqueue<T>(id: string, write: () => Promise<T>): Promise<T> {
    const result = this.settled(id).then(write);
    const leave = () => {
      if (this.#lanes.get(id) === lane) this.#lanes.delete(id);
    };
    const lane: Lane = { last: result.then(leave, leave) };
    this.#lanes.set(id, lane);
    return result;
  }

  /** Queues one append, with no timer: it joins the next commit, or else starts one. */
  async append(
    id: string,
    session: Ref<"Session">,
    events: string[],
    options?: AppendOptions,
  ): Promise<Receipt> {
    const open = this.#lanes.get(id)?.open;
    const group =
      open?.session === session && open.chars < GROUP_CHARS ? open : this.#openGroup(id, session);
    const index = group.events.push(events) - 1;
    group.options.push(options);
    // A raw event may be of any type, which the engine will refuse.
    for (const text of events) group.chars += typeof text === "string" ? text.length : 0;

    const result = (await group.results)[index];
    if (result === undefined) throw new Error("the core gave no result for an append");
    if ("error" in result) throw errorOf(result.error);
    return result;
  }

  #openGroup(id: string, session: Ref<"Session">): Group {
    const results = this.enqueue(id, () => {
      const lane = this.#lanes.get(id);
      if (lane?.open === group) lane.open = undefined;
      return session.call("append", {
        events: group.events,
        options: group.options as AppendOptions[],
      });
    });
    const group: Group = { session, events: [], options: [], results, chars: 0 };
    const lane = this.#lanes.get(id);
    if (lane) lane.open = group;
    return group;
  }
}
