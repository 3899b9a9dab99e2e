import type { WasmSource } from "./types/store.js";

/** Only the first is needed to open, append, read, follow and list. */
export type PackagedFile = "base.wasm" | "common.wasm" | "editing.wasm" | "tools.wasm";

/** Spelt out, so that a bundler finds each. */
const BESIDE_THIS: Record<PackagedFile, () => URL> = {
  "base.wasm": () => new URL("./base.wasm", import.meta.url),
  "common.wasm": () => new URL("./common.wasm", import.meta.url),
  "editing.wasm": () => new URL("./editing.wasm", import.meta.url),
  "tools.wasm": () => new URL("./tools.wasm", import.meta.url),
};

/** The package's own copy of a wasm file. */
export function packaged(file: PackagedFile): WasmSource | Promise<WasmSource> {
  return BESIDE_THIS[file]();
}
