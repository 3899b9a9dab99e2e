import type { Store } from "logkeel";
import { useEffect, useState } from "react";
import { type Hit, search, termsOf } from "../conversation/search.js";
import { report } from "../state/notices.js";
import { linkTo } from "../state/route.js";
import { sought } from "../state/sought.js";
import { counted } from "./format.js";
import { Marked } from "./Text.js";

const MOST_HITS = 100;
const TYPING_MS = 150;

/** The hits for one text. Give it that as its key. */
export function Search({ store, text }: { store: Store; text: string }) {
  const [hits, setHits] = useState<Hit[]>([]);
  const [isDone, setIsDone] = useState(false);

  useEffect(() => {
    const stopper = new AbortController();
    async function gather() {
      const found: Hit[] = [];
      for await (const hit of search(store, termsOf(text), stopper.signal)) {
        found.push(hit);
        setHits([...found]);
        if (found.length === MOST_HITS) return;
      }
    }
    const timer = setTimeout(() => {
      sought.set(text);
      void gather()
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
      {hits.map(({ session, seq, snippet }, index) => (
        <li key={index}>
          <a href={linkTo(session.id, seq)}>
            {session !== hits[index - 1]?.session && <b>{session.title ?? session.id}</b>}
            <small className="snippet">
              <Marked text={snippet} />
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}
