import { prepare } from "./attachment.js";
import {
  answer,
  array,
  callAsync,
  check,
  cursor,
  eventTexts,
  flag,
  name,
  noOthers,
  number,
  record,
  text,
} from "./boundary.js";
import { call } from "./core.js";
import { accumulated, DraftHandle, fromWire, type WireDraft } from "./draft.js";
import { itemsOf, type Opener, type Signals, stoppable } from "./feed.js";
import { fill } from "./intake.js";
import { type Part, withPart } from "./load.js";
import type { Attachment, AttachmentOptions, StoredAttachment } from "./types/attachment.js";
import type { Draft, DraftChange, DraftState } from "./types/draft.js";
import type { Hit, SessionDocument, SessionInfo } from "./types/info.js";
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
} from "./types/log.js";
import type { Checkup, Repaired, RepairOptions } from "./types/repair.js";
import type { ForkOptions, Session, TrimOptions, Update, Updated } from "./types/session.js";
import { commit, type Context, infoText, withEvents } from "./update.js";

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

  appendAll(events: readonly E[], options?: AppendOptions): Promise<Receipt> {
    // All of this runs before the call returns, so the caller may change the events afterwards.
    return callAsync(() => {
      const { id, core, queue, isRaw } = this.#context;
      if (options === undefined) return queue.append(id, core, [eventTexts(events, isRaw, id)]);
      const { expect, ts, turn, key, attachments, ...others } = record(options);
      noOthers(others);
      check(attachments, Array.isArray(attachments), "attachments", "an array");
      if (attachments) return this.update(withEvents(events, options)).then(receiptOf);
      return queue.append(id, core, [
        eventTexts(events, isRaw, id),
        cursor(expect),
        number(ts, "ts"),
        flag(turn, "turn"),
        name(key, "a retry key"),
      ]);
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

  stream(options?: ReadOptions): AsyncIterableIterator<Page<E>> {
    const { after, limit, salvage, ...others } = record(options);
    const { core, isRaw } = this.#context;
    return this.#items(
      () =>
        call(
          "read",
          core,
          cursor(after),
          number(limit, "limit"),
          flag(salvage, "salvage"),
          false,
          isRaw,
        ),
      others,
    );
  }

  follow(options?: FollowOptions): AsyncIterableIterator<LogRecord<E>> {
    const { after, limit, signal, ...others } = record(options);
    const { core, isRaw, queue } = this.#context;
    const open = () =>
      call("read", core, cursor(after), number(limit, "limit"), false, true, isRaw);
    return stoppable((stop) =>
      recordsOf(this.#items<Page<E>>(open, others, signal, stop, queue.closing), signal),
    );
  }

  async tail(options?: TailOptions): Promise<Page<E>> {
    const { before, limit, bytes, turns, salvage, ...others } = record(options);
    noOthers(others);
    const { core, isRaw } = this.#context;
    return this.#ask(() =>
      call(
        "tail",
        core,
        cursor(before),
        number(limit, "limit"),
        number(bytes, "bytes"),
        number(turns, "turns"),
        flag(salvage, "salvage"),
        isRaw,
      ),
    );
  }

  search(phrase: string, options?: Abortable): AsyncIterableIterator<Hit> {
    const { signal, ...others } = record(options);
    const open = () =>
      call("search", this.#context.core, text(phrase, "the text", "InvalidArgument"));
    return this.#items(() => withPart("tools", open), others, signal);
  }

  update(change: Update<E>): Promise<Updated> {
    return commit(this.#context, (args) => call("update", this.#context.core, args), change);
  }

  replace(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated> {
    return commit(
      this.#context,
      (args) => call("replace", this.#context.core, args),
      withEvents(events, change),
    );
  }

  rewind(to: Cursor | number, change: Update<E> = {}): Promise<Updated> {
    return commit(
      this.#context,
      (args) => call("rewind", this.#context.core, cursor(to) ?? "", args),
      change,
    );
  }

  fork(id: string, options?: ForkOptions): Promise<Session<E, C>> {
    const { core, queue } = this.#context;
    return callAsync(async () => {
      const { at, info, ...others } = record(options);
      noOthers(others);
      const args = [text(id, "a session ID", "InvalidId"), cursor(at), infoText(info, id)] as const;
      // It reads one session and writes another, so it comes after the writes to both.
      const before = queue.settled(id);
      const forked = this.#write("tools", () => before.then(() => call("fork", core, ...args)));
      const fork = await queue.enqueue(id, () => forked);
      return new SessionHandle<E, C>({ ...this.#context, id, core: fork });
    });
  }

  async trim(options: TrimOptions): Promise<number> {
    const { records, bytes, age, ...others } = record(options);
    noOthers(others);
    const { core } = this.#context;
    const trim = () =>
      call("trim", core, number(records, "records"), number(bytes, "bytes"), number(age, "age"));
    return answer(() => this.#write("editing", trim));
  }

  async startDraft(): Promise<Draft<E, C>> {
    const core = await this.#write("editing", () => call("startDraft", this.#context.core));
    return new DraftHandle(core, this.#context);
  }

  async resumeDraft(): Promise<Draft<E, C> | null> {
    const core = await this.#write("editing", () => call("resumeDraft", this.#context.core));
    return core ? new DraftHandle(core, this.#context) : null;
  }

  async draft(): Promise<DraftState<C> | null> {
    const { core, isRaw } = this.#context;
    const draft = await this.#askPart<WireDraft<C> | null>("editing", () =>
      call("draft", core, isRaw),
    );
    return draft && fromWire(draft);
  }

  followDraft(options?: Abortable): AsyncIterableIterator<DraftChange<C> | null> {
    const { signal, ...others } = record(options);
    const { core, isRaw, queue } = this.#context;
    const open = () => withPart("editing", () => call("followDraft", core, isRaw));
    return stoppable((stop) =>
      accumulated(this.#items<WireDraft<C> | null>(open, others, signal, stop, queue.closing)),
    );
  }

  async prepareAttachment(
    data: Blob | BufferSource,
    options?: AttachmentOptions,
  ): Promise<Attachment> {
    const { mediaType, ...others } = record(options);
    noOthers(others);
    return prepare(data, mediaType, this.id);
  }

  async attachment(hash: string): Promise<Blob | null> {
    const find = () =>
      call("attachment", this.#context.core, text(hash, "a hash", "InvalidArgument"));
    await this.#settled();
    const stored = await callAsync(() => withPart("tools", find));
    if (!stored) return null;
    // A Blob for each piece, which the browser may keep out of memory.
    const pieces: Blob[] = [];
    for await (const piece of this.#items<BlobPart>(() => call("stream", stored), {}))
      pieces.push(new Blob([piece]));
    return new Blob(pieces, { type: call("mediaType", stored) });
  }

  attachments(): Promise<StoredAttachment[]> {
    return this.#askPart("tools", () => call("attachments", this.#context.core));
  }

  info(): Promise<SessionInfo | null> {
    return this.#ask(() => call("info", this.#context.core));
  }

  document<T>(name: string): Promise<SessionDocument<T> | null> {
    const { core, isRaw } = this.#context;
    return this.#askPart("editing", () =>
      call("document", core, text(name, "a document's name", "InvalidArgument"), isRaw),
    );
  }

  documents(): Promise<SessionDocument[]> {
    return this.#askPart("editing", () =>
      call("documents", this.#context.core, this.#context.isRaw),
    );
  }

  async import(file: ByteSource, options?: ImportOptions): Promise<Imported> {
    const { replace, skipBadLines, ...others } = record(options);
    noOthers(others);
    const flags = [flag(replace, "replace"), flag(skipBadLines, "skipBadLines")] as const;
    const start = () => call("importLines", this.#context.core, ...flags);
    return answer(() =>
      this.#write("tools", async () => call("finish", await fill(start(), file, this.id))),
    );
  }

  check(): Promise<Checkup> {
    return this.#askPart("tools", () => call("check", this.#context.core));
  }

  async repair(options?: RepairOptions): Promise<Repaired> {
    const { dryRun, accept, ...others } = record(options);
    noOthers(others);
    const seqs = array(accept, "accept").map((seq) => number(seq, "a seq to accept") ?? NaN);
    const repair = () => call("repair", this.#context.core, flag(dryRun, "dryRun"), seqs);
    return answer(() => this.#write("tools", repair));
  }

  delete(): Promise<boolean> {
    const { core, queue } = this.#context;
    return answer(() => queue.enqueue(this.id, () => call("delete", core)));
  }

  #settled(): Promise<void> {
    return this.#context.queue.settled(this.id);
  }

  /** It keeps its place in the queue while its part is fetched. */
  #write<T>(part: Part, write: () => Promise<T>): Promise<T> {
    return this.#context.queue.enqueue(this.id, () => withPart(part, write));
  }

  /** Reads after the writes made so far. */
  async #ask<T>(read: () => Promise<string>): Promise<T> {
    await this.#settled();
    return answer(read);
  }

  #askPart<T>(part: Part, read: () => Promise<string>): Promise<T> {
    return this.#ask(() => withPart(part, read));
  }

  #items<T>(open: Opener, others: object, ...signals: Signals): AsyncGenerator<T, void> {
    return itemsOf(open, others, () => this.#settled(), signals);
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
