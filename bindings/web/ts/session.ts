import { prepare } from "./attachment.js";
import { answer, callAsync, cursor, eventTexts, name, number, text } from "./boundary.js";
import { accumulated, DraftHandle, fromWire, type WireDraft } from "./draft.js";
import { itemsOf, stoppable } from "./feed.js";
import { fill } from "./intake.js";
import type { Attachment, AttachmentInfo } from "./types/attachment.js";
import type { Draft, DraftChange, DraftState } from "./types/draft.js";
import type { Hit, SessionDocument, SessionInfo } from "./types/info.js";
import type {
  Abortable,
  AppendOptions,
  ByteSource,
  Cursor,
  FollowOptions,
  Imported,
  ImportLinesOptions,
  LogRecord,
  Page,
  ReadOptions,
  Receipt,
  TailOptions,
} from "./types/log.js";
import type { Checkup, Repaired, RepairOptions } from "./types/repair.js";
import type { ForkOptions, Session, TrimOptions, Update, Updated } from "./types/session.js";
import { commit, type Context, infoText, withEvents } from "./update.js";
import type { CoreFeed } from "./wasm/core.js";

export class SessionHandle<E, C> implements Session<E, C> {
  readonly id: string;
  readonly #context: Context;

  constructor(context: Context) {
    this.id = context.id;
    this.#context = context;
  }

  get raw(): Session<string, string> {
    return new SessionHandle({ ...this.#context, isRaw: true });
  }

  append(event: E, options?: AppendOptions): Promise<Receipt> {
    return this.appendAll([event], options);
  }

  appendAll(events: readonly E[], options: AppendOptions = {}): Promise<Receipt> {
    // All of this runs before the call returns, so the caller may change the events afterwards.
    return callAsync(() => {
      const { id, core, queue, isRaw } = this.#context;
      const { expect, ts, turn = false, key, attachments } = options;
      if (attachments) return this.update(withEvents(events, options)).then(receiptOf);
      const texts = eventTexts(events, isRaw, id);
      return queue.append(
        id,
        core,
        texts,
        cursor(expect),
        number(ts, "ts"),
        turn,
        name(key, "a retry key"),
      );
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

  stream({ after, limit, salvage = false }: ReadOptions = {}): AsyncIterableIterator<Page<E>> {
    const { core, isRaw } = this.#context;
    return this.#items(() =>
      core.read(cursor(after), number(limit, "limit"), salvage, false, isRaw),
    );
  }

  follow({ after, limit, signal }: FollowOptions = {}): AsyncIterableIterator<LogRecord<E>> {
    const { core, isRaw, queue } = this.#context;
    const open = () => core.read(cursor(after), number(limit, "limit"), false, true, isRaw);
    return stoppable((stop) =>
      recordsOf(this.#items<Page<E>>(open, signal, stop, queue.closing), signal),
    );
  }

  tail({ before, limit, bytes, turns, salvage = false }: TailOptions = {}): Promise<Page<E>> {
    const { core, isRaw } = this.#context;
    return this.#ask(() =>
      core.tail(
        cursor(before),
        number(limit, "limit"),
        number(bytes, "bytes"),
        number(turns, "turns"),
        salvage,
        isRaw,
      ),
    );
  }

  search(phrase: string, { signal }: Abortable = {}): AsyncIterableIterator<Hit> {
    return this.#items(
      () => this.#context.core.search(text(phrase, "the text", "InvalidArgument")),
      signal,
    );
  }

  update(change: Update<E>): Promise<Updated> {
    return commit(this.#context, () => this.#context.core.update(), change);
  }

  replace(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated> {
    return commit(this.#context, () => this.#context.core.replace(), withEvents(events, change));
  }

  rewind(to: Cursor | number, change: Update<E> = {}): Promise<Updated> {
    return commit(this.#context, () => this.#context.core.rewind(cursor(to) ?? ""), change);
  }

  fork(id: string, { at, info = {} }: ForkOptions = {}): Promise<Session<E, C>> {
    const { core, queue } = this.#context;
    return callAsync(async () => {
      const args = [text(id, "a session ID", "InvalidId"), cursor(at), infoText(info, id)] as const;
      // It reads one session and writes another, so it comes after the writes to both.
      const [before, forking] = [queue.settled(id), () => core.fork(...args)];
      const forked = this.#write(() => before.then(forking));
      const fork = await queue.enqueue(id, () => forked);
      return new SessionHandle<E, C>({ ...this.#context, id, core: fork });
    });
  }

  trim({ records, bytes, age }: TrimOptions): Promise<number> {
    const { core } = this.#context;
    return answer(() =>
      this.#write(() =>
        core.trim(number(records, "records"), number(bytes, "bytes"), number(age, "age")),
      ),
    );
  }

  async startDraft(): Promise<Draft<E, C>> {
    return new DraftHandle(await this.#write(() => this.#context.core.startDraft()), this.#context);
  }

  async resumeDraft(): Promise<Draft<E, C> | null> {
    const core = await this.#write(() => this.#context.core.resumeDraft());
    return core ? new DraftHandle(core, this.#context) : null;
  }

  async draft(): Promise<DraftState<C> | null> {
    const { core, isRaw } = this.#context;
    const draft = await this.#ask<WireDraft<C> | null>(() => core.draft(isRaw));
    return draft && fromWire(draft);
  }

  followDraft({ signal }: Abortable = {}): AsyncIterableIterator<DraftChange<C> | null> {
    const { core, isRaw, queue } = this.#context;
    const open = () => core.followDraft(isRaw);
    return stoppable((stop) =>
      accumulated(this.#items<WireDraft<C> | null>(open, signal, stop, queue.closing)),
    );
  }

  prepareAttachment(
    data: Blob | BufferSource,
    { type }: { type?: string | undefined } = {},
  ): Promise<Attachment> {
    return prepare(data, type, this.id);
  }

  async attachment(hash: string): Promise<Blob | null> {
    const { core } = this.#context;
    await this.#settled();
    const stored = await callAsync(() => core.attachment(text(hash, "a hash", "InvalidArgument")));
    if (!stored) return null;
    // A Blob for each piece, which the browser may keep out of memory.
    const pieces: Blob[] = [];
    for await (const piece of this.#items<BlobPart>(() => stored.stream()))
      pieces.push(new Blob([piece]));
    return new Blob(pieces, { type: stored.mediaType() });
  }

  attachments(): Promise<AttachmentInfo[]> {
    return this.#ask(() => this.#context.core.attachments());
  }

  info(): Promise<SessionInfo | null> {
    return this.#ask(() => this.#context.core.info());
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

  #documents<T>(name?: string): Promise<SessionDocument<T>[]> {
    return this.#ask(() => this.#context.core.documents(name, this.#context.isRaw));
  }

  import(
    file: ByteSource,
    { replace = false, skipBadLines = false }: ImportLinesOptions = {},
  ): Promise<Imported> {
    const start = () => this.#context.core.startImport(replace, skipBadLines);
    return answer(() => this.#write(async () => (await fill(start(), file, this.id)).finish()));
  }

  check(): Promise<Checkup> {
    return this.#ask(() => this.#context.core.check());
  }

  repair({ dryRun = false, accept = [] }: RepairOptions = {}): Promise<Repaired> {
    const { core } = this.#context;
    return answer(() => this.#write(() => core.repair(dryRun, Float64Array.from(accept))));
  }

  delete(): Promise<boolean> {
    return answer(() => this.#write(() => this.#context.core.delete()));
  }

  #settled(): Promise<void> {
    return this.#context.queue.settled(this.id);
  }

  #write<T>(write: () => Promise<T>): Promise<T> {
    return this.#context.queue.enqueue(this.id, write);
  }

  /** Reads after the writes made so far. */
  async #ask<T>(read: () => Promise<string>): Promise<T> {
    await this.#settled();
    return answer(read);
  }

  #items<T>(
    open: () => CoreFeed,
    ...signals: (AbortSignal | undefined)[]
  ): AsyncGenerator<T, void> {
    return itemsOf(open, () => this.#settled(), signals);
  }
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

function receiptOf({ cursor, ts, setAside }: Updated): Receipt {
  return { seq: parseInt(cursor, 10), ts, cursor, setAside };
}
