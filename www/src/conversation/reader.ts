// The wasm module of `logkeel-reader`, which the command uses too. It knows what each program's logs mean.

import type { Entry } from "./item.js";
import init, * as wasm from "./wasm/reader.js";

export type Reader = typeof wasm;

let loading: Promise<Reader> | undefined;

/** Loads it once, or again if that failed. */
export function loadReader(): Promise<Reader> {
  return (loading ??= init({ module_or_path: new URL("reader.wasm", import.meta.url) }).then(
    () => wasm,
    (error: unknown) => {
      loading = undefined;
      throw error;
    },
  ));
}

/** Says that no more is coming for now, and gives the entries that it has not given before. */
export function* settle(conversation: wasm.Conversation): Generator<Entry> {
  conversation.settle();
  for (;;) {
    const entries = JSON.parse(conversation.take()) as Entry[];
    if (entries.length === 0) return;
    yield* entries;
  }
}
