// What the tests of chats in Node take from the SDK, of whichever version this is bundled with.

export {
  AbstractChat,
  DefaultChatTransport,
  DirectChatTransport,
  jsonSchema,
  tool,
  ToolLoopAgent,
  uiMessageChunkSchema,
} from "ai";
export { MockLanguageModelV3 } from "ai/test";
export * from "logkeel/ai";
