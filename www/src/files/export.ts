// Giving exports out.

import { store } from "../state/store.js";

/** Downloads one session, or all of them. */
export async function exportFile(id?: string): Promise<void> {
  const archive = (await store).export(id === undefined ? {} : { sessions: [id] });
  const href = URL.createObjectURL(await new Response(archive).blob());
  Object.assign(document.createElement("a"), {
    href,
    download: `${id ?? "sessions"}.logkeel.jsonl`,
  }).click();
  // The browser needs it until the download has begun.
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
