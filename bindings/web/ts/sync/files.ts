// The package's own `sync.wasm`, beside its code.

import type { WasmSource } from "../types/store.js";

export function packaged(): WasmSource | Promise<WasmSource> {
  return new URL("./sync.wasm", import.meta.url);
}
