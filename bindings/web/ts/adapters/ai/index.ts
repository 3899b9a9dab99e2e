/**
 * Chats of the Vercel AI SDK, versions 6 and 7. A page keeps them in its own store with `LogkeelChatTransport`,
 * and a server with `chatHandler`.
 *
 * ```ts
 * const transport = new LogkeelChatTransport(openStore("my-agent"), new DefaultChatTransport());
 * const { messages, setMessages } = useChat({ id, transport });
 * useEffect(() => transport.watch(id, setMessages), [id, setMessages]);
 * ```
 *
 * @module
 */

export { usageMetadata, usageOf } from "./info.js";
export { ServerChatTransport, type ServerWatchOptions } from "./remote/transport.js";
export { chatHandler } from "./server/handler.js";
export type { AnswerRequest, ChatHandlerOptions } from "./server/types.js";
export { LogkeelChatTransport } from "./transport.js";
export type * from "./types.js";
