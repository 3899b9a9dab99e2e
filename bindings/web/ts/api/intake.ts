// Passing a caller's file to an import or an upload.

import type { Tools, Ref } from "../engine/engine.js";
import { chunksOf, type Importable } from "../values/chunks.js";
import { giveWay } from "./pace.js";

/** What takes a file. Each kind has a `push`, which uses up its handle and gives the next, and an `abort`. */
type Intake = "Upload" | "Import" | "ArchiveImport";

/** Pushes all of `file`, or aborts if that can't be read. It gives the last handle. */
export async function fill<Start extends Pick<Ref<Intake>, "held">>(
  kind: Intake,
  start: Start,
  file: Importable,
  session?: string,
): Promise<Start> {
  const chunks = chunksOf(file, session);
  try {
    for (let current = start as unknown as Ref<Intake, Tools>; ;) {
      const next = await chunks.next().catch(async (error: unknown) => {
        await current.call(`abort${kind}`);
        throw error;
      });
      // An import must learn that there was a file even if it had no bytes, to refuse it as empty.
      current = await current.call(`push${kind}`, { bytes: next.value ?? new Uint8Array() });
      if (next.done) return current as unknown as Start;
      await giveWay();
    }
  } finally {
    await chunks.return();
  }
}
