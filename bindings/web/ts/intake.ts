// Reading a caller's file into the core, a chunk at a time.

import { bytes, messageOf, refusal } from "./boundary.js";
import { call, type Held } from "./core.js";
import { giveWay } from "./pace.js";
import type { ByteSource } from "./types/log.js";

/** The most that crosses into the wasm at once, so that working through it stalls no page. */
const CHUNK_BYTES = 256 << 10;

/** Gives an import or an upload all of `file`, or aborts it if that can't be read. */
export async function fill(
  intake: Held<"intake">,
  file: ByteSource,
  session?: string,
): Promise<Held<"intake">> {
  const chunks = chunksOf(file, session);
  try {
    for (;;) {
      const next = await chunks.next().catch(async (error: unknown) => {
        await call("abort", intake);
        throw error;
      });
      // Even with no bytes there was a file, which an import then refuses as empty.
      if (next.done) return await call("push", intake, new Uint8Array());
      intake = await call("push", intake, next.value);
      await giveWay();
    }
  } finally {
    await chunks.return();
  }
}

/** Safari can't iterate over a stream. */
export async function* chunksOf(
  file: ByteSource,
  session?: string,
): AsyncGenerator<Uint8Array, void> {
  const reader = (isA(file, "getReader") ? file : asBlob(file, session).stream()).getReader();
  try {
    for (;;) {
      const { done, value } = await reader.read().catch((cause: unknown) => {
        throw refusal("Io", `can't read the file: ${messageOf(cause)}`, session, cause);
      });
      if (done) return;
      const chunk = bytes(value);
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES)
        yield chunk.subarray(at, at + CHUNK_BYTES);
    }
  } finally {
    reader.releaseLock();
  }
}

/** Bytes are copied, so the caller may change them afterwards. */
export function asBlob(data: Blob | BufferSource, session?: string): Blob {
  if (isA(data, "stream")) return data;
  if (isA(data, "byteLength")) return new Blob([data]);
  throw refusal(
    "InvalidArgument",
    "a file must be a Blob or bytes, or to import, a stream",
    session,
  );
}

/** Unlike `instanceof`, this also knows a value from another frame. */
function isA<T, K extends string>(value: T, member: K): value is Extract<T, Record<K, unknown>> {
  return Object(value) === value && member in (value as object);
}
