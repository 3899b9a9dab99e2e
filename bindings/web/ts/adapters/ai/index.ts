/**
 * A chat transport for the Vercel AI SDK, versions 6 and 7.
 *
 * ```ts
 * const transport = new LogkeelChatTransport(openStore("my-agent"), new DefaultChatTransport());
 * const { messages, setMessages } = useChat({ id, transport });
 * useEffect(() => transport.watch(id, setMessages), [id, setMessages]);
 * ```
 *
 * @module
 */

import { type ChatTransport, DefaultChatTransport, type UIMessage, type UIMessageChunk } from "ai";
import type { Store } from "logkeel";
import { stoppable, streamOf } from "../../iterate.js";
import { Turns, uncontended } from "../shared/order.js";
import { Answer } from "./answer.js";
import { answerIn, type Chat, messagesOf } from "./history.js";
import { type Relay, relay } from "./relay.js";
import { Sight } from "./sight.js";
import { replay, shown, watch } from "./watch.js";

/** What logkeel adds to a message's `metadata`. */
export interface InterruptionMetadata {
  /** True on an answer that a reload, a stop or an error cut short. */
  interrupted?: boolean;
}

/** By store, since a component may make a new transport at each render. */
const pages = new WeakMap<object, { turns: Turns; sights: Map<string, Sight> }>();

/**
 * Wraps a transport, and stores each chat in the session of its ID, a message in each record. The
 * user's message is stored before it is sent, and the answer as it streams.
 */
export class LogkeelChatTransport<
  Message extends UIMessage = UIMessage,
> implements ChatTransport<Message> {
  /** Tells the SDK that `reconnectToStream` gives an answer from its start. */
  readonly resumeStreamIsReplay = true;
  readonly #store: Store | PromiseLike<Store>;
  readonly #inner: ChatTransport<Message>;

  /** Without a `transport`, it wraps the SDK's default one, which posts to `/api/chat`. */
  constructor(
    store: Store | PromiseLike<Store>,
    transport: ChatTransport<Message> = new DefaultChatTransport(),
  ) {
    this.#store = store;
    this.#inner = transport;
  }

  /** A chat's messages, with the answer that is being streamed or was interrupted. */
  async messages(chatId: string): Promise<Message[]> {
    const { open, sight } = await this.#chat(chatId);
    const [draft, log] = await uncontended(
      async () => [await open().draft(), await open().read()] as const,
    );
    sight.has(messagesOf(log));
    return shown(sight, log, await answerIn(draft, log)) as Message[];
  }

  /**
   * Gives a chat's messages, and again whenever another tab changes them or streams an answer, until the
   * function that it returns is called. A failure ends it, and is an uncaught error without `onError`.
   */
  watch(
    chatId: string,
    onMessages: (messages: Message[]) => void,
    onError?: (error: unknown) => void,
  ): () => void {
    const stopper = new AbortController();
    const stop = () => {
      stopper.abort();
    };
    void this.#chat(chatId)
      .then(({ open, sight }) =>
        watch(open, sight, onMessages as (messages: UIMessage[]) => void, stopper.signal),
      )
      .finally(stop)
      .catch(onError);
    return stop;
  }

  /**
   * For the SDK to call. It fails with `Busy` while another tab is answering, and with `Conflict` if
   * storing `messages` would remove one that this page never had.
   */
  async sendMessages(
    options: Parameters<ChatTransport<Message>["sendMessages"]>[0],
  ): Promise<ReadableStream<UIMessageChunk>> {
    const { chatId, trigger, messageId, abortSignal } = options;
    const messages = structuredClone(options.messages);
    const named = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
    const subject = trigger === "submit-message" ? named : undefined;
    const { open, sight, turns } = await this.#chat(chatId);

    const started = turns.take(async () => {
      await sight.interrupt?.();
      const [answer, history] = await Answer.start(open(), sight, { messages, subject });
      const source = (async () =>
        this.#inner.sendMessages({ ...options, messages: history as Message[] }))();
      return attach(relay(answer, source), sight, abortSignal);
    }, chatId);
    sight.answerUntil(started.then(({ ended }) => ended));
    return (await started).stream;
  }

  /**
   * For the SDK to call, on `resume`. It follows the answer that another tab is streaming, if there is
   * one, and never runs that answer's tools.
   */
  async reconnectToStream({
    chatId,
    abortSignal,
  }: {
    /** The chat's ID. */
    chatId: string;
    /** Ends the stream. */
    abortSignal?: AbortSignal;
  }): Promise<ReadableStream<UIMessageChunk> | null> {
    const { open, sight } = await this.#chat(chatId);
    const draft = await open().draft();
    if (draft?.state !== "running") return null;
    const chunks = stoppable((stop) => replay(open, sight, draft, stop));
    abortSignal?.addEventListener("abort", () => void chunks.return?.());
    return streamOf(chunks);
  }

  /** Closes the wrapped transport, if that can be closed. The store stays open. */
  close(): void {
    (this.#inner as { close?: () => void }).close?.();
  }

  async #chat(id: string) {
    const store = await this.#store;
    const page = pages.get(store) ?? { turns: new Turns(), sights: new Map<string, Sight>() };
    const sight = page.sights.get(id) ?? new Sight();
    pages.set(store, page);
    page.sights.set(id, sight);
    return { open: () => store.session(id) as Chat, sight, turns: page.turns };
  }
}

/** Lets the chat's stop, and its next message, end an answer. */
function attach(answer: Relay, sight: Sight, signal: AbortSignal | undefined): Relay {
  sight.interrupt = answer.interrupt;
  const stop = () => void answer.interrupt();
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  return answer;
}
