// Freeing the space that an import had taken when its page closed.

import { store } from "../state/store.js";

/** The name of a lock that imports share, and of a mark that there has been one. */
const IMPORTING = "logkeel-importing";

/** Without Web Locks the store can't tell that a writer has died, so there is nothing to arrange. */
const hasLocks = "locks" in navigator;

export function whileImporting(work: () => Promise<unknown>): Promise<unknown> {
  if (!hasLocks) return work();
  return navigator.locks.request(IMPORTING, { mode: "shared" }, () => {
    localStorage.setItem(IMPORTING, "yes");
    return work();
  });
}

export async function freeCutImports(): Promise<void> {
  if (!hasLocks || !localStorage.getItem(IMPORTING)) return;
  await navigator.locks.request(IMPORTING, async () => {
    const opened = await store;
    // The call that frees it would also remove an imported session that is past its TTL, which nobody asked for.
    const now = Date.now() / 1000;
    if (
      (await opened.list()).items.some(
        ({ ttl, lastActive }) => ttl !== null && lastActive + ttl < now + 60,
      )
    )
      return;
    await opened.removeExpired();
    localStorage.removeItem(IMPORTING);
  });
}
