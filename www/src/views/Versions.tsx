// Paging through the versions of a message.

import type { Store } from "logkeel";
import { useEffect, useState } from "react";
import { switchTo } from "../chat/history.js";
import { type Alternatives, alternativesOf, type Version } from "../conversation/alternatives.js";
import { attempt, report } from "../state/notices.js";
import { goTo } from "../state/route.js";
import { sessionOf } from "../state/store.js";
import { isHistoryChange } from "../state/window.js";

const NONE: Alternatives = new Map();

/** They are read again whenever `shown`, which stands for the records in the page, or the store's `revision` differs. */
export function useAlternatives(
  store: Store,
  id: string,
  shown: string,
  revision: unknown,
): Alternatives {
  const [alternatives, setAlternatives] = useState(NONE);
  useEffect(() => {
    let isCurrent = true;
    alternativesOf(store.session(id)).then(
      (found) => isCurrent && setAlternatives(found.size > 0 ? found : NONE),
      // A change of history makes this run again.
      (error: unknown) => isCurrent && !isHistoryChange(error) && report(error),
    );
    return () => void (isCurrent = false);
  }, [store, id, shown, revision]);
  return alternatives;
}

/** The live log may have none of the `versions` of the record `seq`, if a new answer has not come. */
export function Versions({ id, seq, versions }: { id: string; seq: number; versions: Version[] }) {
  const live = versions.findIndex(({ branch }) => branch === undefined);
  const at = live < 0 ? versions.length : live;
  const button = (label: string, sign: string, branch = undefined as Version["branch"]) => (
    <button
      aria-label={label}
      disabled={!branch}
      onClick={() =>
        attempt(async () => {
          if (branch) await switchTo(await sessionOf(id), branch);
          goTo({ id, at: seq });
        })
      }
    >
      {sign}
    </button>
  );
  return (
    <div className="versions">
      {button("Previous version", "‹", versions[at - 1]?.branch)}
      <span>{`${at + 1}/${Math.max(versions.length, at + 1)}`}</span>
      {button("Next version", "›", versions[at + 1]?.branch)}
    </div>
  );
}
