import {
  answer,
  bytes,
  call,
  callAsync,
  cursor,
  eventTexts,
  messageOf,
  number,
  refusal,
  stringify,
  text,
} from "./boundary.js";
import type { WriteQueue } from "./queue.js";
import type { SessionDocument, SessionInfo } from "./types/info.js";
import type {
  AppendOptions,
  Imported,
  Page,
  ReadOptions,
  Receipt,
  TailOptions,
} from "./types/log.js";
import type { DocumentChange, Session, TrimOptions, Update, Updated } from "./types/session.js";
import type { CoreSession, CoreUpdate } from "./wasm/core.js";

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

  appendAll(events: readonly E[], { expect, ts, turn }: AppendOptions = {}): Promise<Receipt> {
    // All of this runs before the call returns, so the caller may change the events afterwards.
    return callAsync(() => {
      const texts = eventTexts(events, this.#isRaw, this.id);
      return this.#queue.append(this.id, this.#core, texts, cursor(expect), number(ts, "ts"), turn);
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
    return answer(() =>
      this.#core.tail(
        cursor(before),
        number(limit, "limit"),
        number(bytes, "bytes"),
        salvage,
        this.#isRaw,
      ),
    );
  }

  update(change: Update<E>): Promise<Updated> {
    return this.#commit(change, false);
  }

  replace(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated> {
    return this.#commit({ ...change, events }, true);
  }

  #commit(change: Update<E>, replaces: boolean): Promise<Updated> {
    return answer(() => {
      const { events, turn = false, info, documents = {}, expect, ts } = change;
      const texts = replaces || events ? eventTexts(events, this.#isRaw, this.id) : undefined;
      // JSON would turn such a number into `null`, which clears its field.
      if (
        Object.values(info ?? {}).some(
          (value) => typeof value === "number" && !Number.isFinite(value),
        )
      ) {
        throw refusal("InvalidArgument", "a number in the info must be finite", this.id);
      }
      let update = this.#core.update(replaces).conditions(cursor(expect), number(ts, "ts"));
      if (texts) update = update.events(texts, turn);
      if (info) update = update.info(stringify(info, this.id));
      for (const [name, document] of Object.entries(documents))
        update = this.#withDocument(update, name, document);
      return this.#queue.enqueue(this.id, () => update.commit());
    });
  }

  #withDocument(update: CoreUpdate, name: string, change: DocumentChange): CoreUpdate {
    // Spread, so that a change that is no object at all is refused below.
    const { value, at, remove, ifVersion } = { ...change } as Partial<
      Record<"value" | "at" | "remove" | "ifVersion", unknown>
    >;
    if ((remove === true) === (value !== undefined)) {
      throw refusal(
        "InvalidArgument",
        "a document's change is { value } or { remove: true }",
        this.id,
      );
    }
    const [json] = remove === true ? [] : eventTexts([value], this.#isRaw, this.id);
    return update.document(
      text(name, "a document's name", "InvalidArgument"),
      json,
      number(ifVersion, "ifVersion"),
      cursor(at),
    );
  }

  trim({ records, bytes, age }: TrimOptions): Promise<number> {
    return answer(() =>
      this.#queue.enqueue(this.id, () =>
        this.#core.trim(number(records, "records"), number(bytes, "bytes"), number(age, "age")),
      ),
    );
  }

  async info(): Promise<SessionInfo | null> {
    await this.#queue.settled(this.id);
    return answer(() => this.#core.info());
  }

  async document<T>(name: string): Promise<SessionDocument<T> | null> {
    const [document = null] = await this.#documents<T>(
      text(name, "a document's name", "InvalidArgument"),
    );
    return document;
  }

  documents(): Promise<SessionDocument[]> {
    return this.#documents();
  }

  async #documents<T>(name?: string): Promise<SessionDocument<T>[]> {
    await this.#queue.settled(this.id);
    return answer(() => this.#core.documents(name, this.#isRaw));
  }

  import(
    file: Blob | ReadableStream<Uint8Array>,
    { replace = false }: { replace?: boolean | undefined } = {},
  ): Promise<Imported> {
    return this.#queue.enqueue(this.id, async () => {
      let underway = this.#core.startImport(replace);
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
    return answer(() => this.#queue.enqueue(this.id, () => this.#core.delete()));
  }
}
