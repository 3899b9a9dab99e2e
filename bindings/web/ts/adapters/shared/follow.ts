// Following a session for a view of it, which goes on through a rewind or a deletion.

import type { Cursor, DraftChange, Session } from "logkeel";
import { hasCode } from "./order.js";

export function isHistoryChange(error: unknown): boolean {
  return hasCode(error, ["StaleCursor", "Trimmed", "Deleted"]);
}

/** Waits until the log no longer ends at `cursor`. It gives false if stopped, or if the store closes. */
export async function hasMovedOn(
  session: Session,
  cursor: Cursor,
  signal: AbortSignal,
): Promise<boolean> {
  const records = session.follow({ after: cursor, limit: 1, signal });
  try {
    return !(await records.next()).done;
  } catch (error) {
    if (!isHistoryChange(error)) throw error;
    return !signal.aborted;
  } finally {
    await records.return?.();
  }
}

/** `open` gives a new handle each time, since one that saw a deletion is spent. */
export async function* draftsOf<C>(
  open: () => Session<unknown, C>,
  signal: AbortSignal,
): AsyncGenerator<DraftChange<C> | null, void> {
  for (;;) {
    try {
      yield* open().followDraft({ signal });
      return;
    } catch (error) {
      if (!isHistoryChange(error)) throw error;
    }
  }
}
