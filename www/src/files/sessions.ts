// Storing a log or a chat: as a new session, or as what is new to the one that an earlier drop made.

import {
  type Imported,
  type InfoChange,
  openStore,
  type ReadOptions,
  type Session,
  type SessionInfo,
  type Store,
  type Update,
} from "logkeel";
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
    // Claude Code's subagents have their parent's ID.
    const name = facts.id !== null && facts.id !== facts.parent ? facts.id : nameOf(dropped);
    return this.#place(name, async (session, info) => {
      if (info)
        return extend(session, info, read(), (imported) =>
          description(imported, facts, dropped, info),
        );
      const imported = await session.import(read(), { skipBadLines: true });
      await session.raw.update(await description(imported, facts, dropped, null));
      return { id: session.id, isNew: true, added: imported.records, damaged: damagedIn(imported) };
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

/** What is stored beside a log's records, for a raw session. */
type Description = Pick<Update, "info" | "documents">;

async function description(
  imported: Imported,
  facts: Facts,
  dropped: Dropped,
  stored: SessionInfo | null,
): Promise<Description> {
  const leftOut = await leftOutOf(imported, dropped.file);
  const source = { file: dropped.file.name, scope: nameOf(dropped), lines: imported.records };
  const info = infoOf(facts, dropped);
  return {
    info: { ...info, title: stored?.title ?? info.title, source },
    documents:
      leftOut.length > 0 || stored ? { [LEFT_OUT]: { value: JSON.stringify(leftOut) } } : {},
  };
}

function damagedIn({ skipped, torn }: Imported): number {
  return skipped.count + Number(torn > 0);
}

/** Adds the log's new lines to `session`, if that was made from an earlier or a later copy of the log. */
async function extend(
  session: Session,
  info: SessionInfo,
  log: AsyncIterable<Uint8Array>,
  describe: (imported: Imported) => Promise<Description>,
): Promise<Stored | undefined> {
  const source = fields(info.source);
  const taken = typeof source.lines === "number" ? source.lines : info.records;
  if (taken === 0) return undefined;
  const memory = await openStore(newId(), { backend: "memory" });
  try {
    const copy = memory.session("copy").raw;
    const imported = await copy.import(log, { skipBadLines: true });
    if (!(await hasAll(session.raw, () => eventsOf(copy, { limit: taken })))) return undefined;
    const added = Math.max(imported.records - taken, 0);
    // The command would add the same lines again.
    if (added > 0 && source.format)
      throw new Error("its session came from logkeel import, so run that to add the new lines");
    // A session has no source if the page closed just after its records were stored.
    if (added > 0 || !info.source) {
      const events = (await copy.read({ after: Math.min(taken, imported.records) })).records.map(
        ({ event }) => event,
      );
      await session.raw.update({ events, expect: info.cursor, ...(await describe(imported)) });
    }
    return { id: session.id, isNew: false, added, damaged: damagedIn(imported) };
  } finally {
    await memory.close();
  }
}

/** Whether the live log or a branch has these events. */
async function hasAll(
  session: Session<string, string>,
  events: () => AsyncGenerator<string, void>,
): Promise<boolean> {
  for (const branch of [undefined, ...(await session.branches())])
    if (await isAmong(events(), eventsOf(session, { branch: branch?.id }))) return true;
  return false;
}

async function* eventsOf(
  session: Session<string, string>,
  options: ReadOptions,
): AsyncGenerator<string, void> {
  for await (const { records } of session.stream({ ...options, salvage: true }))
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
