// Reading any stretch of a session as rows.

import type { Cursor, Page, Session } from "logkeel";
import { store } from "../state/store.js";
import type { Row } from "./blocks.js";
import { type Entries, entriesOf } from "./entries.js";

/** The document in which an import notes the lines that it left out. */
export const LEFT_OUT = "app:left-out";

export interface LeftOut {
  /** The record that it came after. */
  after: number;
  text: string;
}

export interface Stretch {
  rows: Row[];
  cursor: Cursor;
  /** What was lost or damaged after its last record. */
  damage: string[];
}

/** It holds for one history: make another after a rewind. */
export class Rows {
  readonly #session: Session<string, string>;
  readonly #branch: Cursor | undefined;
  readonly #leftOut: LeftOut[];
  readonly #entries: Entries;

  private constructor(
    session: Session,
    branch: Cursor | undefined,
    leftOut: LeftOut[],
    entries: Entries,
  ) {
    this.#session = session.raw;
    this.#branch = branch;
    this.#leftOut = leftOut;
    this.#entries = entries;
  }

  /** With no `branch`, it reads the live log. */
  static async open(session: Session, branch?: Cursor): Promise<Rows> {
    const [stored, entries] = await Promise.all([
      session.document<LeftOut[]>(LEFT_OUT),
      entriesOf(await store, session.raw, branch),
    ]);
    return new Rows(session, branch, Array.isArray(stored?.value) ? stored.value : [], entries);
  }

  async before(limit: number, before?: Cursor | number): Promise<Stretch> {
    return this.#stretchOf(
      await this.#session.tail({ limit, before, branch: this.#branch, salvage: true }),
    );
  }

  async after(limit: number, after: Cursor | number): Promise<Stretch> {
    return this.#stretchOf(
      await this.#session.read({ limit, after, branch: this.#branch, salvage: true }),
    );
  }

  async #stretchOf({ records, damage, cursor }: Page<string>): Promise<Stretch> {
    const losses = [
      ...this.#leftOut,
      ...damage.map(({ after, offset, cause }) => ({
        after,
        text: `Damage at byte ${offset}: ${cause}`,
      })),
    ];
    const between = (from: number, to: number) =>
      losses.filter(({ after }) => after >= from && after < to).map(({ text }) => text);

    const entries = await this.#entries.of(records);
    const rows = records.map((record, index): Row => {
      const { seq, ts, cursor, event: json, gap } = record;
      const from =
        records[index - 1]?.seq ?? Math.min(seq - 1, ...damage.map(({ after }) => after));
      const repaired = gap ? [`${gap} lost to damage that has been repaired`] : [];
      return {
        entries: entries[index] ?? [],
        seq,
        ts,
        cursor,
        json,
        damage: [...between(from, seq), ...repaired],
      };
    });
    const end = parseInt(cursor, 10);
    return { rows, cursor, damage: between(end, end + 1) };
  }
}
