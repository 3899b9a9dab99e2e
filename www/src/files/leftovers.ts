// Freeing the space that an import had taken when its page closed.

import type { SessionInfo } from "logkeel";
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
    // The call that frees it would also remove any imported session that is past its TTL, which nobody asked for.
    const stores = [opened, ...(await opened.namespaces()).map((name) => opened.namespace(name))];
    for (const each of stores) if ((await each.list()).items.some(isAboutToExpire)) return;
    await opened.removeExpired();
    localStorage.removeItem(IMPORTING);
  });
}

function isAboutToExpire({ ttl, lastActive }: SessionInfo): boolean {
  return ttl !== null && lastActive + ttl < Date.now() / 1000 + 60;
}
