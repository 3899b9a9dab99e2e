// Stands in for `files.ts` where a bundler moves the code and leaves the wasm files behind.

import { fromBase64 } from "./base64.js";
import type { PackagedFile } from "./files.js";

/** Each file gzipped, in base 64. `scripts/bundle.js` puts them here. */
declare const INLINE_WASM: Record<PackagedFile, string>;

export function packaged(file: PackagedFile): Promise<ArrayBuffer> {
  const gzipped = new Blob([fromBase64(INLINE_WASM[file])]).stream();
  return new Response(gzipped.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
