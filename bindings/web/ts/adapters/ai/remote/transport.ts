// The transport of a page whose chats are kept by a `chatHandler`.

import { type ChatTransport, DefaultChatTransport, type UIMessage, type UIMessageChunk } from "ai";
import { type Cursor, type ErrorCode, LogkeelError } from "logkeel";
import { parseWithBytes } from "../../shared/bytes.js";
import { withoutPauses } from "../../shared/streams.js";
import type { Range } from "../history.js";
import { withToolResults } from "../merge.js";
import { checkCount } from "../options.js";
import { essentialsOf } from "../question.js";
import { ERROR_HEADER } from "../server/http.js";
import type { HistoryPage, SetMessages } from "../types.js";
import { Link } from "./link.js";
import { type ServerWatchOptions, watch } from "./watch.js";

export type { ServerWatchOptions };

/** The handler sends three heartbeats in this time. */
const LONGEST_SILENCE_MS = 45_000;
const REQUEST_DEADLINE_MS = 30_000;
/** A question may have files to upload. */
const QUESTION_DEADLINE_MS = 300_000;

/**
 * The SDK's default transport, with its options, and a method for each of the handler's other routes. Make it
 * once, outside any component.
 */
export class ServerChatTransport<
  Message extends UIMessage = UIMessage,
> extends DefaultChatTransport<Message> {
  readonly #links = new Map<string, Link>();

  /**
   * Loads a chat's last turns, and loads them again after each answer or switch, and when the page comes back
   * into view or online, until the function that it returns is called. Messages that were never sent stay.
   */
  watch(
    chatId: string,
    setMessages: SetMessages<Message>,
    options: ServerWatchOptions = {},
  ): () => void {
    checkCount("turns", options.turns);
    const stopper = new AbortController();
    const load = async (range: Range) => {
      const given = Object.entries(range).filter(([, value]) => value !== undefined);
      const query = new URLSearchParams(given).toString();
      return parseWithBytes(await this.#request(chatId, `?${query}`)) as HistoryPage;
    };
    watch(this.#link(chatId), load, setMessages as unknown as SetMessages, options, stopper.signal);
    return () => {
      stopper.abort();
    };
  }

  /** Ends the chat's answer, whichever page asked for it, and resolves once what it had is stored. */
  stop(chatId: string): Promise<void> {
    return this.#change(chatId, "/stop", {});
  }

  /** Makes an alternative the live history. It fails with `Busy` during an answer. */
  switchTo(chatId: string, branch: Cursor): Promise<void> {
    this.#link(chatId).refused = undefined;
    return this.#change(chatId, "/switch", { branch });
  }

  /** Stores the results and approvals that a chat's last message has gained since `watch` loaded it. */
  async saveToolResults(chatId: string, messages: readonly Message[]): Promise<void> {
    const link = this.#link(chatId);
    const changed = link.isStreaming ? undefined : withToolResults(link.stored, messages);
    if (!changed) return;
    await this.#request(chatId, "/results", { messages: changed });
    link.stored = changed;
  }

  /** For the SDK to call. It sends only the last messages, since the server has the others. */
  override sendMessages(
    options: Parameters<ChatTransport<Message>["sendMessages"]>[0],
  ): Promise<ReadableStream<UIMessageChunk>> {
    const messages = essentialsOf(options) as Message[];
    const link = this.#link(options.chatId);
    // The SDK aborts when a page leaves its chat. That must not keep the question from being stored.
    const post = (abortSignal: AbortSignal) =>
      super.sendMessages({ ...options, messages, abortSignal });
    return link.track(async () => {
      link.refused = messages.at(-1);
      const chunks = await untilResponse(QUESTION_DEADLINE_MS, post);
      link.refused = undefined;
      return chunks;
    });
  }

  /** For the SDK to call, on `resume`. */
  override reconnectToStream(
    options: Parameters<ChatTransport<Message>["reconnectToStream"]>[0],
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    return this.#link(options.chatId).track(() =>
      untilResponse(REQUEST_DEADLINE_MS, (abortSignal) =>
        super.reconnectToStream({ ...options, abortSignal }),
      ),
    );
  }

  /** For the SDK to call. It fails a stream whose connection has died without a word, so that it is resumed. */
  protected override processResponseStream(
    stream: ReadableStream<Uint8Array>,
  ): ReadableStream<UIMessageChunk> {
    // The SDK takes a `TypeError` that mentions the network for a lost connection.
    const silence = () => new TypeError("The network has gone silent.");
    return super.processResponseStream(withoutPauses(stream, LONGEST_SILENCE_MS, silence));
  }

  async #change(chatId: string, route: string, body: object): Promise<void> {
    await this.#request(chatId, route, body).finally(() => {
      this.#link(chatId).noteChange();
    });
  }

  #request(chatId: string, route: string, body?: object): Promise<string> {
    return this.#link(chatId).jobs.take(async () => {
      const headers = new Headers(await valueOf(this.headers));
      if (body) headers.set("content-type", "application/json");
      const init = {
        ...(body && { method: "POST", body: JSON.stringify(body) }),
        headers,
        credentials: (await valueOf(this.credentials)) ?? "same-origin",
        signal: AbortSignal.timeout(REQUEST_DEADLINE_MS),
      };
      const url = `${this.api}/${encodeURIComponent(chatId)}${route}`;
      const [response, text] = await (this.fetch ?? fetch)(url, init)
        .then(async (response) => [response, await response.text()] as const)
        .catch((cause: unknown) => {
          const options = { session: chatId, cause };
          throw new LogkeelError("Unreachable", "The chat's server can't be reached.", options);
        });
      if (response.ok) return text;
      const code = response.headers.get(ERROR_HEADER) as ErrorCode | null;
      const message = code ? text : `The chat's server answered with ${response.status}.`;
      throw new LogkeelError(code ?? "Unavailable", message, { session: chatId });
    });
  }

  #link(chatId: string): Link {
    const link = this.#links.get(chatId) ?? new Link();
    this.#links.set(chatId, link);
    return link;
  }
}

function valueOf<T>(option: T | PromiseLike<T> | (() => T | PromiseLike<T>)): T | PromiseLike<T> {
  return typeof option === "function" ? (option as () => T | PromiseLike<T>)() : option;
}

/** Gives `request` a deadline that doesn't cover the stream which it opens. */
function untilResponse<T>(ms: number, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => {
    controller.abort(new LogkeelError("Timeout", "The chat's server gave no answer in time."));
  }, ms);
  return request(controller.signal).finally(() => {
    clearTimeout(timer);
  });
}
