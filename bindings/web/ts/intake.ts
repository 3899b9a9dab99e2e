// Reading a caller's file into the core, a chunk at a time.

import { bytes, messageOf, refusal } from "./boundary.js";
import type { ByteSource } from "./types/log.js";

/** The most that crosses into the wasm at once, whose memory never shrinks. */
const CHUNK_BYTES = 1 << 20;

/** An import or an upload. Each push uses it up, and resolves to the next. */
interface Intake<T> {
  push(chunk: Uint8Array): Promise<T>;
  abort(): Promise<string>;
}

/** Gives `intake` all of `file`, or aborts it if that can't be read. */
export async function fill<T extends Intake<T>>(
  intake: T,
  file: ByteSource,
  session?: string,
): Promise<T> {
  const chunks = chunksOf(file, session);
  try {
    for (;;) {
      const next = await chunks.next().catch(async (error: unknown) => {
        await intake.abort();
        throw error;
      });
      if (next.done) return intake;
      intake = await intake.push(next.value);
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
