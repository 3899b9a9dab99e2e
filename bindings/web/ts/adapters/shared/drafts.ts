// Drafts, also on a page that has none: they need Web Locks, which need HTTPS or `localhost`.

import type { Draft, DraftState, Session } from "logkeel";
import { hasCode } from "./order.js";

type Writer<E, C> = Omit<Draft<E, C>, "after">;

export async function draftOf<C>(session: Session<unknown, C>): Promise<DraftState<C> | null> {
  try {
    return await session.draft();
  } catch (error) {
    if (hasCode(error, ["Unsupported"])) return null;
    throw error;
  }
}

/** Starts a draft, or else gives a writer that stores nothing until its commit. */
export async function orWithoutDraft<E, C>(session: Session<E, C>): Promise<Writer<E, C>> {
  try {
    return await session.startDraft();
  } catch (error) {
    if (!hasCode(error, ["Unsupported"])) throw error;
  }
  const nothing = () => Promise.resolve();
  return {
    write: nothing,
    flush: nothing,
    commit: (events, change) => session.update({ ...change, events }),
    discard: nothing,
    release: nothing,
  };
}

/** Runs `work`, and ends the draft if that fails. A release leaves it as an interrupted one. */
export async function orLetGo<T>(
  draft: Pick<Draft, "release" | "discard">,
  ending: "release" | "discard",
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // Should these fail too, the draft is let go all the same, and the first error is the cause.
    await draft[ending]()
      .catch(() => draft.release())
      .catch(() => undefined);
    throw error;
  }
}
