// Keeps a store's writes to each session in call order, and lets waiting appends share a commit.

import { errorOf, type Ref } from "../engine/engine.js";
import type { WireError } from "../engine/protocol.js";
import type { AppendOptions, Receipt } from "../types/log.js";

/** The most text that joins one commit, so that a flood of appends is stored as it goes. */
const GROUP_CHARS = 4 << 20;

/** The lane that every other lane of a store waits for. No session has this ID. */
const BARRIER = "";

/** Runs a write on a session, in an engine that can make it. It may run `work` twice, if the first changed nothing. */
export type Write = <T>(work: (core: Ref<"Session">) => Promise<T>) => Promise<T>;

/** Appends that will share a commit. */
interface Group {
  readonly session: Write;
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

/** The lanes of each namespace that has a write under way. The root's are under `undefined`. */
type Busy = Map<string | undefined, Map<string, Lane>>;

const lastWrites = (lanes?: Map<string, Lane>) =>
  Array.from(lanes?.values() ?? [], (lane) => lane.last);

/** The writes of the root or of one namespace. An idle queue takes no memory, and waits for no other. */
export class WriteQueue {
  readonly #busy: Busy;
  readonly #namespace: string | undefined;

  constructor(busy: Busy = new Map(), namespace?: string) {
    this.#busy = busy;
    this.#namespace = namespace;
  }

  /** All queues for the same name are one. */
  ofNamespace(name: string): WriteQueue {
    return new WriteQueue(this.#busy, name);
  }

  get #lanes(): Map<string, Lane> | undefined {
    return this.#busy.get(this.#namespace);
  }

  /** Resolves once the writes made so far to this session have ended. */
  async settled(id: string): Promise<void> {
    await (this.#lanes?.get(id) ?? this.#lanes?.get(BARRIER))?.last;
  }

  async allSettled(): Promise<void> {
    await Promise.all(lastWrites(this.#lanes));
  }

  /** On the root, this also waits for the writes to its namespaces. */
  async settledEverywhere(): Promise<void> {
    const all = this.#namespace === undefined ? [...this.#busy.values()] : [this.#lanes];
    await Promise.all(all.flatMap(lastWrites));
  }

  /** Runs `write` after every write so far, and holds back every later one until it has ended. */
  enqueueForAll<T>(write: () => Promise<T>): Promise<T> {
    const result = this.allSettled().then(write);
    this.#lanes?.clear();
    return this.#occupy(BARRIER, result);
  }

  /** Runs `write` after the writes before it. */
  enqueue<T>(id: string, write: () => Promise<T>): Promise<T> {
    return this.#occupy(id, this.settled(id).then(write));
  }

  #occupy<T>(id: string, result: Promise<T>): Promise<T> {
    const lanes = this.#lanes ?? new Map<string, Lane>();
    const leave = () => {
      if (lanes.get(id) === lane && lanes.delete(id) && lanes.size === 0)
        this.#busy.delete(this.#namespace);
    };
    const lane: Lane = { last: result.then(leave, leave) };
    this.#busy.set(this.#namespace, lanes.set(id, lane));
    return result;
  }

  /** Queues one append, with no timer: it joins the next commit, or else starts one. */
  async append(
    id: string,
    session: Write,
    events: string[],
    options?: AppendOptions,
  ): Promise<Receipt> {
    const open = this.#lanes?.get(id)?.open;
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

  #openGroup(id: string, session: Write): Group {
    const send = (core: Ref<"Session">) => {
      const lane = this.#lanes?.get(id);
      if (lane?.open === group) lane.open = undefined;
      return core.call("append", {
        events: group.events,
        options: group.options as AppendOptions[],
      });
    };
    const results = this.enqueue(id, () => session(send));
    const group: Group = { session, events: [], options: [], results, chars: 0 };
    const lane = this.#lanes?.get(id);
    if (lane) lane.open = group;
    return group;
  }
}
