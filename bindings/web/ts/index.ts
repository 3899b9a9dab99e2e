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

export {
  type Codec,
  type Decoded,
  type DecodedTail,
  type Decoder,
  type Encoder,
  loadCodec,
} from "./codec.js";
export { type ErrorCode, LogkeelError } from "./error.js";
export { preload } from "./load.js";
export { openStore } from "./store.js";
export type * from "./types/actor.js";
export type * from "./types/archive.js";
export type * from "./types/attachment.js";
export type * from "./types/draft.js";
export type * from "./types/info.js";
export type * from "./types/log.js";
export type * from "./types/repair.js";
export type * from "./types/session.js";
export type * from "./types/store.js";
