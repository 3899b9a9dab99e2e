// Opening a store on the addon.

import { fileURLToPath } from "node:url";
import type { Store } from "logkeel";
import { type Connection, connect } from "../../web/ts/api/connection.js";
import { storeOf } from "../../web/ts/api/store.js";
import { type All, Ref } from "../../web/ts/engine/engine.js";
import { copyOf, messageOf, refusal } from "../../web/ts/values/checks.js";
import { loadAddon } from "./addon.js";
import { engine } from "./engine.js";
import type { NodeStoreOptions } from "./types.js";

/**
 * Lets `scan` find the connection behind a store or a namespace. The key is the store's `storage` function, which
 * is the only part of a store that this package makes itself.
 */
const connections = new WeakMap<Store["storage"], Connection>();

export async function open<E, C>(
  location: string | URL,
  given?: NodeStoreOptions,
): Promise<Store<E, C>> {
  const { durability = "strict", ...options } = copyOf(given);
  // These two fields of the request are set below, so the engine wouldn't refuse them as unknown options.
  for (const name of ["name", "backend"])
    if (name in options) throw refusal("InvalidArgument", `there is no option "${name}" here`);
  const request = { ...options, durability, name: textOf(location, "location"), backend: "native" };
  const store = await new Ref<"Host", All>(engine, loadAddon().host()).call("open", request);
  return storeOf(
    connect(store, () => Promise.resolve(store)),
    hostMethods,
  );
}

function hostMethods(connection: Connection): Pick<Store, "storage" | "persist"> {
  async function storage() {
    await connection.queue.allSettled();
    const { items } = await (await connection.store()).call("list");
    return {
      usage: items.reduce((sum, { bytes }) => sum + bytes, 0),
      quota: Infinity,
      persistent: true,
    };
  }
  connections.set(storage, connection);
  return { storage, persist: () => Promise.resolve(true) };
}

export function connectionOf(store: Pick<Store, "storage">): Connection {
  const connection = connections.get((Object(store) as typeof store).storage);
  if (!connection)
    throw refusal("InvalidArgument", "the store must be one that logkeel-node opened");
  return connection;
}

/** A path or a URL, as text. An empty one, as from a variable that is not set, would mean the working directory. */
export function textOf(location: string | URL, what: string): string {
  const text = location instanceof URL ? location.href : location;
  if (typeof text !== "string" || text === "")
    throw refusal("InvalidArgument", `${what} must be a path or a URL`);
  try {
    return text.startsWith("file://") ? fileURLToPath(text) : text;
  } catch (cause) {
    throw refusal(
      "InvalidArgument",
      `${what} is no file's URL: ${messageOf(cause)}`,
      undefined,
      cause,
    );
  }
}
