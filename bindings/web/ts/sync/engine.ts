// Finding a store in an engine that has the operations of sync.

import { CONNECTION, type Connection } from "../api/connection.js";
import { type Registry, SYNC_MODULE } from "../browser/module.js";
import init, { call, host } from "../browser/wasm/sync.js";
import type { All, Ref } from "../engine/engine.js";
import { refusal } from "../values/checks.js";
import { packaged } from "./files.js";

// This fetches nothing. It lets a store in memory, which only one module can hold, be opened in this one.
(globalThis as Registry)[SYNC_MODULE] = { file: "sync.wasm", packaged, init, call, host };

/** The type of the messages in both directions. */
export const MEDIA_TYPE = "application/vnd.logkeel.sync";

export function connectionOf(store: unknown): Connection {
  const connection = (Object(store) as { [CONNECTION]?: Connection })[CONNECTION];
  if (!connection) throw refusal("InvalidArgument", "the store must be one that openStore gave");
  return connection;
}

export async function withSync(connection: Connection): Promise<Ref<"Store", All>> {
  const store = await connection.sync();
  try {
    store.call("messageLimit");
  } catch (cause) {
    const problem = "import logkeel/sync before you open a store in memory that is to sync";
    throw refusal("Unavailable", problem, undefined, cause);
  }
  return store;
}
