import {
  bytes,
  call,
  callAsync,
  cursor,
  eventTexts,
  messageOf,
  number,
  refusal,
} from "./boundary.js";
import type { WriteQueue } from "./queue.js";
import type {
  AppendOptions,
  Imported,
  Page,
  ReadOptions,
  Receipt,
  Session,
  TailOptions,
} from "./types.js";
import type { CoreSession } from "./wasm/core.js";

export class SessionHandle<E> implements Session<E> {
  readonly id: string;
  readonly #core: CoreSession;
  readonly #queue: WriteQueue;
  readonly #isRaw: boolean;

  constructor(id: string, core: CoreSession, queue: WriteQueue, isRaw: boolean) {
    this.id = id;
    this.#core = core;
    this.#queue = queue;
    this.#isRaw = isRaw;
  }

  get raw(): Session<string> {
    return new SessionHandle(this.id, this.#core, this.#queue, true);
  }

  append(event: E, options?: AppendOptions): Promise<Receipt> {
    return this.appendAll([event], options);
  }

  appendAll(events: readonly E[], { expect, ts }: AppendOptions = {}): Promise<Receipt> {
    // All of this runs before the call returns, so the caller may change the events afterwards.
    return callAsync(() => {
      const texts = eventTexts(events, this.#isRaw, this.id);
      return this.#queue.append(this.id, this.#core, texts, cursor(expect), number(ts, "ts"));
    });
  }

  async read(options?: ReadOptions): Promise<Page<E>> {
    let all: Page<E> | undefined;
    for await (const page of this.stream(options)) {
      if (all) {
        for (const record of page.records) all.records.push(record);
        for (const damage of page.damage) all.damage.push(damage);
      }
      all = all ? { ...page, records: all.records, damage: all.damage } : page;
    }
    if (!all) throw new Error("the core gave no first page");
    return all;
  }

  async *stream({ after, limit, salvage = false }: ReadOptions = {}): AsyncIterableIterator<
    Page<E>
  > {
    const reader = call(() => this.#core.read(cursor(after), number(limit, "limit"), salvage));
    try {
      await this.#queue.settled(this.id);
      for (;;) {
        const page = await callAsync(() => reader.next(this.#isRaw));
        if (page === undefined) return;
        yield JSON.parse(page) as Page<E>;
      }
    } finally {
      reader.free();
    }
  }

  async tail({ before, limit, bytes, salvage = false }: TailOptions = {}): Promise<Page<E>> {
    await this.#queue.settled(this.id);
    const page = await callAsync(() =>
      this.#core.tail(
        cursor(before),
        number(limit, "limit"),
        number(bytes, "bytes"),
        salvage,
        this.#isRaw,
      ),
    );
    return JSON.parse(page) as Page<E>;
  }

  import(file: Blob | ReadableStream<Uint8Array>): Promise<Imported> {
    return this.#queue.enqueue(this.id, async () => {
      let underway = this.#core.startImport();
      const chunks = this.#chunksOf(file);
      try {
        for (;;) {
          const next = await chunks.next().catch(async (error: unknown) => {
            await underway.abort();
            throw error;
          });
          if (next.done) return JSON.parse(await underway.finish()) as Imported;
          underway = await underway.push(next.value);
        }
      } finally {
        await chunks.return();
      }
    });
  }

  /** Safari can't iterate over a stream. */
  async *#chunksOf(file: Blob | ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    if (Object(file) !== file || !("stream" in file || "getReader" in file)) {
      throw refusal("InvalidArgument", "a file to import must be a Blob or a stream", this.id);
    }
    const reader = ("stream" in file ? file.stream() : file).getReader();
    try {
      for (;;) {
        const { done, value } = await reader.read().catch((cause: unknown) => {
          throw refusal("Io", `can't read the file: ${messageOf(cause)}`, this.id, cause);
        });
        if (done) return;
        yield bytes(value);
      }
    } finally {
      reader.releaseLock();
    }
  }

  delete(): Promise<boolean> {
    return this.#queue.enqueue(this.id, () => this.#core.delete());
  }
}
