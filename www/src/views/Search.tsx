import type { Store } from "logkeel";
import { useSessions } from "logkeel/react";
import { useEffect, useMemo, useState } from "react";
import { type Hit, search, termsOf } from "../conversation/search.js";
import { report } from "../state/notices.js";
import { goTo, linkTo } from "../state/route.js";
import { sought } from "../state/sought.js";
import { counted } from "./format.js";
import { Marked } from "./Text.js";

const PAGE_HITS = 100;
const TYPING_MS = 150;

interface Results {
  hits: Hit[];
  isSearching: boolean;
  /** Goes on with the search, if it has paused with more to find. */
  more?: () => void;
}

function useResults(store: Store, text: string): Results {
  const [results, setResults] = useState<Results>({ hits: [], isSearching: true });
  useEffect(() => {
    const [stopper, hits] = [new AbortController(), [] as Hit[]];
    async function gather() {
      for await (const hit of search(store, termsOf(text), stopper.signal)) {
        if (hits.length > 0 && hits.length % PAGE_HITS === 0)
          await new Promise<void>((more) =>
            setResults({ hits: [...hits], isSearching: false, more }),
          );
        hits.push(hit);
        setResults({ hits: [...hits], isSearching: true });
      }
    }
    const timer = setTimeout(() => {
      sought.set(text);
      void gather()
        .catch(report)
        .then(() => setResults({ hits, isSearching: false }));
    }, TYPING_MS);
    return () => {
      clearTimeout(timer);
      stopper.abort();
      sought.set("");
    };
  }, [store, text]);
  return results;
}

/** The hits for one text. Give it that as its key. */
export function Search({ store, text }: { store: Store; text: string }) {
  const { hits: all, isSearching, more } = useResults(store, text);
  const { sessions, isLoading } = useSessions(store);
  const titles = useMemo(() => new Map(sessions.map(({ id, title }) => [id, title])), [sessions]);
  // A session may have been deleted since it was searched.
  const hits = all.filter(({ session }) => isLoading || titles.has(session.id));
  return (
    <ul className="sessions" aria-label="Matches">
      <li className="note">
        {isSearching
          ? "Searching…"
          : `${more ? "The first " : ""}${counted(hits.length, "result")}`}
      </li>
      {hits.map(({ session, seq, branch, snippet }, index) => {
        const place = { id: session.id, at: seq ?? undefined, branch };
        return (
          <li key={index}>
            <a
              href={linkTo(place)}
              // A link to where the page is already would do nothing.
              onClick={() => location.hash === linkTo(place) && goTo({ ...place })}
            >
              {session !== hits[index - 1]?.session && (
                <b>{titles.get(session.id) ?? session.title ?? session.id}</b>
              )}
              <small className="snippet">
                <Marked text={snippet} />
              </small>
            </a>
          </li>
        );
      })}
      {more && (
        <li className="note">
          <button onClick={() => more()}>Show more</button>
        </li>
      )}
    </ul>
  );
}
