// Taking in an export.

import { openStore, type Store } from "logkeel";
import { sync, syncHandler } from "logkeel/sync";
import { newId } from "../state/route.js";
import { hasCode } from "../state/store.js";

/** It gives the IDs of the export's sessions. One that has parted from the store's copy becomes a branch of that. */
export async function importArchive(
  store: Store,
  read: () => AsyncIterable<Uint8Array>,
): Promise<string[]> {
  try {
    return (await store.import(read())).sessions.map(({ id }) => id);
  } catch (error) {
    if (!hasCode(error, "Diverged")) throw error;
    return mergeAsBranches(store, read());
  }
}

/** Sync joins two histories, and keeps the hub's live. So copies of both sides sync, in memory. */
async function mergeAsBranches(
  store: Store,
  archive: AsyncIterable<Uint8Array>,
): Promise<string[]> {
  const inMemory = () => openStore(newId(), { backend: "memory" });
  const [theirs, ours] = await Promise.all([inMemory(), inMemory()]);
  try {
    const imported = (await theirs.import(archive)).sessions;
    const sessions = imported
      .filter(({ namespace }) => namespace === undefined)
      .map(({ id }) => id);
    await ours.import(store.export({ sessions }));
    const hub = syncHandler(() => ours);
    const { problems } = await sync(theirs, {
      url: "/",
      sessions,
      fetch: (url, init) => hub(new Request(url, init)),
    });
    if (problems[0]) throw problems[0].error;
    await store.import(ours.export({ sessions }));
    return sessions;
  } finally {
    await Promise.all([theirs.close(), ours.close()]);
  }
}
