// What tests/behaviour needs to run on the addon: the same globals as a page has, and a store for each test.

import { fromRoot } from "../root.js";
import { openStore, placesOn } from "./places.js";

export async function onBackend(backend) {
  const [placeOf, wasm] = [
    await placesOn(backend),
    await import(fromRoot("bindings/web/dist/index.js")),
  ];
  globalThis.logkeel = {
    ...wasm,
    // The stores that keep nothing are only in the wasm.
    openStore: (name, options) =>
      options?.backend ? wasm.openStore(name, options) : openStore(name && placeOf(name), options),
  };
  globalThis.codeOf = async (work) => {
    try {
      await work();
      return "no error";
    } catch (error) {
      return error instanceof wasm.LogkeelError ? error.code : String(error);
    }
  };
  return async (t, work) => {
    const store = await logkeel.openStore(t.name);
    return work({ name: t.name, store, chat: store.session("chat") }).finally(() => store.close());
  };
}
