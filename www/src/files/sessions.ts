// Storing a log or a chat: as a new session, or as what is new to the one that an earlier drop made.

import { type InfoChange, openStore, type Session, type SessionInfo, type Store } from "logkeel";
import { LEFT_OUT } from "../conversation/rows.js";
import { newId } from "../state/route.js";
import { titleFrom } from "../state/store.js";
import { fields } from "../values.js";
import type { Dropped } from "./dropped.js";
import { leftOutOf } from "./left-out.js";

/** What the reader says of a log or a chat. Only a chat has `events`. */
export interface Facts {
  id: string | null;
  title: string | null;
  cwd: string | null;
  parent: string | null;
  lastActive: number | null;
  events: string[];
}

export interface Stored {
  id: string;
  isNew: boolean;
  added: number;
  /** How many damaged lines were left out. */
  damaged: number;
}

export class Sessions {
  readonly #store: Store;
  /** By ID, the end of the work on it, since two files of one drop may want the same. */
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(store: Store) {
    this.#store = store;
  }

  storeChat(chat: Facts, dropped: Dropped): Promise<Stored> {
    const source = { file: dropped.file.name, id: chat.id, updated: (chat.lastActive ?? 0) * 1000 };
    const ts = chat.lastActive ?? undefined;
    return this.#place(chat.id ?? nameOf(dropped), async (session, info) => {
      const stored = (added: number) => ({ id: session.id, isNew: !info, added, damaged: 0 });
      if (!info) {
        await session.raw.update({
          events: chat.events,
          ts,
          info: { ...infoOf(chat, dropped), source },
        });
        return stored(chat.events.length);
      }
      const earlier = fields(info.source);
      if (earlier.id !== chat.id) return undefined;
      if (Number(earlier.updated) > source.updated) return stored(0);
      // A message that has changed is stored again, and its last copy counts.
      const known = new Set((await session.raw.read()).records.map(({ event }) => event));
      const events = chat.events.filter((event) => !known.has(event));
      if (events.length > 0)
        await session.raw.update({
          events,
          ts,
          expect: info.cursor,
          info: { source: { ...earlier, ...source } },
        });
      return stored(events.length);
    });
  }

  storeLog(facts: Facts, dropped: Dropped, read: () => AsyncIterable<Uint8Array>): Promise<Stored> {
    const { file } = dropped;
    return this.#place(nameOf(dropped), async (session, info) => {
      if (info) return extend(session, info, read());
      const imported = await session.import(read(), { skipBadLines: true });
      const leftOut = await leftOutOf(imported, file);
      await session.update({
        info: { ...infoOf(facts, dropped), source: { file: file.name, lines: imported.records } },
        documents: leftOut.length > 0 ? { [LEFT_OUT]: { value: leftOut } } : {},
      });
      const damaged = imported.skipped.count + Number(imported.torn > 0);
      return { id: session.id, isNew: true, added: imported.records, damaged };
    });
  }

  /** Tries the IDs `name`, `name-2` and so on, until `store` takes one. */
  #place(
    name: string,
    store: (session: Session, info: SessionInfo | null) => Promise<Stored | undefined>,
  ): Promise<Stored> {
    const id = idFrom(name);
    const work = async () => {
      for (let copy = 1; ; copy++) {
        const session = this.#store.session(copy === 1 ? id : `${id}-${copy}`);
        const stored = await store(session, await session.info());
        if (stored) return stored;
      }
    };
    const placing = (this.#queues.get(id) ?? Promise.resolve()).then(work, work);
    this.#queues.set(id, placing);
    return placing;
  }
}

/** Adds the log's new lines to `session`, if that was made from an earlier or a later copy of the log. */
async function extend(
  session: Session,
  info: SessionInfo,
  log: AsyncIterable<Uint8Array>,
): Promise<Stored | undefined> {
  const source = fields(info.source);
  const taken = typeof source.lines === "number" ? source.lines : info.records;
  if (taken === 0) return undefined;
  const memory = await openStore(newId(), { backend: "memory" });
  try {
    const copy = memory.session("copy").raw;
    const { records, skipped, torn } = await copy.import(log, { skipBadLines: true });
    if (!(await isAmong(eventsOf(copy, taken), eventsOf(session.raw)))) return undefined;
    const added = Math.max(records - taken, 0);
    // The command would add the same lines again to a session that it imported.
    if (added > 0 && source.format) return undefined;
    if (added > 0) {
      const events = (await copy.read({ after: taken })).records.map(({ event }) => event);
      await session.raw.update({
        events,
        expect: info.cursor,
        info: { source: { ...source, lines: records } },
      });
    }
    return { id: session.id, isNew: false, added, damaged: skipped.count + Number(torn > 0) };
  } finally {
    await memory.close();
  }
}

async function* eventsOf(
  session: Session<string, string>,
  limit?: number,
): AsyncGenerator<string, void> {
  for await (const { records } of session.stream({ limit, salvage: true }))
    for (const { event } of records) yield event;
}

/** Whether `all` has each of `some`, in order. The user may have gone on with the chat in between. */
async function isAmong(
  some: AsyncGenerator<string, void>,
  all: AsyncIterable<string>,
): Promise<boolean> {
  let wanted = await some.next();
  for await (const event of all) if (event === wanted.value) wanted = await some.next();
  await some.return();
  return wanted.done === true;
}

/** The file's name, less the number that a browser gives a second download. Some programs name only the folder. */
function nameOf({ file, folder }: Dropped): string {
  const stem = file.name.replace(/( ?\(\d+\))?\.[^.]*$/, "");
  return folder !== undefined && ["events", "transcript"].includes(stem) ? folder : stem;
}

function idFrom(name: string): string {
  return name.replace(/[^\w-]+/g, "-").slice(0, 150) || "log";
}

function infoOf({ title, cwd, parent }: Facts, { file }: Dropped): InfoChange {
  return {
    title: title ?? titleFrom(file.name),
    custom: cwd ? { cwd } : undefined,
    // A subagent has no record in common with its parent.
    parent: parent ? { id: idFrom(parent), cursor: "0-00000000" } : undefined,
  };
}
