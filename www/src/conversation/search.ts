// Finding what was said, in every session.

import type { Branch, Cursor, SessionInfo, Store } from "logkeel";
import { hasCode } from "../state/store.js";
import { loadReader } from "./reader.js";

export interface Hit {
  session: SessionInfo;
  /** It is `null` for a title or a snapshot. */
  seq: number | null;
  /** The branch that it is on, unless it is in the live log. */
  branch: Cursor | undefined;
  snippet: string;
}

/** The words of what was typed into the search box. Those in double quotes stay together. */
export function termsOf(text: string): string[] {
  return Array.from(text.matchAll(/"([^"]+)"(?!\S)|\S+/g), ([word, phrase]) => phrase ?? word);
}

/** The messages that have all of `terms`, in the order of the list and then of each log. */
export async function* search(
  store: Store,
  terms: string[],
  signal: AbortSignal,
): AsyncGenerator<Hit> {
  for (const info of (await store.list()).items.filter(({ error }) => !error)) {
    if (signal.aborted) return;
    try {
      yield* await hitsIn(store, info, undefined, terms);
      // Two branches may have records in common.
      const seen = new Set<string>();
      for (const branch of await store.session(info.id).branches())
        for (const hit of await hitsIn(store, info, branch, terms)) {
          const key = `${branch.from} ${hit.seq} ${hit.snippet}`;
          if (seen.size < seen.add(key).size) yield hit;
        }
    } catch (error) {
      // The session or its branch has gone since it was listed.
      if (!hasCode(error, "Deleted", "NotFound")) throw error;
    }
  }
}

async function hitsIn(
  store: Store,
  info: SessionInfo,
  branch: Branch | undefined,
  terms: string[],
): Promise<Hit[]> {
  const session = store.session(info.id).raw;
  const finder = new (await loadReader()).Search(terms, branch ? null : info.title);
  const pages = () => session.stream({ branch: branch?.id, after: branch?.from, salvage: true });
  for await (const { records } of pages())
    if (!records.every(({ seq, event }) => finder.skim(seq, event))) break;
  if (finder.needsReading())
    for await (const { records } of pages())
      for (const { seq, event } of records) finder.read(seq, event);
  const snapshot = branch ? null : await session.document<string>("snapshot");
  const found = JSON.parse(finder.finish(snapshot?.value)) as Pick<Hit, "seq" | "snippet">[];
  return found.map((hit) => ({ ...hit, session: info, branch: branch?.id }));
}
