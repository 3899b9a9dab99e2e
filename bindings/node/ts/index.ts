/**
 * logkeel on files and in databases, for Node, Bun and Deno. The types of a store are those of `logkeel`.
 *
 * ```ts
 * const store = await openStore<MyEvent>("./chats");
 * await store.namespace("user-42").session("chat-1").append({ type: "user_message", text: "hi" });
 * ```
 *
 * @module
 */

import type * as logkeel from "logkeel" with { "resolution-mode": "import" };
import { LogkeelError as OwnError } from "../../web/ts/types/error.js";
import { find } from "./scan.js";
import { open } from "./store.js";
import type { Found, NodeStoreOptions } from "./types.js";

export type * from "./types.js";

/**
 * Opens the store in a folder, or at a `sqlite:`, `postgres:` or `redis:` URL. Nothing is created until the
 * first write. The process needs no `close()` to exit, and stays alive until its writes have landed.
 */
export function openStore<E = unknown, C = unknown>(
  location: string | URL,
  options?: NodeStoreOptions,
): Promise<logkeel.Store<E, C>> {
  return open(location, options);
}

/**
 * Finds what can be imported at `path`, which is a file or any folder above some, such as `~/.claude`. It
 * follows no symlink to a folder, and leaves out logkeel's own stores.
 */
export function scan(path: string | URL): Promise<Found[]> {
  return find(path);
}

/** Every failure of logkeel. For `instanceof`, it is the same as the class that `logkeel` exports. */
export const LogkeelError: typeof logkeel.LogkeelError = OwnError;
/** Every failure of logkeel. */
export type LogkeelError = logkeel.LogkeelError;
