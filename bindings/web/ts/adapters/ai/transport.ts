// The transport of a page that keeps its chats in its own store.

import { type ChatTransport, DefaultChatTransport, type UIMessage, type UIMessageChunk } from "ai";
import type { Cursor, Store } from "logkeel";
import { parseWithBytes, stringifyWithBytes } from "../shared/bytes.js";
import { draftOf } from "../shared/drafts.js";
import { JobQueue, uncontended } from "../shared/order.js";
import { Answer, type Planner } from "./answer.js";
import { save, saveToolResults, switchTo } from "./edits.js";
import { dataUrlsOf } from "./files.js";
import { historyOf, readTurns } from "./history.js";
import { noteLoaded, noteWritten, type Seen, versionOf } from "./known.js";
import { checkCount, checkOptions } from "./options.js";
import { planOf, reachOf } from "./question.js";
import { relay } from "./relay.js";
import { asWholeReplay, Resumption } from "./resume.js";
import type { Chat } from "./tail.js";
import type { ChatOptions, SetMessages, WatchOptions } from "./types.js";
import { watch } from "./watch.js";

/** One chat, as this page has it. */
interface Local extends Seen {
  /** Gives a new handle, since one that saw a deletion is spent. */
  open: () => Chat;
  jobs: JobQueue;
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
  /** Always true: a resumed stream gives the whole message, whatever the wrapped transport sends of it. */
  readonly resumeStreamIsReplay: boolean = true;
  readonly #store: Store | PromiseLike<Store>;
  readonly #inner: ChatTransport<Message>;
  readonly #options: ChatOptions;

  /** Without a `transport`, it wraps the SDK's default one, which posts to `/api/chat`. */
  constructor(
    store: Store | PromiseLike<Store>,
    transport: ChatTransport<Message> = new DefaultChatTransport(),
    options: ChatOptions<Message> = {},
  ) {
    this.#store = store;
    this.#inner = transport;
    this.#options = { ...options } as ChatOptions;
    checkOptions(this.#options);
  }

  /** A chat's messages, or those of its last `turns`, with the answer that is being streamed or was interrupted. */
  async messages(chatId: string, { turns }: Pick<WatchOptions, "turns"> = {}): Promise<Message[]> {
    checkCount("turns", turns);
    const local = await this.#local(chatId);
    const urlOf = dataUrlsOf(local.open);
    const page = await uncontended(async () => {
      const draft = await draftOf(local.open());
      return historyOf(await readTurns(local.open(), { turns }, urlOf, false), draft, null, urlOf);
    });
    noteLoaded(local, page);
    return page.messages as Message[];
  }

  /**
   * Loads a chat's messages, and keeps them up with what any tab writes or streams, until the function
   * that it returns is called. `setMessages` gets a function from the page's messages to the new ones, as
   * that of `useChat` does. Those that were never sent stay. It also stores the results and approvals that
   * the page gives to tool calls.
   */
  watch(chatId: string, setMessages: SetMessages<Message>, options: WatchOptions = {}): () => void {
    checkCount("turns", options.turns);
    const stopper = new AbortController();
    const stop = () => {
      stopper.abort();
    };
    const saveToolResults = (messages: UIMessage[]) =>
      this.saveToolResults(chatId, messages as Message[]);
    const offer = setMessages as unknown as SetMessages;
    void this.#local(chatId)
      .then((local) => watch({ ...local, saveToolResults }, offer, options, stopper.signal))
      .finally(stop)
      .catch(options.onError);
    return stop;
  }

  /**
   * Makes these a chat's messages, which is how to remove or change some. Older turns that the page never
   * loaded stay. It ends this page's answer first. It fails with `Busy` while another tab is answering, and with
   * `Conflict` if it would lose a message, or a change to one, that this page never had.
   */
  async save(chatId: string, messages: readonly Message[]): Promise<void> {
    const history = snapshot(messages);
    const local = await this.#local(chatId);
    await afterAnswer(local, () => save(local.open(), this.#options, history, local));
  }

  /** Stores the results and approvals that the last of these messages have gained, and nothing else. */
  async saveToolResults(chatId: string, messages: readonly Message[]): Promise<void> {
    const last = snapshot(messages.slice(-2));
    const { open, known, jobs } = await this.#local(chatId);
    await jobs.take(() => saveToolResults(open(), this.#options, last, known));
  }

  /**
   * Makes an alternative the live history. It ends this page's answer first, and fails with `Busy` while
   * another tab is answering.
   */
  async switchTo(chatId: string, branch: Cursor): Promise<void> {
    const local = await this.#local(chatId);
    await afterAnswer(local, () => switchTo(local.open(), this.#options, branch));
  }

  /**
   * For the SDK to call. It adds the new messages to the stored ones, and sends the window of those. It fails
   * with `Busy` while another tab is answering, and with `Conflict` if an edit or a regeneration would replace
   * a message that this page never had.
   */
  async sendMessages(
    options: Parameters<ChatTransport<Message>["sendMessages"]>[0],
  ): Promise<ReadableStream<UIMessageChunk>> {
    const question = { ...options, messages: snapshot(options.messages) };
    const local = await this.#local(options.chatId);
    const isKnown = (id: string) => local.known.has(id);
    const planner: Planner = {
      reach: reachOf(question, isKnown),
      plan: (stored) => planOf(question, stored, isKnown, isKnown),
      onStored(before, after) {
        noteWritten(local.known, question.messages, before, after);
      },
    };
    const ask = async (answer: Answer) =>
      this.#inner.sendMessages({
        ...options,
        messages: (await answer.context(options.abortSignal)) as Message[],
      });
    return (await this.#record(local, planner, ask, options.abortSignal)).stream;
  }

  /**
   * For the SDK to call, on `resume`. What the wrapped transport sends again, or sends on, joins the stored
   * answer. It gives `null` while a tab is answering, since `watch` shows that.
   */
  async reconnectToStream(
    options: Parameters<ChatTransport<Message>["reconnectToStream"]>[0],
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    const local = await this.#local(options.chatId);
    if ((await draftOf(local.open()))?.state === "running") return null;
    const chunks = await this.#inner.reconnectToStream(options);
    if (!chunks) return null;
    const resumption = new Resumption(chunks);
    // A stream that has failed refuses to be cancelled, with the error that is reported below.
    const cancel = () => void resumption.cancel().catch(() => undefined);
    options.abortSignal?.addEventListener("abort", cancel);
    const planner: Planner = {
      reach: (entries) => entries.length > 0,
      plan: (history) => resumption.plan(history, this.#inner.resumeStreamIsReplay),
    };
    try {
      await resumption.readAhead();
      const ask = () => Promise.resolve(resumption.chunks());
      const { stream, base } = await this.#record(local, planner, ask, options.abortSignal);
      return asWholeReplay(stream, base);
    } catch (error) {
      cancel();
      throw error;
    }
  }

  /** Closes the wrapped transport, if that can be closed. The store stays open. */
  close(): void {
    this.#inner.close?.();
  }

  #record(
    local: Local,
    planner: Planner,
    ask: (answer: Answer) => Promise<Chunks>,
    signal: AbortSignal | undefined,
  ): Promise<{ stream: Chunks; base: UIMessage | undefined }> {
    const onEnded = (id: string, message: UIMessage | undefined) =>
      local.known.set(id, message && versionOf(message));
    return afterAnswer(local, async () => {
      const answer = await Answer.start(local.open(), this.#options, { ...planner, onEnded });
      const { stream, interrupt } = relay(answer, ask(answer));
      local.interrupt = interrupt;
      if (signal?.aborted) void interrupt();
      signal?.addEventListener("abort", () => void interrupt());
      return { stream, base: answer.base };
    });
  }

  async #local(id: string): Promise<Local> {
    const opened = await this.#store;
    const chats = locals.get(opened) ?? new Map<string, Local>();
    const local = chats.get(id) ?? {
      open: () => opened.session(id) as Chat,
      known: new Map(),
      pageStarts: new Set(),
      jobs: new JobQueue(),
    };
    locals.set(opened, chats.set(id, local));
    return local;
  }
}

/** Ends this page's last answer, and then runs `job`. */
function afterAnswer<T>(local: Local, job: () => Promise<T>): Promise<T> {
  return local.jobs.take(async () => {
    await local.interrupt?.();
    return job();
  });
}
