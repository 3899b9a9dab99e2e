import type { Hit, Store } from "logkeel";
import { useEffect, useState } from "react";
import { report } from "../state/notices.js";
import { linkTo } from "../state/route.js";
import { sought } from "../state/sought.js";
import { counted } from "./format.js";
import { Marked } from "./Text.js";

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
    const timer = setTimeout(() => {
      sought.set(text);
      void search()
        .catch(report)
        .then(() => setIsDone(true));
    }, TYPING_MS);
    return () => {
      clearTimeout(timer);
      stopper.abort();
      sought.set("");
    };
  }, [store, text]);

  const count = `${hits.length === MOST_HITS ? "The first " : ""}${counted(hits.length, "result")}`;
  return (
    <ul className="sessions" aria-label="Matches">
      <li className="note">{isDone ? count : "Searching…"}</li>
      {hits.map(({ session, seq, title, snippet }, index) => (
        <li key={linkTo(session, seq)}>
          <a href={linkTo(session, seq)}>
            {session !== hits[index - 1]?.session && <b>{title}</b>}
            <small className="snippet">
              <Marked text={snippet} />
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}
