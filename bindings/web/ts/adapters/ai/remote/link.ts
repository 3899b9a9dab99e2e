// One chat on a server, as a page has it.

import type { UIMessage, UIMessageChunk } from "ai";
import { JobQueue } from "../../shared/order.js";

type Chunks = ReadableStream<UIMessageChunk>;

export class Link {
  /** Requests go one at a time, so that a stop can't overtake its question. */
  readonly jobs = new JobQueue();
  /** The last message, as the server last had it. */
  stored: UIMessage[] = [];
  /** The IDs of the messages that the server has given this page. */
  readonly known = new Set<string>();
  /** The last message of a request that failed, until the page asks for something else. */
  refused: UIMessage | undefined;
  /** Whether the last stream failed before its end. */
  hasBroken = false;
  /** How many streams this page has asked for, and how many of them have ended. */
  asked = 0;
  #ended = 0;
  readonly #listeners = new Set<() => void>();

  get isStreaming(): boolean {
    return this.asked > this.#ended;
  }

  /** Calls `listener` whenever this page has changed the chat, until `signal` aborts. */
  listen(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  noteChange(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Opens a stream in its turn, and notes when that ends. */
  async track<T extends Chunks | null>(open: () => Promise<T>): Promise<T | Chunks> {
    this.asked++;
    let isOver = false;
    const end = (hasBroken: boolean) => {
      if (isOver) return;
      [isOver, this.hasBroken] = [true, hasBroken];
      this.#ended++;
      this.noteChange();
    };
    const chunks = await this.jobs.take(open).catch((error: unknown) => {
      end(false);
      throw error;
    });
    if (!chunks) return (end(false), chunks);
    const reader = chunks.getReader();
    return new ReadableStream({
      async pull(controller) {
        const { value } = await reader.read().catch((error: unknown) => {
          end(true);
          throw error;
        });
        if (isOver) return;
        if (value) controller.enqueue(value);
        else controller.close();
        // The SDK has yet to apply the last chunks, which must not come after a newer history.
        if (!value) setTimeout(end, 0, false);
      },
      cancel() {
        end(false);
        return reader.cancel();
      },
    });
  }
}
