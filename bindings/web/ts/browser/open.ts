// The package's entry points, which put the API on the wasm modules.

import { codecOf } from "../api/codec.js";
import { connect } from "../api/connection.js";
import { storeOf } from "../api/store.js";
import { type All, Ref } from "../engine/engine.js";
import type { Codec } from "../types/codec.js";
import type { LoadOptions, Store, StoreOptions } from "../types/store.js";
import { copyOf, refusal } from "../values/checks.js";
import { configure, loadBase, loadTools } from "./load.js";
import { persist, storage } from "./storage.js";

/**
 * Opens the store of this name in the current origin, in the IndexedDB database `logkeel:<name>`.
 *
 * Where there is no IndexedDB, as on a server, it rejects with `Unavailable`. That reaches only those
 * who await it, so a module that is also rendered on a server may call this at its top level.
 */
export function openStore<E = unknown, C = unknown>(
  name: string,
  options: StoreOptions = {},
): Promise<Store<E, C>> {
  const opening = open<E, C>(name, options);
  if (!("indexedDB" in globalThis)) opening.catch(() => undefined);
  return opening;
}

async function open<E, C>(name: string, given: StoreOptions): Promise<Store<E, C>> {
  const options = copyOf(given);
  const { backend = "indexeddb", durability = "strict", readOnly, timeout, ...loading } = options;
  if (backend === "indexeddb" && !("indexedDB" in globalThis))
    throw refusal(
      "Unavailable",
      'there is no IndexedDB here; on a server, use logkeel-node, and in a test, { backend: "memory" }',
    );
  configure(loading);
  const request = { name, backend, durability, readOnly, timeout };
  // Only a database can be opened by two modules. Any other store lives in the one that has the most operations.
  const isShared = backend === "indexeddb";
  const store = await (await (isShared ? loadBase() : loadTools(true))).call("open", request);
  const reopen = async (withSync: boolean) => {
    const host = isShared && (await loadTools(withSync));
    if (host && host.engine !== store.engine) return host.call("open", request);
    return new Ref<"Store", All>(store.engine, store.handle);
  };
  return storeOf({ ...connect(store, reopen), sharedName: isShared ? name : undefined }, () => ({
    storage,
    persist,
  }));
}

/** Loads the codec. It needs no IndexedDB. */
export async function loadCodec(options: LoadOptions = {}): Promise<Codec> {
  configure(copyOf(options));
  return codecOf(await loadTools());
}

/**
 * Fetches the wasm for every operation but sync now. Otherwise reading attachments, branches, forks, search, archives, repair,
 * actors and namespaces fetch a second file on first use. Call this if the page must go on working offline, or after its files
 * are replaced. If it ends before `openStore` is called, the page fetches only that one file.
 */
export async function preload(options: LoadOptions = {}): Promise<void> {
  configure(copyOf(options));
  await loadTools();
}
