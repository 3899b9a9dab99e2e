// The public types that both transports and the handler share.

import type { UIMessage } from "ai";
import type { Cursor } from "logkeel";

/** What logkeel adds to a message's `metadata`. */
export interface InterruptionMetadata {
  /** True on an answer that a reload, a stop or an error cut short. */
  interrupted?: boolean;
}

/** A count of tokens. */
export interface Usage {
  /** Those that the model read. */
  inputTokens: number;
  /** Those that it wrote. */
  outputTokens: number;
  /** Both, and any others that the provider counts. */
  totalTokens: number;
}

/** How a chat is stored, and what its model gets. */
export interface ChatOptions<Message extends UIMessage = UIMessage> {
  /** Stores the content of each data URL once, as an attachment, and `attachment:<hash>` in the message. */
  attachments?: boolean | undefined;
  /** How many turns the model gets, counting the new one. The default is all. */
  window?: number | undefined;
  /**
   * Called when the turns outgrow `window`, with the older half of them, after the last summary. From then on
   * the model gets its result in their place. The history stays as it is.
   */
  summarize?:
    ((messages: Message[], abortSignal?: AbortSignal) => string | PromiseLike<string>) | undefined;
  /** Makes the title of a chat that has none from its first question. The default is the start of its text. */
  title?: ((question: Message) => string | null) | undefined;
}

/** The versions of one message, as in "‹ 2/3 ›". */
export interface Alternatives {
  /** Which of them is shown, from 1 for the oldest. */
  position: number;
  /** How many there are. */
  count: number;
  /** What to switch to for the one before, if there is one. */
  previous: Cursor | null;
  /** The same for the one after. */
  next: Cursor | null;
}

/** What there is to show of a chat, besides its messages. */
export interface ChatDetails {
  /** Its title. */
  title: string | null;
  /** What its answers have used, counting those that were replaced. */
  usage: Usage;
  /** For each message that has them, by its ID. */
  alternatives: Partial<Record<string, Alternatives>>;
  /** Whether an answer is being streamed, by any page or server. */
  isAnswering: boolean;
}

/** Some turns of a chat, as the handler's route for the history gives them. */
export interface HistoryPage<Message extends UIMessage = UIMessage> extends ChatDetails {
  /** The messages, with the answer that is being streamed or was interrupted. */
  messages: Message[];
  /** What to pass as `before` for the turns before those, if there are any. */
  older: Cursor | null;
}

/** A chat as a `watch` has it. */
export interface WatchedChat extends ChatDetails {
  /** Whether there are turns before those that are loaded. */
  hasOlder: boolean;
  /** Puts as many turns again before the messages as were loaded at first. */
  loadOlder: () => void;
}

/** Options of `watch`. */
export interface WatchOptions {
  /** How many turns it loads at first. The default is all in a page's own store, and 20 from a server. */
  turns?: number | undefined;
  /** Gets the rest of what there is to show, after each update of the messages. */
  onChange?: ((chat: WatchedChat) => void) | undefined;
  /** Gets the failure that ends it, which is otherwise an uncaught error. */
  onError?: ((error: unknown) => void) | undefined;
}

/** Takes a function from a page's messages to the new ones, as `setMessages` of `useChat` does. */
export type SetMessages<Message extends UIMessage = UIMessage> = (
  update: (current: Message[]) => Message[],
) => void;
