// Removing a thread's old checkpoints, by writing the records of the others anew.

import type { CheckpointMetadata, SerializerProtocol } from "@langchain/langgraph-checkpoint";
import type { Channel, Entry, Event, Stored } from "./events.js";
import { chainOf } from "./lists.js";
import { oldestFirst, placeOf } from "./order.js";
import { unpack } from "./packed.js";
import type { Thread } from "./thread.js";

/** Keeps the root graph's last `count` checkpoints, the subgraphs that they started, and what all those need. */
export async function prune(
  serde: SerializerProtocol,
  thread: Thread,
  count: number,
): Promise<number> {
  const end = await thread.end();
  const all = oldestFirst(await thread.entries());
  const kept = await wantedAmong(serde, thread, all, count);
  const byAddress = new Map(all.map((entry) => [`${entry.id} ${entry.ns}`, entry]));
  const parentOf = async (entry: Entry) =>
    byAddress.get(`${String((await thread.checkpoint(entry))?.parent)} ${entry.ns}`);
  for (const entry of [...kept])
    for (const needed of await ancestorsNeeded(serde, thread, entry, parentOf)) kept.add(needed);
  if (kept.size === all.length) return 0;

  const entries = oldestFirst([...kept]);
  const records = await recordsOf(thread, entries);
  const seqs = new Map(records.map(([seq], index) => [seq, end.next + index]));
  const moved = (seq: number) => seqs.get(seq) ?? 0;
  await thread.replace(
    end,
    records.map(([, event]) => renumbered(event, moved)),
    entries.map(({ at, writes, ...address }) => ({
      ...address,
      ...(at !== undefined && { at: moved(at) }),
      writes: writes.map(moved),
    })),
  );
  return all.length - kept.size;
}

async function wantedAmong(
  serde: SerializerProtocol,
  thread: Thread,
  all: Entry[],
  count: number,
): Promise<Set<Entry>> {
  const stored = all.filter(({ at }) => at !== undefined);
  const roots = stored.filter(({ ns }) => ns === "");
  const oldRoots = new Set(roots.slice(0, -count).map(({ id }) => id));
  const kept = new Set([
    ...roots.slice(-count),
    // A run that is under way may store a checkpoint's writes before the checkpoint.
    ...all.filter(({ at, writes }) => at === undefined && writes.length > 0),
    // A subgraph that has its own checkpointer goes on from its last checkpoint, in a namespace with no task's ID.
    ...new Map(stored.filter(({ ns }) => !ns.includes(":")).map((one) => [one.ns, one])).values(),
  ]);
  // A subgraph's checkpoints may be stored before that of the root graph which started it, so their place doesn't tell.
  for (const entry of stored.filter(({ ns }) => ns !== "")) {
    const { metadata } = await thread.event("checkpoint", placeOf(entry));
    const { parents } = await unpack<Partial<CheckpointMetadata>>(serde, metadata);
    if (!oldRoots.has(parents?.[""] ?? "")) kept.add(entry);
  }
  return kept;
}

/** LangGraph builds a `DeltaChannel` from its last snapshot, and the writes of every checkpoint since. */
async function ancestorsNeeded(
  serde: SerializerProtocol,
  thread: Thread,
  entry: Entry,
  parentOf: (entry: Entry) => Promise<Entry | undefined>,
): Promise<Entry[]> {
  const own = await thread.checkpoint(entry);
  if (!own) return [];
  const { counters_since_delta_snapshot: counters = {} } = await unpack<CheckpointMetadata>(
    serde,
    own.metadata,
  );
  const { v, channel_versions: versions } = await unpack<{ v: number; channel_versions: object }>(
    serde,
    own.checkpoint,
  );
  const unseeded = new Set(Object.keys(counters).filter((name) => name in versions));
  for (const { name } of own.channels) unseeded.delete(name);
  const needed: Entry[] = [];
  // Before its version 4, a checkpoint's sends were among its parent's writes.
  for (let child = entry; unseeded.size > 0 || (v < 4 && needed.length === 0);) {
    const parent = await parentOf(child);
    if (!parent || placeOf(parent) >= placeOf(child)) break;
    needed.push((child = parent));
    for (const { name } of (await thread.checkpoint(parent))?.channels ?? []) unseeded.delete(name);
  }
  return needed;
}

/** The channels that a record takes values or items from. */
function channelsIn(event: Event): Channel[] {
  if (event.type === "checkpoint") return event.channels;
  const values = event.type === "writes" ? event.writes : event.type === "value" ? [event] : [];
  return values.flatMap(({ value }) => ("start" in value ? value.start.channel : []));
}

/** Each record that these checkpoints are made of, with its `seq`, in order. */
async function recordsOf(thread: Thread, entries: Entry[]): Promise<[number, Event][]> {
  const records = new Map<number, Event>();
  async function add(seq: number, event: Event): Promise<void> {
    records.set(seq, event);
    for (const channel of channelsIn(event).filter(({ at }) => !records.has(at)))
      for (const link of (await chainOf(thread, channel)) ?? []) await add(link.seq, link.event);
  }
  // The latest list has most of the earlier ones in it.
  for (const { at, writes } of entries.toReversed()) {
    if (at !== undefined) await add(at, await thread.event("checkpoint", at));
    for (const seq of writes) await add(seq, await thread.event("writes", seq));
  }
  return [...records].sort(([a], [b]) => a - b);
}

function renumbered(event: Event, moved: (seq: number) => number): Event {
  const channelOf = ({ whole, ...channel }: Channel): Channel => ({
    ...channel,
    at: moved(channel.at),
    ...(whole && { whole: { at: moved(whole.at), offset: 0 } }),
  });
  const withValue = <T extends { value: Stored }>(holder: T): T => {
    const { value } = holder;
    if (!("start" in value)) return holder;
    const start = { ...value.start, channel: channelOf(value.start.channel) };
    return { ...holder, value: { ...value, start } };
  };
  switch (event.type) {
    case "value":
      return withValue(event);
    case "items":
      return { ...event, base: moved(event.base) };
    case "writes":
      return { ...event, writes: event.writes.map(withValue) };
    case "checkpoint":
      return { ...event, channels: event.channels.map(channelOf) };
  }
}
