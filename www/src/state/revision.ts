import type { Store } from "logkeel";
import { useSessions } from "logkeel/react";
import { useEffect, useMemo, useState } from "react";

/** A record brings its session to the top of the list, but a new title doesn't. */
const WATCHED_SESSIONS = 60;

/** A value that differs once a recent session has changed, or the user is back from another tab. */
export function useRevision(store: Store): unknown {
  const { sessions } = useSessions(store, { limit: WATCHED_SESSIONS });
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const onFocus = () => setReturns((count) => count + 1);
    addEventListener("focus", onFocus);
    return () => removeEventListener("focus", onFocus);
  }, []);
  return useMemo(() => [sessions, returns], [sessions, returns]);
}
