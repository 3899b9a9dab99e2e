import type { UIMessage, UIMessageChunk } from "ai";
import type { Store } from "logkeel";
import type { ChatOptions } from "../types.js";

/** What the handler asks an app to answer. */
export interface AnswerRequest<Message extends UIMessage = UIMessage> {
  /** The model's context, from the store, with data URLs for its files. */
  messages: Message[];
  /** Aborts when anyone stops the answer, and not when the page closes. */
  abortSignal: AbortSignal;
  /** The chat's ID. */
  chatId: string;
  /** The page's request, whose body has been read. */
  request: Request;
  /** The members that the page added to that body. Nothing has checked them. */
  body: Record<string, unknown>;
}

/** Options of `chatHandler`. Here `attachments` is true unless it is set. */
export interface ChatHandlerOptions<
  Message extends UIMessage = UIMessage,
> extends ChatOptions<Message> {
  /**
   * Authenticates a request, and gives the only store that it may reach, such as its user's namespace, or `null`
   * to refuse it with 401.
   */
  store: (request: Request) => Store | null | undefined | PromiseLike<Store | null | undefined>;
  /** Calls the model, and gives the result of `toUIMessageStream`, or of `createUIMessageStream`. */
  answer: (
    request: AnswerRequest<Message>,
  ) => ReadableStream<UIMessageChunk> | PromiseLike<ReadableStream<UIMessageChunk>>;
  /** The path at which pages reach the handler. The default is `/api/chat`, as for `useChat`. */
  path?: string | undefined;
  /** How many bytes a request's body may have. The default is 32 MiB. */
  bodyLimit?: number | undefined;
  /** For how many seconds an answer may send nothing before it is ended. The default is 300. */
  timeout?: number | undefined;
  /** Gets each answer's promise, for a host that would end the process with the response, such as `after` of Next.js. */
  waitUntil?: ((answering: Promise<void>) => void) | undefined;
  /** Gets the failures whose cause a page isn't told. The default is `console.error`. */
  onError?: ((error: unknown) => void) | undefined;
}

/** The options, with their defaults. */
export type Settings = ChatHandlerOptions & {
  [Name in "path" | "bodyLimit" | "timeout" | "onError"]-?: NonNullable<ChatHandlerOptions[Name]>;
};
