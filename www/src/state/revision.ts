import type { Store } from "logkeel";
import { useSessions } from "logkeel/react";
import { useEffect, useMemo, useState } from "react";
import { Signal } from "./signal.js";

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

/** Counts the times that this tab has seen a session's history change, after which a `seq` may mean another record. */
export const historyChanges = new Signal(0);

export function noteHistoryChange(): void {
  historyChanges.set(historyChanges.get() + 1);
}
