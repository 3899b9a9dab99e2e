// Passing a caller's file to an import or an upload.

import type { ByteSource } from "../types/log.js";
import { chunksOf } from "../values/chunks.js";
import { giveWay } from "./pace.js";

/** Something in the engine that takes a file. Each push uses up one `T`, and gives the next. */
export interface Intake<T> {
  start: T;
  push: (current: T, bytes: Uint8Array) => Promise<T>;
  abort: (current: T) => Promise<unknown>;
}

/** Pushes all of `file`, or aborts if that can't be read. */
export async function fill<T>(
  { start, push, abort }: Intake<T>,
  file: ByteSource,
  session?: string,
): Promise<T> {
  const chunks = chunksOf(file, session);
  try {
    for (let current = start; ; ) {
      const next = await chunks.next().catch(async (error: unknown) => {
        await abort(current);
        throw error;
      });
      // An import must learn that there was a file even if it had no bytes, to refuse it as empty.
      if (next.done) return await push(current, new Uint8Array());
      current = await push(current, next.value);
      await giveWay();
    }
  } finally {
    await chunks.return();
  }
}
