// Stands in for either `files.ts` where a bundler moves the code and leaves the wasm files behind.

import { fromBase64 } from "../values/base64.js";

/** `base.wasm` or `sync.wasm`, gzipped and in base 64. `scripts/bundle.js` defines it. */
declare const INLINE_WASM: string;

export async function packaged(file: string): Promise<ArrayBuffer> {
  // A bundler that splits its output fetches the tools only when they are needed.
  const text = file === "tools.wasm" ? (await import("./tools-inline.js")).default : INLINE_WASM;
  const gzipped = new Blob([fromBase64(text)]).stream();
  return new Response(gzipped.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
