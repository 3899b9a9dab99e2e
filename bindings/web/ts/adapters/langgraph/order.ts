// The order of checkpoints. Within a thread it is that of the log, since their IDs come from a clock.

import type { Entry } from "./events.js";

/** A checkpoint's place in its log, or that of its first writes until it is stored. */
export const placeOf = ({ at, writes }: Entry) => at ?? writes[0] ?? 0;

export function oldestFirst(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** The entries from before the checkpoint `id`. If the thread lacks that, only the IDs can tell. */
export function entriesBefore(entries: readonly Entry[], id: string): Entry[] {
  const bound = entries.find((entry) => entry.id === id)?.at;
  return entries.filter((entry) => (bound === undefined ? entry.id < id : placeOf(entry) < bound));
}

/** The entries of several threads, newest first. Each thread keeps its order, and IDs decide between threads. */
export function newestFirst(threads: [thread: string, entries: Entry[]][]): [string, Entry][] {
  const ranked = threads.flatMap(([thread, entries]) => {
    let highest = "";
    return oldestFirst(entries).map((entry) => {
      if (entry.id > highest) highest = entry.id;
      return { thread, entry, rank: highest };
    });
  });
  ranked.sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank));
  return ranked.reverse().map(({ thread, entry }) => [thread, entry]);
}
