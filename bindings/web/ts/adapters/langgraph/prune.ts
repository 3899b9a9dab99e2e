// Removing a thread's old checkpoints, by writing the records of the others anew.

import type { CheckpointMetadata, SerializerProtocol } from "@langchain/langgraph-checkpoint";
import type { Entry, Event } from "./events.js";
import { chainOf } from "./lists.js";
import { oldestFirst, placeOf } from "./order.js";
import { unpack } from "./packed.js";
import type { Thread } from "./thread.js";

/** Keeps the root graph's last `count` checkpoints, all that came after the first of those, and what they need. */
export async function prune(
  serde: SerializerProtocol,
  thread: Thread,
  count: number,
): Promise<number> {
  const end = await thread.end();
  const all = oldestFirst(await thread.entries());
  const first = all.filter(({ ns, at }) => ns === "" && at !== undefined).at(-count)?.at ?? 0;
  // A subgraph that has its own checkpointer goes on from its last checkpoint, in a namespace with no task's ID.
  const lasting = all.filter(({ ns, at }) => !ns.includes(":") && at !== undefined);
  const kept = new Set([
    ...all.filter((entry) => placeOf(entry) >= first),
    ...new Map(lasting.map((entry) => [entry.ns, entry])).values(),
  ]);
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

/** Each record that these checkpoints are made of, with its `seq`, in order. */
async function recordsOf(thread: Thread, entries: Entry[]): Promise<[number, Event][]> {
  const records = new Map<number, Event>();
  // The latest list has most of the earlier ones in it.
  for (const entry of entries.toReversed()) {
    for (const seq of entry.writes) records.set(seq, await thread.event("writes", seq));
    const checkpoint = await thread.checkpoint(entry);
    if (!checkpoint) continue;
    records.set(placeOf(entry), checkpoint);
    for (const channel of checkpoint.channels.filter(({ at }) => !records.has(at)))
      for (const { seq, event } of (await chainOf(thread, channel)) ?? []) records.set(seq, event);
  }
  return [...records].sort(([a], [b]) => a - b);
}

function renumbered(event: Event, moved: (seq: number) => number): Event {
  if (event.type === "items") return { ...event, base: moved(event.base) };
  if (event.type !== "checkpoint") return event;
  const channels = event.channels.map(({ whole, ...channel }) => ({
    ...channel,
    at: moved(channel.at),
    ...(whole && { whole: { at: moved(whole.at), offset: 0 } }),
  }));
  return { ...event, channels };
}
