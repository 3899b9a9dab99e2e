// A thread as a session. Its log has the data, and its documents say which records to read, so that
// loading a checkpoint costs the same however many there are.

import { LogkeelError, type Session, type SessionDocument, type Store } from "logkeel";
import type { Packed } from "./packed.js";

/** The document that marks a session as a thread, and holds the thread's ID. */
export const THREAD = "langgraph:thread";
const [CHECKPOINT, LATEST] = ["langgraph:checkpoint:", "langgraph:latest:"];

export interface Address {
  ns: string;
  id: string;
}

/** A channel's value, which later checkpoints share until it changes. */
export interface ValueEvent {
  type: "value";
  channel: string;
  value: Packed;
}

export interface Channel {
  name: string;
  version: string | number;
  /** The `seq` of its value. */
  at: number;
}

export interface CheckpointEvent extends Address {
  type: "checkpoint";
  parent: string | undefined;
  /** Without its values. */
  checkpoint: Packed;
  metadata: Packed;
  channels: Channel[];
}

export interface WritesEvent extends Address {
  type: "writes";
  task: string;
  path: string;
  writes: { index: number; channel: string; value: Packed }[];
}

type Event = ValueEvent | CheckpointEvent | WritesEvent;

/** The records of one checkpoint, by `seq`. Its writes may be stored before it is. */
export interface Entry extends Address {
  at?: number;
  writes: number[];
}

/** What a checkpoint adds to the log. The values that it brings are not among its `channels` yet. */
export interface Addition {
  checkpoint: CheckpointEvent;
  values: { name: string; version: string | number; value: Packed }[];
}

const entryName = ({ ns, id }: Address) => CHECKPOINT + JSON.stringify([ns, id]);

export class Thread {
  readonly id: string;
  readonly #session: Session;

  constructor(store: Store, id: string) {
    this.id = id;
    this.#session = store.sessionFromText(id);
  }

  async latestId(ns: string): Promise<string | undefined> {
    const stored = await this.#session.document<string>(LATEST + ns);
    if (!stored || (await this.#isLive(stored))) return stored?.value;
    const own = (await this.entries()).filter((entry) => entry.ns === ns && entry.at !== undefined);
    return own
      .map(({ id }) => id)
      .sort()
      .at(-1);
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

  /** A document is not live if two devices wrote while apart, and it tells of the records that became a branch. */
  async #isLive({ cursor }: SessionDocument): Promise<boolean> {
    try {
      if (cursor) await this.#session.read({ after: cursor, limit: 0 });
      return true;
    } catch (error) {
      if (error instanceof LogkeelError && error.code === "StaleCursor") return false;
      throw error;
    }
  }

  /** Of an entry that is not live, it keeps the records from before the two histories parted. */
  async #liveEntry(stored: SessionDocument<Entry>): Promise<Entry> {
    if (await this.#isLive(stored)) return stored.value;
    const { ns, id, at, writes } = stored.value;
    const isOwn = async (type: Event["type"], seq: number) => {
      const event = (await this.#eventAt(seq)) as
        Partial<WritesEvent | CheckpointEvent> | undefined;
      return event?.type === type && event.ns === ns && event.id === id;
    };
    const areOwn = await Promise.all(writes.map((seq) => isOwn("writes", seq)));
    const entry = { ns, id, writes: writes.filter((_, index) => areOwn[index]) };
    return at !== undefined && (await isOwn("checkpoint", at)) ? { ...entry, at } : entry;
  }

  async #eventAt(seq: number): Promise<Event | undefined> {
    try {
      const [record] = (await this.#session.read({ after: seq - 1, limit: 1 })).records;
      return record?.seq === seq ? ((record.event as Event | null) ?? undefined) : undefined;
    } catch (error) {
      // The log ends before it.
      if (error instanceof LogkeelError && error.code === "StaleCursor") return undefined;
      throw error;
    }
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
    const session = this.#session.id;
    const problem = `session ${session}: record ${seq} is not the ${type} that the thread had there`;
    throw new LogkeelError("Unreadable", problem, { session });
  }

  async addCheckpoint({ checkpoint, values }: Addition): Promise<void> {
    const { expect, next } = await this.#end();
    const { ns, id } = checkpoint;
    const [entry, latest = ""] = await Promise.all([this.entry(checkpoint), this.latestId(ns)]);
    const added = values.map(({ name, version }, index) => ({ name, version, at: next + index }));
    await this.#session.update({
      expect,
      events: [
        ...values.map(({ name, value }): Event => ({ type: "value", channel: name, value })),
        { ...checkpoint, channels: [...checkpoint.channels, ...added] },
      ],
      documents: {
        [entryName(entry)]: { value: { ...entry, at: next + values.length }, at: "end" },
        ...(id > latest && { [LATEST + ns]: { value: id, at: "end" } }),
        ...(latest === "" && { [THREAD]: { value: this.id } }),
      },
    });
  }

  async addWrites(writes: WritesEvent): Promise<void> {
    const { expect, next } = await this.#end();
    const entry = await this.entry(writes);
    const value: Entry = { ...entry, writes: [...entry.writes, next] };
    await this.#session.update({
      expect,
      events: [writes],
      documents: { [entryName(entry)]: { value, at: "end" } },
    });
  }

  async delete(): Promise<void> {
    await this.#session.delete();
  }

  /** Every change appends, so expecting this end also checks the documents that are read after it. */
  async #end(): Promise<{ expect: string; next: number }> {
    const expect = (await this.#session.info())?.cursor ?? "0";
    return { expect, next: parseInt(expect, 10) + 1 };
  }
}
