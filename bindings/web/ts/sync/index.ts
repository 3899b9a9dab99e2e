/**
 * Keeps a store in step with a hub, on standard `Request` and `Response`. Any store can be either.
 *
 * ```ts
 * export const POST = syncHandler(async (request) => storeOfUser(request));
 * for await (const status of keepSynced(store, { url: "/sync", signal })) show(status);
 * ```
 *
 * @module
 */

export { syncHandler } from "./handler.js";
export { keepSynced } from "./keep.js";
export { sync } from "./round.js";
export type * from "./types.js";
