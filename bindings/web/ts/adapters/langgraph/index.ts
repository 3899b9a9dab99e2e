/**
 * A checkpointer for LangGraph.
 *
 * ```ts
 * const graph = builder.compile({ checkpointer: new LogkeelSaver(openStore("my-agent")) });
 * ```
 *
 * @module
 */

import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  getCheckpointId,
  type PendingWrite,
  type SerializerProtocol,
  WRITES_IDX_MAP,
} from "@langchain/langgraph-checkpoint";
import { LogkeelError, type Store } from "logkeel";
import { canonical } from "../shared/json.js";
import { hasCode, JobQueue, uncontended } from "../shared/order.js";
import { borrow, rootList } from "./borrowing.js";
import type { Entry, Event, WritesEvent } from "./events.js";
import { itemsIn, Lists } from "./lists.js";
import { entriesBefore, newestFirst } from "./order.js";
import { pack, unpack } from "./packed.js";
import { prune } from "./prune.js";
import { THREAD, Thread } from "./thread.js";
import { configOf, tupleOf } from "./tuple.js";

/** Options of `prune`. */
export interface PruneOptions {
  /** How many checkpoints to keep. The default is 1. */
  keep?: number | undefined;
}

interface Configurable {
  thread_id?: string | number;
  checkpoint_ns?: string;
}

function placeOf(config: RunnableConfig) {
  const { thread_id, checkpoint_ns }: Configurable = config.configurable ?? {};
  return {
    threadId: thread_id?.toString(),
    ns: checkpoint_ns,
    id: getCheckpointId(config) || undefined,
  };
}

function required(value: string | undefined, name: string): string {
  if (value !== undefined) return value;
  throw new LogkeelError("InvalidArgument", `the config needs configurable.${name}`);
}

/**
 * Values are serialised before their turn to be stored, since the next node may change them in place.
 * A failure is then reported in that turn.
 */
function early<T>(packing: Promise<T>): Promise<T> {
  packing.catch(() => undefined);
  return packing;
}

/** Keeps each thread in the session `store.sessionFromText(threadId)`. Tabs may share a thread. */
export class LogkeelSaver extends BaseCheckpointSaver {
  readonly #store: Store | PromiseLike<Store>;
  readonly #jobs = new JobQueue();
  readonly #lists = new Lists();

  /** Uses LangGraph's own serialiser, unless it is given another. */
  constructor(store: Store | PromiseLike<Store>, serde?: SerializerProtocol) {
    super(serde);
    this.#store = store;
  }

  /** Loads the checkpoint that `config` names, or else the one that was stored last. */
  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const { threadId, ns = "", id } = placeOf(config);
    if (threadId === undefined) return undefined;
    return this.#run(threadId, async (thread) => {
      const entry = await (id === undefined ? thread.latest(ns) : thread.entry({ ns, id }));
      return entry && this.#load(thread, entry);
    });
  }

  /** Gives checkpoints, newest first: of every thread and namespace, unless `config` names one. */
  async *list(
    config: RunnableConfig,
    { limit = Infinity, before, filter }: CheckpointListOptions = {},
  ): AsyncGenerator<CheckpointTuple> {
    const { threadId, ns, id } = placeOf(config);
    const bound = before && placeOf(before).id;
    const isWanted = (entry: Entry) =>
      entry.ns === (ns ?? entry.ns) && entry.id === (id ?? entry.id);
    const found: [string, Entry[]][] = [];
    for (const name of threadId === undefined ? await this.#threadIds() : [threadId]) {
      const entries = await this.#run(name, (thread) => thread.entries());
      found.push([name, (bound ? entriesBefore(entries, bound) : entries).filter(isWanted)]);
    }

    let left = limit;
    for (const [name, address] of newestFirst(found)) {
      if (left <= 0) return;
      // The thread may have changed while the caller had the last one.
      const load = async (thread: Thread) =>
        this.#load(thread, await thread.entry(address), filter);
      const tuple = await this.#run(name, load);
      if (!tuple) continue;
      left--;
      yield tuple;
    }
  }

  /** Stores a checkpoint, with only those values that its parent doesn't have. */
  async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const { ns = "", id: parent, ...place } = placeOf(config);
    const [threadId, address] = [required(place.threadId, "thread_id"), { ns, id: checkpoint.id }];
    // `newVersions` is relative to a checkpoint that we may not have, and a fork has none.
    const takesAll = parent !== undefined || metadata.source === "fork";

    const values = Object.entries(checkpoint.channel_values).map(async ([name, value]) => ({
      name,
      version: checkpoint.channel_versions[name] ?? 0,
      value: await pack(this.serde, value),
    }));
    const bare = pack(this.serde, { ...checkpoint, channel_values: {} });
    const packing = early(Promise.all([bare, pack(this.serde, metadata), Promise.all(values)]));
    const [versions, changed] = [
      { ...checkpoint.channel_versions },
      new Set(Object.keys(newVersions)),
    ];

    await this.#run(threadId, async (thread) => {
      const [checkpoint, metadata, values] = await packing;
      const end = await thread.end();
      const before =
        parent === undefined
          ? undefined
          : await thread.checkpoint(await thread.entry({ ns, id: parent }));
      const channels = (before?.channels ?? []).filter(
        ({ name, version }) => !changed.has(name) && versions[name] === version,
      );
      const isNew = (name: string) =>
        changed.has(name) || (takesAll && channels.every((kept) => kept.name !== name));
      const events: Event[] = [];
      for (const { name, version, value } of values.filter(({ name }) => isNew(name))) {
        const [items, place] = [
          itemsIn(value),
          { at: end.next + events.length, offset: end.bytes },
        ];
        if (items) {
          const own = before?.channels.find((channel) => channel.name === name && channel.whole);
          const old = own ?? (ns === "" ? undefined : await rootList(thread, name));
          const [event, where] = await this.#lists.encode(thread, ns, { name, items }, old, place);
          events.push(event);
          channels.push({ name, version, ...where });
        } else {
          const stored = await borrow(this.#lists, thread, name, value);
          events.push({ type: "value", channel: name, value: stored });
          channels.push({ name, version, at: place.at });
        }
      }
      const own = { ...address, parent, checkpoint, metadata, channels };
      await thread.addCheckpoint(end, events, { type: "checkpoint", ...own });
    });
    return configOf(threadId, address);
  }

  /** Stores what a task wrote after a checkpoint. */
  async putWrites(
    config: RunnableConfig,
    writes: PendingWrite[],
    task: string,
    path = "",
  ): Promise<void> {
    const { ns = "", ...place } = placeOf(config);
    const [threadId, id] = [
      required(place.threadId, "thread_id"),
      required(place.id, "checkpoint_id"),
    ];
    const packed = writes.map(async ([channel, value], position) => ({
      index: Object.hasOwn(WRITES_IDX_MAP, channel) ? Number(WRITES_IDX_MAP[channel]) : position,
      channel,
      value: await pack(this.serde, value),
    }));
    const packing = early(Promise.all(packed));
    await this.#run(threadId, async (thread) => {
      const end = await thread.end();
      const stored: WritesEvent["writes"] = [];
      for (const write of await packing)
        stored.push({
          ...write,
          value: await borrow(this.#lists, thread, write.channel, write.value),
        });
      await thread.addWrites(end, { type: "writes", ns, id, task, path, writes: stored });
    });
  }

  /**
   * Removes a thread's old checkpoints, in one commit, and counts them. It keeps the root graph's last `keep`,
   * the subgraphs that those started, and any older ones that they can't be loaded without.
   */
  async prune(threadId: string, { keep = 1 }: PruneOptions = {}): Promise<number> {
    if (!Number.isSafeInteger(keep) || keep < 1)
      throw new LogkeelError("InvalidArgument", "keep must be a whole number above 0");
    return this.#run(threadId, (thread) => prune(this.serde, thread, keep));
  }

  /** Removes a thread, with its session. */
  deleteThread(threadId: string): Promise<void> {
    return this.#run(threadId, (thread) => thread.delete());
  }

  async #load(
    thread: Thread,
    entry: Entry,
    filter: object = {},
  ): Promise<CheckpointTuple | undefined> {
    const stored = await thread.checkpoint(entry);
    if (!stored) return undefined;
    const metadata = await unpack<Record<string, unknown>>(this.serde, stored.metadata);
    const passes = Object.entries(filter).every(
      ([name, value]) => value === undefined || canonical(metadata[name]) === canonical(value),
    );
    return passes ? tupleOf(this.serde, this.#lists, thread, entry, stored) : undefined;
  }

  async #threadIds(): Promise<string[]> {
    const store = await this.#store;
    const { items } = await store.list<string>({ withDocument: THREAD });
    return items.flatMap(({ id, document, error }) => {
      if (error) throw error;
      // A fork of a thread's session has the document too.
      return document && store.sessionFromText(document.value).id === id ? [document.value] : [];
    });
  }

  #run<T>(threadId: string, job: (thread: Thread) => Promise<T>): Promise<T> {
    return this.#jobs.take(async () => {
      const store = await this.#store;
      const attempt = () => uncontended(async () => job(await Thread.open(store, threadId)));
      return attempt().catch((error: unknown) => {
        // Another process may have pruned the thread between two reads.
        if (hasCode(error, ["Unreadable"])) return attempt();
        throw error;
      });
    }, threadId);
  }
}
