// A thread as a session. Its log has the data, and its documents say which records to read, so that
// loading a checkpoint costs the same however many there are.

import {
  type Cursor,
  type DocumentChange,
  LogkeelError,
  type LogRecord,
  type Page,
  type Session,
  type SessionDocument,
  type Store,
} from "logkeel";
import { hasCode } from "../shared/order.js";
import type {
  Address,
  CheckpointEvent,
  Entry,
  Event,
  ItemsEvent,
  ValueEvent,
  WritesEvent,
} from "./events.js";
import { oldestFirst } from "./order.js";

/** The document that marks a session as a thread, and holds the thread's ID. */
export const THREAD = "langgraph:thread";
const [CHECKPOINT, LATEST] = ["langgraph:checkpoint:", "langgraph:latest:"];
/** The document that was taken at the end of the log that the last pruning left. */
const PRUNED = "langgraph:pruned";
const SEARCH_PAGE_RECORDS = 16;

/** Where a log ends. Every change appends, so expecting this also checks the documents that are read after it. */
export interface End {
  expect: Cursor;
  /** The `seq` of the next record. */
  next: number;
  bytes: number;
}

const entryName = ({ ns, id }: Address) => CHECKPOINT + JSON.stringify([ns, id]);
const atEnd = (value: unknown): DocumentChange => ({ value, at: "end" });

export class Thread {
  readonly id: string;
  readonly #session: Session;

  private constructor(store: Store, id: string) {
    this.id = id;
    this.#session = store.sessionFromText(id);
  }

  static async open(store: Store, id: string): Promise<Thread> {
    const thread = new Thread(store, id);
    const pruned = await thread.#session.document(PRUNED);
    if (pruned && !(await thread.isLive(pruned.cursor))) await thread.#indexAnew();
    return thread;
  }

  /** After a sync, the log may be the hub's, while the documents are those of a device that pruned its own. */
  async #indexAnew(): Promise<void> {
    const [{ expect }, entries] = [await this.end(), new Map<string, Entry>()];
    for await (const { records } of this.#session.stream())
      for (const { seq, event } of records as LogRecord<Event | null>[]) {
        if (event?.type !== "checkpoint" && event?.type !== "writes") continue;
        const entry = entries.get(entryName(event)) ?? { ns: event.ns, id: event.id, writes: [] };
        if (event.type === "writes") entry.writes.push(seq);
        else entry.at = seq;
        entries.set(entryName(event), entry);
      }
    const documents = await this.#indexOf(oldestFirst([...entries.values()]));
    await this.#session.update({ expect, documents: { ...documents, [PRUNED]: { remove: true } } });
  }

  /** The changes that make these all of the thread's entries. They are in the log's order. */
  async #indexOf(entries: Entry[]): Promise<Record<string, DocumentChange>> {
    const documents: Record<string, DocumentChange> = {};
    for (const { name } of await this.#session.documents())
      if (name.startsWith(CHECKPOINT) || name.startsWith(LATEST))
        documents[name] = { remove: true };
    for (const entry of entries) {
      documents[entryName(entry)] = atEnd(entry);
      if (entry.at !== undefined) documents[LATEST + entry.ns] = atEnd(entry.id);
    }
    return documents;
  }

  /** The checkpoint that was stored last. IDs come from a clock, so they don't tell. */
  async latest(ns: string): Promise<Entry | undefined> {
    const id = await this.#latestId(ns);
    const entry = id === undefined ? undefined : await this.entry({ ns, id });
    // Another process may have gone on, and pruned that one.
    if (entry && entry.at === undefined && (await this.#latestId(ns)) !== id) throw this.#changed();
    return entry;
  }

  #changed(): LogkeelError {
    return new LogkeelError("Conflict", "the thread has changed", { session: this.#session.id });
  }

  async #latestId(ns: string): Promise<string | undefined> {
    const stored = await this.#session.document<string>(LATEST + ns);
    if (!stored || (await this.isLive(stored.cursor))) return stored?.value;
    for (let before: Cursor | undefined; ;) {
      const { records }: Page = await this.#session.tail({ limit: SEARCH_PAGE_RECORDS, before });
      const events = records.map(({ event }) => event as Partial<CheckpointEvent> | null);
      const found = events.findLast((event) => event?.type === "checkpoint" && event.ns === ns);
      if (found || !records[0]) return found?.id;
      before = records[0].cursor;
    }
  }

  async entry(address: Address): Promise<Entry> {
    const stored = await this.#session.document<Entry>(entryName(address));
    return stored ? this.#liveEntry(stored) : { ns: address.ns, id: address.id, writes: [] };
  }

  async entries(): Promise<Entry[]> {
    const documents = (await this.#session.documents()) as SessionDocument<Entry>[];
    // The copy that sync keeps of a document has a longer name.
    const stored = documents.filter(
      ({ name, value }) => name.startsWith(CHECKPOINT) && name === entryName(value),
    );
    return Promise.all(stored.map((document) => this.#liveEntry(document)));
  }

  /**
   * A document may tell of records that became a branch, when two devices wrote while apart. Those of release
   * 1.0.0 have no cursor, so any of them may.
   */
  async isLive(cursor: Cursor | null): Promise<boolean> {
    return cursor !== null && (await this.#recordsAfter(cursor, 0)) !== undefined;
  }

  /** Of an entry that may not be live, it keeps the records that are. */
  async #liveEntry(stored: SessionDocument<Entry>): Promise<Entry> {
    if (await this.isLive(stored.cursor)) return stored.value;
    const { ns, id, at, writes } = stored.value;
    const isOwn = async (type: Event["type"], seq: number) => {
      const event = (await this.#eventAt(seq)) as
        Partial<WritesEvent | CheckpointEvent> | undefined;
      return event?.type === type && event.ns === ns && event.id === id;
    };
    const areOwn = await Promise.all(writes.map((seq) => isOwn("writes", seq)));
    const entry = { ns, id, writes: writes.filter((_, index) => areOwn[index]) };
    if (at !== undefined && (await isOwn("checkpoint", at))) return { ...entry, at };
    // Otherwise a checkpoint that another process has just moved, by pruning, would pass for missing.
    if ((await this.#session.document(stored.name))?.version === stored.version) return entry;
    throw this.#changed();
  }

  /** `undefined` if the log lacks the record `after`. */
  async #recordsAfter(after: Cursor | number, limit: number): Promise<LogRecord[] | undefined> {
    try {
      return (await this.#session.read({ after, limit })).records;
    } catch (error) {
      if (hasCode(error, ["StaleCursor", "Trimmed"])) return undefined;
      throw error;
    }
  }

  async #eventAt(seq: number): Promise<Event | undefined> {
    const [record] = (await this.#recordsAfter(seq - 1, 1)) ?? [];
    return record?.seq === seq ? ((record.event as Event | null) ?? undefined) : undefined;
  }

  async checkpoint({ at }: Entry): Promise<CheckpointEvent | undefined> {
    return at === undefined ? undefined : this.event("checkpoint", at);
  }

  async event<Type extends Event["type"]>(
    type: Type,
    seq: number,
  ): Promise<Event & { type: Type }> {
    const event = await this.#eventAt(seq);
    if (event?.type === type) return event as Event & { type: Type };
    throw this.unreadable(seq, type);
  }

  unreadable(seq: number, type: Event["type"]): LogkeelError {
    const session = this.#session.id;
    const problem = `session ${session}: record ${seq} is not the ${type} that the thread had there`;
    return new LogkeelError("Unreadable", problem, { session });
  }

  /** A channel's values among the records from `first` to `last`. It parses no other record. */
  async *valuesOf(
    channel: string,
    first: number,
    last: number,
  ): AsyncGenerator<LogRecord<ValueEvent | ItemsEvent>> {
    const starts = ["value", "items"].map((type) => JSON.stringify({ type, channel }).slice(0, -1));
    const pages = this.#session.raw.stream({ after: first - 1, limit: last - first + 1 });
    for await (const { records } of pages)
      for (const record of records)
        if (starts.some((start) => record.event.startsWith(start)))
          yield { ...record, event: JSON.parse(record.event) as ValueEvent | ItemsEvent };
  }

  async end(): Promise<End> {
    const { cursor = "0", bytes = 0 } = (await this.#session.info()) ?? {};
    return { expect: cursor, next: parseInt(cursor, 10) + 1, bytes };
  }

  /** Appends a checkpoint after the `values` that it brings. */
  async addCheckpoint(end: End, values: Event[], checkpoint: CheckpointEvent): Promise<void> {
    const { ns, id } = checkpoint;
    const [entry, latest] = await Promise.all([this.entry(checkpoint), this.#latestId(ns)]);
    await this.#session.update({
      expect: end.expect,
      events: [...values, checkpoint],
      documents: {
        [entryName(entry)]: atEnd({ ...entry, at: end.next + values.length }),
        [LATEST + ns]: atEnd(id),
        ...(latest === undefined && { [THREAD]: { value: this.id } }),
      },
    });
  }

  async addWrites({ expect, next }: End, writes: WritesEvent): Promise<void> {
    const entry = await this.entry(writes);
    await this.#session.update({
      expect,
      events: [writes],
      documents: { [entryName(entry)]: atEnd({ ...entry, writes: [...entry.writes, next] }) },
    });
  }

  /** Makes these all of the thread's records and entries, in one commit. The entries are in the log's order. */
  async replace({ expect }: End, events: Event[], entries: Entry[]): Promise<void> {
    const documents = { ...(await this.#indexOf(entries)), [PRUNED]: atEnd(true) };
    await this.#session.replace(events, { expect, documents });
  }

  async delete(): Promise<void> {
    await this.#session.delete();
  }
}
