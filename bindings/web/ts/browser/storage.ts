// What the browser says of the origin's storage.

import { messageOf, refusal } from "../values/checks.js";
import type { StorageUse } from "../types/store.js";

export function storage(): Promise<StorageUse> {
  return withStorage(async (manager) => {
    const [{ usage = 0, quota = 0 }, persistent] = await Promise.all([
      manager.estimate(),
      manager.persisted(),
    ]);
    return { usage, quota, persistent };
  });
}

export function persist(): Promise<boolean> {
  // A worker can't ask, and gets whatever a page was granted.
  return withStorage((storage) =>
    "persist" in (storage as object) ? storage.persist() : storage.persisted(),
  );
}

async function withStorage<T>(ask: (storage: StorageManager) => Promise<T>): Promise<T> {
  try {
    return await ask(navigator.storage);
  } catch (cause) {
    const problem = `the browser won't tell of its storage (${messageOf(cause)}); it needs HTTPS or localhost`;
    throw refusal("Unavailable", problem, undefined, cause);
  }
}
