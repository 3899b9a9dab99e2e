// The package's own wasm files, beside its code.

import type { WasmSource } from "../types/store.js";

/** The first has what a chat needs, and the second has everything but sync. */
export type PackagedFile = "base.wasm" | "tools.wasm";

export function packaged(file: PackagedFile): WasmSource | Promise<WasmSource> {
  // Each URL is spelt out, so that a bundler finds it.
  return file === "base.wasm"
    ? new URL("./base.wasm", import.meta.url)
    : new URL("./tools.wasm", import.meta.url);
}
