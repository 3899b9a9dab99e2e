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
import { parseWithBytes, stringifyWithBytes } from "../shared/bytes.js";
import { Turns, uncontended } from "../shared/order.js";
import { Answer, type Plan } from "./answer.js";
import { orLetGo, startDraft } from "./draft.js";
import { isInterrupted } from "./fold.js";
import { answerIn, type Chat, messagesOf, store, withAnswer } from "./history.js";
import { historyFor, type Known } from "./merge.js";
import { relay } from "./relay.js";
import { type Update, watch } from "./watch.js";

/** What logkeel adds to a message's `metadata`. */
export interface InterruptionMetadata {
  /** True on an answer that a reload, a stop or an error cut short. */
  interrupted?: boolean;
}

/** Options of `watch`. */
export interface WatchOptions {
  /** Gets the failure that ends it, which is otherwise an uncaught error. */
  onError?: ((error: unknown) => void) | undefined;
}

/** One chat, as this page has it. */
interface Local {
  /** Gives a new handle, since one that saw a deletion is spent. */
  open: () => Chat;
  known: Known;
  turns: Turns;
  /** Ends the answer that this page last began. */
  interrupt?: () => Promise<void>;
}

type Chunks = ReadableStream<UIMessageChunk>;

/** By store, since a component may make a new transport at each render. */
const locals = new WeakMap<Store, Map<string, Local>>();

/** As they will be stored. `structuredClone` would refuse a framework's reactive proxies. */
const snapshot = (messages: readonly UIMessage[]) =>
  parseWithBytes(stringifyWithBytes(messages)) as UIMessage[];

/**
 * Wraps a transport, and stores each chat in the session of its ID, a message in each record. The
 * user's message is stored before it is sent, and the answer as it streams.
 */
export class LogkeelChatTransport<
  Message extends UIMessage = UIMessage,
> implements ChatTransport<Message> {
  /** The same as the wrapped transport's. */
  readonly resumeStreamIsReplay: boolean;
  readonly #store: Store | PromiseLike<Store>;
  readonly #inner: ChatTransport<Message>;

  /** Without a `transport`, it wraps the SDK's default one, which posts to `/api/chat`. */
  constructor(
    store: Store | PromiseLike<Store>,
    transport: ChatTransport<Message> = new DefaultChatTransport(),
  ) {
    this.#store = store;
    this.#inner = transport;
    this.resumeStreamIsReplay = transport.resumeStreamIsReplay ?? false;
  }

  /** A chat's messages, with the answer that is being streamed or was interrupted. */
  async messages(chatId: string): Promise<Message[]> {
    const { open, known } = await this.#local(chatId);
    const [draft, log] = await uncontended(
      async () => [await open().draft(), await open().read()] as const,
    );
    const messages = withAnswer(messagesOf(log), await answerIn(draft, log));
    for (const { id } of messages) known.add(id);
    return messages as Message[];
  }

  /**
   * Loads a chat's messages, and keeps them up with what any tab writes or streams, until the function
   * that it returns is called. `setMessages` gets a function from the page's messages to the new ones, as
   * that of `useChat` does. Those that were never sent stay.
   */
  watch(
    chatId: string,
    setMessages: (update: (current: Message[]) => Message[]) => void,
    { onError }: WatchOptions = {},
  ): () => void {
    const stopper = new AbortController();
    const stop = () => {
      stopper.abort();
    };
    const offer = setMessages as unknown as (update: Update) => void;
    void this.#local(chatId)
      .then(({ open, known }) => watch(open, known, offer, stopper.signal))
      .finally(stop)
      .catch(onError);
    return stop;
  }

  /**
   * Makes these a chat's messages, which is how to remove or change some. It ends this page's answer
   * first, and fails with `Busy` while another tab is answering.
   */
  async save(chatId: string, messages: readonly Message[]): Promise<void> {
    const history = snapshot(messages);
    const local = await this.#local(chatId);
    await local.turns.take(async () => {
      await local.interrupt?.();
      const chat = local.open();
      const draft = await startDraft(chat);
      await orLetGo(draft, "discard", async () => store(chat, await chat.read(), history));
      for (const { id } of history) local.known.add(id);
      await draft.discard();
    });
  }

  /**
   * For the SDK to call. It adds the new messages to the stored ones, and sends all of those. It fails with
   * `Busy` while another tab is answering, and with `Conflict` if an edit or a regeneration would remove a
   * message that this page never had.
   */
  async sendMessages(
    options: Parameters<ChatTransport<Message>["sendMessages"]>[0],
  ): Promise<ReadableStream<UIMessageChunk>> {
    const { chatId, trigger, messageId, abortSignal } = options;
    const messages = snapshot(options.messages);
    const subject = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
    const isEdit = messageId !== undefined && subject?.role === "user";
    const kind = trigger === "regenerate-message" ? "regenerate" : isEdit ? "edit" : "send";
    const local = await this.#local(chatId);

    const planFor = (stored: UIMessage[]): Plan => {
      const history = historyFor(chatId, stored, { messages, kind }, local.known);
      const base = history.find(
        ({ id, role }) => kind === "send" && role === "assistant" && id === subject?.id,
      );
      return { history, base, id: base?.id };
    };
    const send = async (history: UIMessage[]) =>
      this.#inner.sendMessages({ ...options, messages: history as Message[] });
    return record(local, planFor, send, abortSignal);
  }

  /**
   * For the SDK to call, on `resume`. If the wrapped transport has an answer to give again, that takes the
   * place of the interrupted one. It gives `null` while a tab is answering, since `watch` shows that.
   */
  async reconnectToStream(
    options: Parameters<ChatTransport<Message>["reconnectToStream"]>[0],
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    const local = await this.#local(options.chatId);
    if ((await local.open().draft())?.state === "running") return null;
    const chunks = await this.#inner.reconnectToStream(options);
    if (!chunks) return null;
    const planFor = (history: UIMessage[]): Plan => {
      const last = history.at(-1);
      return { history, id: last && isInterrupted(last) ? last.id : undefined };
    };
    try {
      return await record(local, planFor, () => Promise.resolve(chunks), options.abortSignal);
    } catch (error) {
      await chunks.cancel();
      throw error;
    }
  }

  /** Closes the wrapped transport, if that can be closed. The store stays open. */
  close(): void {
    this.#inner.close?.();
  }

  async #local(id: string): Promise<Local> {
    const opened = await this.#store;
    const chats = locals.get(opened) ?? new Map<string, Local>();
    const local = chats.get(id) ?? {
      open: () => opened.session(id) as Chat,
      known: new Set(),
      turns: new Turns(),
    };
    locals.set(opened, chats.set(id, local));
    return local;
  }
}

/** Ends this page's last answer, and starts the next. */
function record(
  local: Local,
  planFor: (stored: UIMessage[]) => Plan,
  ask: (history: UIMessage[]) => Promise<Chunks>,
  signal: AbortSignal | undefined,
): Promise<Chunks> {
  return local.turns.take(async () => {
    await local.interrupt?.();
    const answer = await Answer.start(local.open(), local.known, planFor);
    const { stream, interrupt } = relay(answer, ask(answer.history));
    local.interrupt = interrupt;
    if (signal?.aborted) void interrupt();
    signal?.addEventListener("abort", () => void interrupt());
    return stream;
  });
}
