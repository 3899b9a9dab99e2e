// Stands in for either `files.ts` where a bundler moves the code and leaves the wasm files behind.

import { fromBase64 } from "../values/base64.js";

/** `tools.wasm` or `sync.wasm`, gzipped and in base 64. `scripts/bundle.js` defines it. */
declare const INLINE_WASM: string;

export const hasBase = false;

export function packaged(): Promise<ArrayBuffer> {
  const gzipped = new Blob([fromBase64(INLINE_WASM)]).stream();
  return new Response(gzipped.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
