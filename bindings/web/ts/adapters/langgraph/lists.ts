// Channels whose value is a list, such as `messages`. Each version is stored as what it adds to the one before,
// so that a thread grows with its length, and not with the square of it.

import type { Cursor } from "logkeel";
import { commonStart } from "../shared/rewrite.js";
import type { Channel, ItemsEvent, ValueEvent } from "./events.js";
import type { Packed } from "./packed.js";
import type { Thread } from "./thread.js";

/**
 * Loading a list reads the log from its last whole value on. So it is stored whole again once that stretch is
 * this many times its size, which also keeps the whole values to a part of the log.
 */
const MOST_READ_PER_BYTE = 4;
/** A list of less than this is always stored whole. */
const SMALL_BYTES = 1024;
/** How many lists a saver remembers. */
const MOST_REMEMBERED = 16;

/** A list as the JSON text of each item, and the record that it ends in. */
interface Loaded {
  at: number;
  cursor: Cursor;
  items: string[];
}

export const textsOf = (items: unknown[]) => items.map((item) => JSON.stringify(item));

export function itemsIn(value: Packed): unknown[] | undefined {
  return "json" in value && Array.isArray(value.json) ? value.json : undefined;
}

/** Reads and writes lists. It remembers the last that it read, so that a later version costs only what is new. */
export class Lists {
  readonly #remembered = new Map<string, Loaded>();

  /** The JSON text of each item of a list. */
  async load(thread: Thread, ns: string, channel: Channel): Promise<string[]> {
    const key = JSON.stringify([thread.id, ns, channel.name]);
    const known = this.#remembered.get(key);
    // A cursor names a whole history, so what is remembered can't be of a thread that was since replaced.
    const isUsable = known && known.at <= channel.at && (await thread.isLive(known.cursor));
    const loaded = await read(thread, channel, isUsable ? known : undefined);
    this.#remembered.delete(key);
    this.#remembered.set(key, loaded);
    const [oldest = key] = this.#remembered.keys();
    if (this.#remembered.size > MOST_REMEMBERED) this.#remembered.delete(oldest);
    return loaded.items;
  }

  /** The record for a channel's new `items`, which is to go to this `place` in the log. */
  async encode(
    thread: Thread,
    ns: string,
    { name, items }: { name: string; items: unknown[] },
    before: Channel | undefined,
    place: { at: number; offset: number },
  ): Promise<[ValueEvent | ItemsEvent, Pick<Channel, "at" | "whole">]> {
    const event: ValueEvent = { type: "value", channel: name, value: { json: items } };
    const texts = textsOf(items);
    const size = texts.reduce((sum, text) => sum + text.length, 0);
    if (size < SMALL_BYTES) return [event, { at: place.at }];
    if (before?.whole && place.offset - before.whole.offset <= MOST_READ_PER_BYTE * size) {
      const keep = commonStart(await this.load(thread, ns, before), texts);
      const added = { channel: name, base: before.at, keep, items: items.slice(keep) };
      if (keep > 0)
        return [
          { type: "items", ...added },
          { at: place.at, whole: before.whole },
        ];
    }
    return [event, { at: place.at, whole: place }];
  }
}

async function read(thread: Thread, channel: Channel, known: Loaded | undefined): Promise<Loaded> {
  if (known?.at === channel.at) return known;
  const chain = await chainOf(thread, channel, known?.at);
  // A fork in the thread may have left out the version that is remembered.
  if (!chain) return read(thread, channel, undefined);
  let items = [...(known?.items ?? [])];
  for (const { event } of chain) {
    if (event.type === "value") items = textsOf(itemsIn(event.value) ?? []);
    else items.length = event.keep;
    if (event.type === "items") for (const text of textsOf(event.items)) items.push(text);
  }
  return { at: channel.at, cursor: chain.at(-1)?.cursor ?? "", items };
}

interface Link {
  seq: number;
  cursor: Cursor;
  event: ValueEvent | ItemsEvent;
}

/** The records that build a channel's value, from a whole one or else from the one `after`, if they lead there. */
export async function chainOf(
  thread: Thread,
  { name, at, whole }: Channel,
  after = 0,
): Promise<Link[] | undefined> {
  const first = Math.max(whole?.at ?? at, after + 1);
  const links = new Map<number, Link>();
  for await (const { seq, cursor, event } of thread.valuesOf(name, first, at))
    links.set(seq, { seq, cursor, event });
  const chain: Link[] = [];
  for (let seq = at; seq !== after;) {
    const link = links.get(seq);
    if (!link && after > 0) return undefined;
    if (!link || (link.event.type === "items" && !(link.event.base < seq)))
      throw thread.unreadable(seq, "value");
    chain.push(link);
    if (link.event.type === "value") break;
    seq = link.event.base;
  }
  return chain.reverse();
}
