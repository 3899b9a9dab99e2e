// Reading any stretch of a session as rows.

import type { Cursor, LogRecord, Page, Session } from "logkeel";
import type { Row } from "./blocks.js";
import { Branch } from "./branch.js";
import type { Reading } from "./item.js";
import { read } from "./read.js";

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

const SCAN_RECORDS = 200;

function readingOf({ event }: LogRecord<string>): Reading {
  return read(JSON.parse(event));
}

/** It holds for one history: make another after a rewind. */
export class Reader {
  readonly session: Session<string, string>;
  readonly #leftOut: LeftOut[];
  #walk: { branch: Branch; from: number; reached: number } | undefined;

  private constructor(session: Session<string, string>, leftOut: LeftOut[]) {
    this.session = session;
    this.#leftOut = leftOut;
  }

  static async open(session: Session): Promise<Reader> {
    const stored = await session.document<LeftOut[]>(LEFT_OUT);
    return new Reader(session.raw, Array.isArray(stored?.value) ? stored.value : []);
  }

  async before(limit: number, before?: Cursor | number): Promise<Stretch> {
    return this.#stretchOf(await this.session.tail({ limit, before, salvage: true }));
  }

  async after(limit: number, after: Cursor | number): Promise<Stretch> {
    return this.#stretchOf(await this.session.read({ limit, after, salvage: true }));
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

    const rows = records.map((record, index): Row => {
      const { seq, ts, cursor, event: json, gap } = record;
      const from =
        records[index - 1]?.seq ?? Math.min(seq - 1, ...damage.map(({ after }) => after));
      const repaired = gap ? [`${gap} lost to damage that has been repaired`] : [];
      return {
        ...readingOf(record),
        seq,
        ts,
        cursor,
        json,
        damage: [...between(from, seq), ...repaired],
        isAbandoned: false,
      };
    });
    const linked = rows.filter(({ link }) => link);
    const [first, last] = [linked[0], linked.at(-1)];
    if (first && last) {
      const { abandoned } = await this.#branchOver(first.seq, last.seq);
      for (const row of linked) row.isAbandoned = abandoned.has(row.seq);
    }
    const end = parseInt(cursor, 10);
    return { rows, cursor, damage: between(end, end + 1) };
  }

  async #branchOver(first: number, last: number): Promise<Branch> {
    if (!this.#walk || this.#walk.from < last)
      this.#walk = { branch: new Branch(), from: 0, reached: Infinity };
    const walk = this.#walk;
    while (walk.reached > 0 && (walk.reached > first || !walk.branch.isSettled)) {
      const before = walk.reached === Infinity ? undefined : walk.reached;
      const { records } = await this.session.tail({ limit: SCAN_RECORDS, before, salvage: true });
      for (const record of records.toReversed())
        walk.branch.takeEarlier(record.seq, readingOf(record));
      walk.from ||= records.at(-1)?.seq ?? 0;
      walk.reached = records[0]?.seq ?? 0;
      if (records.length === 0) walk.branch.reachStart();
    }
    return walk.branch;
  }
}
