import type { Hit, Store } from "logkeel";
import { useEffect, useState } from "react";
import { report } from "../state/notices.js";
import { linkTo } from "../state/route.js";

const MOST_HITS = 100;
const TYPING_MS = 150;

type Found = Hit & { title: string };

/** The hits for one text. Give it that as its key. */
export function Search({ store, text }: { store: Store; text: string }) {
  const [hits, setHits] = useState<Found[]>([]);
  const [isDone, setIsDone] = useState(false);

  useEffect(() => {
    const stopper = new AbortController();
    async function search() {
      const [found, titles] = [[] as Found[], new Map<string, string>()];
      for await (const hit of store.search(text, { signal: stopper.signal })) {
        const title =
          titles.get(hit.session) ??
          (await store.session(hit.session).info())?.title ??
          hit.session;
        titles.set(hit.session, title);
        found.push({ ...hit, title });
        setHits([...found]);
        if (found.length === MOST_HITS) return;
      }
    }
    const timer = setTimeout(
      () =>
        void search()
          .catch(report)
          .then(() => setIsDone(true)),
      TYPING_MS,
    );
    return () => {
      clearTimeout(timer);
      stopper.abort();
    };
  }, [store, text]);

  const ending =
    hits.length === MOST_HITS
      ? `The first ${MOST_HITS} matches`
      : hits.length === 0
        ? "No matches"
        : "";
  return (
    <ul className="sessions" aria-label="Matches">
      {hits.map(({ session, seq, title, snippet }) => (
        <li key={linkTo(session, seq)}>
          <a href={linkTo(session, seq)}>
            <b>{title}</b>
            <small className="snippet">{snippet}</small>
          </a>
        </li>
      ))}
      <li className="note">{isDone ? ending : "Searching…"}</li>
    </ul>
  );
}
