// Reading a caller's file, a chunk at a time.

import type { ByteSource } from "../types/log.js";
import { messageOf, refusal } from "./checks.js";

/** The most that goes to the engine at once, so that working through it doesn't stall the page. */
const CHUNK_BYTES = 256 << 10;

/** Any source that an import takes. */
export type Importable = ByteSource | AsyncIterable<Uint8Array>;

export async function* chunksOf(
  file: Importable,
  session?: string,
): AsyncGenerator<Uint8Array, void> {
  const reader = readerOf(file, session);
  try {
    for (;;) {
      const { done, value } = await reader.read().catch((cause: unknown) => {
        throw refusal("Io", `can't read the file: ${messageOf(cause)}`, session, cause);
      });
      if (done) return;
      if (!ArrayBuffer.isView(value))
        throw refusal("InvalidArgument", "bytes must be a Uint8Array");
      const chunk = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES)
        yield chunk.subarray(at, at + CHUNK_BYTES);
    }
  } finally {
    reader.releaseLock();
  }
}

interface Reader {
  read(): Promise<{ done?: boolean | undefined; value?: unknown }>;
  releaseLock(): void;
}

/** Safari can't iterate over a web stream, and Node's own streams have no reader. */
function readerOf(file: Importable, session?: string): Reader {
  if (isA(file, "getReader")) return file.getReader();
  if (!isA(file, Symbol.asyncIterator)) return asBlob(file, session).stream().getReader();
  const chunks = file[Symbol.asyncIterator]();
  return { read: () => chunks.next(), releaseLock: () => void chunks.return?.() };
}

/** Bytes are copied, so the caller may change them afterwards. */
export function asBlob(data: Blob | BufferSource, session?: string): Blob {
  if (isA(data, "stream")) return data;
  if (isA(data, "byteLength")) return new Blob([data]);
  const problem = "a file must be a Blob or bytes, or to import, a stream";
  throw refusal("InvalidArgument", problem, session);
}

/** Unlike `instanceof`, this also knows a value from another frame. */
function isA<T, K extends PropertyKey>(
  value: T,
  member: K,
): value is Extract<T, Record<K, unknown>> {
  return Object(value) === value && member in (value as object);
}
