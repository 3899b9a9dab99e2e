// The handle on a session. Reads wait for the writes made before them, and writes go through the queue.

import { type All, Ref } from "../engine/engine.js";
import type { Attachment, AttachmentOptions, StoredAttachment } from "../types/attachment.js";
import type { Draft, DraftChange, DraftState } from "../types/draft.js";
import type { Hit, SessionDocument, SessionInfo } from "../types/info.js";
import type {
  Abortable,
  AppendOptions,
  ByteSource,
  Cursor,
  FollowOptions,
  Imported,
  ImportOptions,
  LogRecord,
  Page,
  ReadOptions,
  Receipt,
  TailOptions,
} from "../types/log.js";
import type { Checkup, Repaired, RepairOptions } from "../types/repair.js";
import type { ForkOptions, Session, TrimOptions } from "../types/session.js";
import type { Update, Updated } from "../types/update.js";
import { copyOf, eventTexts } from "../values/checks.js";
import { prepare } from "./attachment.js";
import type { SessionContext } from "./connection.js";
import { accumulated, DraftHandle, draftState } from "./draft.js";
import { itemsOf, type OpenFeed, type Signals, stoppable } from "./feed.js";
import { infoOf } from "./info.js";
import { fill } from "./intake.js";
import { commit, infoText } from "./update.js";

export class SessionHandle<E, C> implements Session<E, C> {
  readonly id: string;
  readonly #context: SessionContext;
  readonly #core: Ref<"Session">;

  constructor(context: SessionContext) {
    this.id = context.id;
    this.#context = context;
    this.#core = context.core;
  }

  get raw(): Session<string, string> {
    return new SessionHandle({
      ...this.#context,
      core: new Ref(this.#core.engine, this.#core.handle, true),
    });
  }

  append(event: E, options?: AppendOptions): Promise<Receipt> {
    return this.appendAll([event], options);
  }

  // Nothing is awaited before the append is queued, so the caller may change the events afterwards.
  async appendAll(events: readonly E[], given?: AppendOptions): Promise<Receipt> {
    const { id, core, connection } = this.#context;
    if (given === undefined)
      return connection.queue.append(id, core, eventTexts(events, core.isRaw, id));
    const { attachments, ...options } = copyOf(given);
    const { expect, ts, turn, key, ...unknown } = options;
    // Only an update takes attachments. The append refuses any option that only an update has.
    if (
      (attachments ?? null) === null ||
      Object.values(unknown).some((value) => value !== undefined)
    )
      return connection.queue.append(id, core, eventTexts(events, core.isRaw, id), options);
    const update = { expect, ts, turn, key, attachments };
    const stored = await commit(
      this.#context,
      (change) => core.call("update", { change }),
      update,
      { events },
    );
    return {
      seq: parseInt(stored.cursor, 10),
      ts: stored.ts,
      cursor: stored.cursor,
      setAside: stored.setAside,
    };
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

  stream(given?: ReadOptions): AsyncIterableIterator<Page<E>> {
    const options = copyOf(given);
    return this.#items(() => this.#core.call("stream", options));
  }

  follow(given?: FollowOptions): AsyncIterableIterator<LogRecord<E>> {
    const options = copyOf(given);
    const open = () => this.#core.call("follow", options);
    return stoppable((stop) =>
      recordsOf<E>(this.#follow(open, options.signal, stop), options.signal),
    );
  }

  async tail(given?: TailOptions): Promise<Page<E>> {
    const options = copyOf(given);
    return this.#read(() => this.#core.call("tail", options));
  }

  search(text: string, given?: Abortable): AsyncIterableIterator<Hit> {
    const options = copyOf(given);
    return this.#items(
      async () => (await this.#read(() => this.#tools())).call("search", { text, options }),
      options.signal,
    );
  }

  update(update: Update<E>): Promise<Updated> {
    return commit(this.#context, (change) => this.#core.call("update", { change }), update);
  }

  replace(events: readonly E[], update?: Omit<Update<E>, "events">): Promise<Updated> {
    return commit(this.#context, (change) => this.#core.call("replace", { change }), update, {
      events,
    });
  }

  rewind(to: Cursor | number, update?: Update<E>): Promise<Updated> {
    return commit(this.#context, (change) => this.#core.call("rewind", { to, change }), update);
  }

  async fork(id: string, given?: ForkOptions): Promise<Session<E, C>> {
    const { connection } = this.#context;
    const { info, ...rest } = copyOf(given);
    const options = { ...rest, info: infoText(info, id) };
    const core = new Ref<"Session">(
      this.#core.engine,
      connection.store.call("session", { id }).handle,
      this.#core.isRaw,
    );
    // A fork reads one session and writes another, so it comes after the writes to both.
    const before = connection.queue.settled(id);
    const forking = this.#write(async () => {
      await before;
      await (await this.#tools()).call("fork", { id, options });
      await meet(core);
    });
    await connection.queue.enqueue(id, () => forking);
    return new SessionHandle<E, C>({ id, core, connection });
  }

  async trim(given: TrimOptions): Promise<number> {
    const options = copyOf(given);
    return this.#write(() => this.#core.call("trim", options));
  }

  async startDraft(): Promise<Draft<E, C>> {
    return new DraftHandle(await this.#write(() => this.#core.call("startDraft")), this.#context);
  }

  async resumeDraft(): Promise<Draft<E, C> | null> {
    const draft = await this.#write(() => this.#core.call("resumeDraft"));
    return draft ? new DraftHandle(draft, this.#context) : null;
  }

  async draft(): Promise<DraftState<C> | null> {
    const draft = await this.#read(() => this.#core.call("draft"));
    return draft && draftState<C>(draft);
  }

  followDraft(given?: Abortable): AsyncIterableIterator<DraftChange<C> | null> {
    const options = copyOf(given);
    const open = () => this.#core.call("followDraft", options);
    return stoppable((stop) => accumulated<C>(this.#follow(open, options.signal, stop)));
  }

  prepareAttachment(data: Blob | BufferSource, options?: AttachmentOptions): Promise<Attachment> {
    return prepare(this.#context, data, options);
  }

  async attachment(hash: string): Promise<Blob | null> {
    const stored = await this.#read(async () => (await this.#tools()).call("attachment", { hash }));
    if (!stored) return null;
    // Each piece becomes a Blob at once, since the browser may keep a Blob out of memory.
    const pieces: Blob[] = [];
    for await (const piece of this.#items(() => stored.call("readAttachment")))
      pieces.push(new Blob([piece]));
    return new Blob(pieces, { type: stored.call("describeAttachment").mediaType ?? "" });
  }

  attachments(): Promise<StoredAttachment[]> {
    return this.#read(async () => (await this.#tools()).call("attachments"));
  }

  async info(): Promise<SessionInfo | null> {
    const info = await this.#read(() => this.#core.call("info"));
    return info && infoOf(info);
  }

  document<T>(name: string): Promise<SessionDocument<T> | null> {
    return this.#read(() => this.#core.call("document", { name }));
  }

  documents(): Promise<SessionDocument[]> {
    return this.#read(() => this.#core.call("documents"));
  }

  async import(file: ByteSource, given?: ImportOptions): Promise<Imported> {
    const options = copyOf(given);
    return this.#write(async () => {
      const start = (await this.#tools()).call("import", options);
      const filled = await fill(
        {
          start,
          push: (step, bytes) => step.call("pushImport", { bytes }),
          abort: (step) => step.call("abortImport"),
        },
        file,
        this.id,
      );
      const imported = await filled.call("finishImport");
      await meet(this.#core);
      return imported;
    });
  }

  check(): Promise<Checkup> {
    return this.#read(async () => (await this.#tools()).call("check"));
  }

  async repair(given?: RepairOptions): Promise<Repaired> {
    const options = copyOf(given);
    return this.#write(async () => (await this.#tools()).call("repair", options));
  }

  delete(): Promise<boolean> {
    return this.#write(() => this.#core.call("delete"));
  }

  #write<T>(write: () => Promise<T>): Promise<T> {
    return this.#context.connection.queue.enqueue(this.id, write);
  }

  async #read<T>(read: () => Promise<T>): Promise<T> {
    await this.#context.connection.queue.settled(this.id);
    return read();
  }

  #items<T>(open: OpenFeed<T>, ...signals: Signals): AsyncGenerator<T, void> {
    return itemsOf(open, () => this.#context.connection.queue.settled(this.id), signals);
  }

  /** The items of a feed that has no end of its own, and so also ends when the store is closed. */
  #follow<T>(open: OpenFeed<T>, ...signals: Signals): AsyncGenerator<T, void> {
    return this.#items(open, ...signals, this.#context.connection.queue.closing);
  }

  /** This session, in an engine that has the tools. */
  async #tools(): Promise<Ref<"Session", All>> {
    const store = await this.#context.connection.tools();
    if (store.engine === this.#core.engine) return new Ref(store.engine, this.#core.handle);
    // A handle in the other engine has seen nothing, so this one must be the one to fail with `Deleted`.
    await this.#core.call("tail", NO_RECORDS);
    return store.call("session", { id: this.id });
  }
}

const NO_RECORDS = { limit: 0, salvage: true };

/**
 * Shows a handle the session that the tools have just stored, so that it notices a later deletion. That write
 * has succeeded, so a failure here is not reported: the handle's next operation meets it.
 */
async function meet(session: Ref<"Session">): Promise<void> {
  await session.call("tail", NO_RECORDS).catch(() => undefined);
}

async function* recordsOf<E>(
  pages: AsyncIterable<Page<E>>,
  signal: AbortSignal | undefined,
): AsyncGenerator<LogRecord<E>, void> {
  for await (const { records } of pages) {
    for (const record of records) {
      if (signal?.aborted) return;
      yield record;
    }
  }
}
