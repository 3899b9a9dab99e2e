/**
 * A store for AI agents' sessions, on IndexedDB.
 *
 * ```ts
 * const chat = (await openStore<MyEvent>("my-agent")).session("chat-1");
 * const { cursor } = await chat.append({ type: "user_message", text: "hi" });
 * const { records } = await chat.read({ after: cursor });
 * ```
 *
 * @module
 */

export { loadCodec, openStore, preload } from "./browser/open.js";
export { type ErrorCode, type ErrorDetails, LogkeelError } from "./types/error.js";
export type * from "./types/actor.js";
export type * from "./types/archive.js";
export type * from "./types/attachment.js";
export type * from "./types/branch.js";
export type * from "./types/capability.js";
export type * from "./types/codec.js";
export type * from "./types/draft.js";
export type * from "./types/info.js";
export type * from "./types/log.js";
export type * from "./types/repair.js";
export type * from "./types/session.js";
export type * from "./types/store.js";
export type * from "./types/update.js";
