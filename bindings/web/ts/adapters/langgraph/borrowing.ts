// A subgraph is given the root graph's lists, and gives them back, whole. Such a value borrows its first items
// from the root graph's channel, or each call of the subgraph would store the thread's messages again.

import { isObject } from "../shared/json.js";
import { commonStart } from "../shared/rewrite.js";
import type { Channel, Stored } from "./events.js";
import { type Lists, textsOf } from "./lists.js";
import type { Packed } from "./packed.js";
import type { Thread } from "./thread.js";

/** A shorter list is what a node adds, or isn't worth looking for a channel to borrow from. */
const FEWEST_ITEMS = 4;

/** The channel of this name in the root graph's latest checkpoint, if it is a list. */
export async function rootList(thread: Thread, name: string): Promise<Channel | undefined> {
  const latest = await thread.latest("");
  const root = latest && (await thread.checkpoint(latest));
  return root?.channels.find((channel) => channel.name === name && channel.whole);
}

/** What to store for a value of the channel `name`, or for a write to it. */
export async function borrow(
  lists: Lists,
  thread: Thread,
  name: string,
  value: Packed,
): Promise<Stored> {
  if (!("json" in value)) return value;
  const { json } = value;
  for (const [member, items] of isObject(json)
    ? Object.entries(json)
    : [[undefined, json] as const]) {
    if (!Array.isArray(items) || items.length < FEWEST_ITEMS) continue;
    const channel = await rootList(thread, member ?? name);
    if (!channel) continue;
    const keep = commonStart(await lists.load(thread, "", channel), textsOf(items));
    const start = { ...(member !== undefined && { member }), channel, keep };
    if (keep > 0) return { json: withList(json, member, () => items.slice(keep)), start };
  }
  return value;
}

/** Undoes `borrow`. */
export async function restore(lists: Lists, thread: Thread, value: Stored): Promise<Packed> {
  if (!("start" in value)) return value;
  const { member, channel, keep } = value.start;
  const texts = (await lists.load(thread, "", channel)).slice(0, keep);
  const borrowed = JSON.parse(`[${texts.join()}]`) as unknown[];
  return { json: withList(value.json, member, (rest) => borrowed.concat(rest)) };
}

function withList(
  json: unknown,
  member: string | undefined,
  change: (items: unknown[]) => unknown[],
) {
  if (member === undefined) return change(json as unknown[]);
  const object = json as Record<string, unknown[]>;
  return { ...object, [member]: change(object[member] ?? []) };
}
