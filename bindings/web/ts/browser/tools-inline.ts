// A module of its own for the tools, which `files-inline.ts` imports on demand.

/** `tools.wasm`, gzipped and in base 64. `scripts/bundle.js` defines it. */
declare const INLINE_WASM: string;

export default INLINE_WASM;
