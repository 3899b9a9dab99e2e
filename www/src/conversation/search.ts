// Finding what was said, in every session.

import type { SessionInfo, Store } from "logkeel";
import { loadReader } from "./reader.js";

export interface Hit {
  session: SessionInfo;
  /** It is `null` for a title or a snapshot. */
  seq: number | null;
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
  const [reader, { items }] = await Promise.all([loadReader(), store.list()]);
  for (const info of items.filter(({ error }) => !error)) {
    if (signal.aborted) return;
    const [session, finder] = [store.session(info.id).raw, new reader.Search(terms, info.title)];
    const pages = () => session.stream({ salvage: true });
    for await (const { records } of pages())
      if (signal.aborted || !records.every(({ seq, event }) => finder.skim(seq, event))) break;
    if (finder.needsReading())
      for await (const { records } of pages())
        for (const { seq, event } of records) finder.read(seq, event);
    const snapshot = await session.document<string>("snapshot");
    for (const hit of JSON.parse(finder.finish(snapshot?.value)) as Omit<Hit, "session">[])
      yield { ...hit, session: info };
  }
}
