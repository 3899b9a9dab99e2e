import { messageOf, refusal } from "./boundary.js";
import type { LoadOptions } from "./types/store.js";
import init from "./wasm/core.js";

let loading: Promise<unknown> | undefined;

/** Loads the wasm once. It happens inside a call, since service workers forbid top-level await. */
export async function load({ wasm }: LoadOptions): Promise<void> {
  loading ??= init(wasm === undefined ? undefined : { module_or_path: wasm });
  try {
    await loading;
  } catch (cause) {
    loading = undefined;
    const advice =
      "pass its URL or bytes as the `wasm` option; a CSP must allow 'wasm-unsafe-eval'";
    throw refusal(
      "Unavailable",
      `can't load the WebAssembly module (${messageOf(cause)}); ${advice}`,
      undefined,
      cause,
    );
  }
}
