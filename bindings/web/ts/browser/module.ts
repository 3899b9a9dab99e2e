// What the loader needs to know of a wasm module.

import type { Engine } from "../engine/engine.js";
import type { WasmFile, WasmSource } from "../types/store.js";

export interface WasmModule extends Engine {
  readonly file: WasmFile;
  readonly packaged: (file: never) => WasmSource | Promise<WasmSource>;
  readonly init: (options: { module_or_path: WebAssembly.Module }) => Promise<unknown>;
  readonly host: () => unknown;
}

/** Importing `logkeel/sync` puts its module under this key of `globalThis`, so that `logkeel` need not import it. */
export const SYNC_MODULE = Symbol.for("logkeel.sync");

export type Registry = object & { [SYNC_MODULE]?: WasmModule };
