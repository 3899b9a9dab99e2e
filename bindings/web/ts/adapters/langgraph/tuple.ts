// Putting a checkpoint together from its records.

import type { RunnableConfig } from "@langchain/core/runnables";
import {
  type Checkpoint,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  compareWritesSortKeys,
  maxChannelVersion,
  type SerializerProtocol,
  TASKS,
  type WritesSortKey,
} from "@langchain/langgraph-checkpoint";
import { restore } from "./borrowing.js";
import type { Address, Channel, CheckpointEvent, Entry, Stored } from "./events.js";
import type { Lists } from "./lists.js";
import { unpack, unpackText } from "./packed.js";
import type { Thread } from "./thread.js";

type ValueOf = (value: Stored) => Promise<unknown>;

export function configOf(thread: string, { ns, id }: Address): RunnableConfig {
  return { configurable: { thread_id: thread, checkpoint_ns: ns, checkpoint_id: id } };
}

export async function tupleOf(
  serde: SerializerProtocol,
  lists: Lists,
  thread: Thread,
  entry: Entry,
  stored: CheckpointEvent,
): Promise<CheckpointTuple> {
  const valueOf: ValueOf = async (value) => unpack(serde, await restore(lists, thread, value));
  const load = async (channel: Channel) =>
    channel.whole
      ? unpackText(serde, `[${(await lists.load(thread, entry.ns, channel)).join()}]`)
      : valueOf((await thread.event("value", channel.at)).value);
  const [checkpoint, metadata, pendingWrites, values] = await Promise.all([
    unpack<Checkpoint>(serde, stored.checkpoint),
    unpack<CheckpointMetadata>(serde, stored.metadata),
    writesOf(valueOf, thread, entry),
    Promise.all(stored.channels.map(async (one) => [one.name, await load(one)] as const)),
  ]);
  checkpoint.channel_values = Object.fromEntries(values);
  const tuple = { config: configOf(thread.id, entry), checkpoint, metadata, pendingWrites };
  if (stored.parent === undefined) return tuple;

  const parent = { ns: entry.ns, id: stored.parent };
  if (checkpoint.v < 4)
    addSends(checkpoint, await writesOf(valueOf, thread, await thread.entry(parent)));
  return { ...tuple, parentConfig: configOf(thread.id, parent) };
}

async function writesOf(
  valueOf: ValueOf,
  thread: Thread,
  entry: Entry,
): Promise<CheckpointPendingWrite[]> {
  const events = await Promise.all(entry.writes.map((at) => thread.event("writes", at)));
  const kept = new Map<string, { key: WritesSortKey; channel: string; value: Stored }>();
  for (const { task, path, writes } of events) {
    for (const { index, channel, value } of writes) {
      // A task that runs again keeps its first results, but its latest error or interrupt.
      const slot = `${index} ${task}`;
      if (index < 0 || !kept.has(slot))
        kept.set(slot, { key: [path, task, index], channel, value });
    }
  }
  const sorted = [...kept.values()].sort((a, b) => compareWritesSortKeys(a.key, b.key));
  return Promise.all(
    sorted.map(async ({ key: [, task], channel, value }): Promise<CheckpointPendingWrite> => [
      task,
      channel,
      await valueOf(value),
    ]),
  );
}

/** Before its version 4, a checkpoint's sends were among its parent's writes. */
function addSends(checkpoint: Checkpoint, parentWrites: CheckpointPendingWrite[]): void {
  const sends = parentWrites.filter(([, channel]) => channel === TASKS);
  const versions = Object.values(checkpoint.channel_versions);
  checkpoint.channel_values[TASKS] = sends.map(([, , send]) => send);
  checkpoint.channel_versions[TASKS] = versions.length > 0 ? maxChannelVersion(...versions) : 1;
}
