// The part of a session that is in the page. It slides, so a long session costs what a short one does.

import type { Cursor, Session } from "logkeel";
import { blocksOf, type Row } from "../conversation/blocks.js";
import { Rows } from "../conversation/rows.js";
import { noteHistoryChange } from "./revision.js";
import type { Route } from "./route.js";
import { hasCode } from "./store.js";

const PAGE_RECORDS = 60;
/** Several screens. A window sheds records only while it keeps as many things to show. */
const ENOUGH_BLOCKS = 180;
/** While the user reads further up, new records are added and none is shed, until it has this many. */
const MOST_RECORDS_WHILE_READING = 1000;

export interface View {
  rows: Row[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** What was lost or damaged after the last record. */
  damage: string[];
  /** Counts the times that it was loaded anew, and says at which record: by default the last. */
  load: { count: number; at: number | undefined };
}

export const EMPTY: View = {
  rows: [],
  hasOlder: false,
  hasNewer: false,
  damage: [],
  load: { count: 0, at: undefined },
};

export function isHistoryChange(error: unknown): boolean {
  return hasCode(error, "StaleCursor", "Trimmed", "Deleted", "NotFound");
}

export class SlidingWindow {
  readonly #open: () => Session;
  readonly #isRaw: boolean;
  readonly #show: (view: View) => void;
  #branch: Cursor | undefined;
  #reader: Rows | undefined;
  #view = EMPTY;
  #turn: Promise<unknown> = Promise.resolve();
  /** Whether the user is at the end. If not, new records push out no old one, so that nothing moves under their eyes. */
  #isAtEnd = true;

  constructor(open: () => Session, isRaw: boolean, show: (view: View) => void) {
    this.#open = open;
    this.#isRaw = isRaw;
    this.#show = show;
  }

  /** Loads the records at a place, and keeps up with the live log until `signal` aborts. */
  async follow({ at, branch }: Route, signal: AbortSignal): Promise<void> {
    let session = this.#open();
    let end = await endOf(session);
    if (signal.aborted) return;
    this.#branch = branch;
    await this.load(at);
    while (!branch) {
      try {
        const records = session.follow({ after: end, limit: 1, signal });
        if ((await records.next()).done) return;
        await records.return?.();
        end = await endOf(session);
        await this.catchUp();
      } catch (error) {
        // A damaged end can't be followed. It is shown where it is.
        if (hasCode(error, "Damaged")) return;
        if (!isHistoryChange(error)) throw error;
        noteHistoryChange();
        end = await endOf((session = this.#open()));
        await this.#reloadUnless(signal);
      }
    }
  }

  async #reloadUnless(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) await this.load();
  }

  /** Takes in the records that were added, if it reaches to the end. */
  catchUp(): Promise<void> {
    const { rows, hasNewer } = this.#view;
    const hasRoom = this.#isAtEnd || rows.length < MOST_RECORDS_WHILE_READING;
    return hasRoom && !hasNewer
      ? this.newer(this.#isAtEnd)
      : this.#step(() => ({ hasNewer: true }));
  }

  noteIsAtEnd(isAtEnd: boolean): void {
    this.#isAtEnd = isAtEnd;
  }

  load(at?: number): Promise<void> {
    return this.#step(async () => {
      const reader = (this.#reader = await Rows.open(this.#open(), this.#branch));
      const load = { count: this.#view.load.count + 1, at };
      const later = at === undefined ? undefined : await reader.after(PAGE_RECORDS, at - 1);
      if (later?.rows[0]) {
        // The record may be a result, which is shown with its call.
        const earlier = await reader.before(PAGE_RECORDS, later.rows[0].cursor);
        return {
          ...later,
          rows: [...earlier.rows, ...later.rows],
          hasOlder: true,
          hasNewer: true,
          load,
        };
      }
      const { rows, damage } = await reader.before(PAGE_RECORDS);
      return { rows, damage, hasOlder: rows.length === PAGE_RECORDS, hasNewer: false, load };
    });
  }

  older(): Promise<void> {
    return this.#slide(async (reader, { rows, hasOlder }) => {
      if (!hasOlder) return {};
      const earlier = (await reader.before(PAGE_RECORDS, rows[0]?.cursor)).rows;
      const all = [...earlier, ...rows];
      const kept = this.#shed(all, all.slice(0, -PAGE_RECORDS));
      return {
        rows: kept,
        hasOlder: earlier.length === PAGE_RECORDS,
        ...(kept !== all && { hasNewer: true }),
      };
    });
  }

  newer(maySlide = true): Promise<void> {
    return this.#slide(async (reader, { rows }) => {
      const { rows: later, damage } = await reader.after(PAGE_RECORDS, rows.at(-1)?.cursor ?? 0);
      const all = [...rows, ...later];
      const kept = maySlide ? this.#shed(all, all.slice(PAGE_RECORDS)) : all;
      return {
        rows: kept,
        damage,
        hasNewer: later.length === PAGE_RECORDS,
        ...(kept !== all && { hasOlder: true }),
      };
    });
  }

  #shed(all: Row[], fewer: Row[]): Row[] {
    return (this.#isRaw ? fewer : blocksOf(fewer)).length >= ENOUGH_BLOCKS ? fewer : all;
  }

  async #slide(change: (reader: Rows, view: View) => Promise<Partial<View>>): Promise<void> {
    try {
      await this.#step(() => (this.#reader ? change(this.#reader, this.#view) : {}));
    } catch (error) {
      if (!isHistoryChange(error)) throw error;
      await this.load();
    }
  }

  #step(change: () => Partial<View> | Promise<Partial<View>>): Promise<void> {
    const step = async () => {
      const changes = await change();
      this.#show((this.#view = { ...this.#view, ...changes }));
    };
    return (this.#turn = this.#turn.then(step, step));
  }
}

async function endOf(session: Session): Promise<Cursor> {
  return (await session.tail({ limit: 1, salvage: true })).cursor;
}
