// The places at which a session has other versions, as in "‹ 2/3 ›".

import type { Cursor, Session } from "logkeel";

/** One way in which the conversation goes on from a record. */
export interface Version {
  /** The latest branch that goes this way, or none if the live log does. */
  branch: Cursor | undefined;
  /** When its first record was stored. */
  ts: number;
}

/** The versions, oldest first, by the `seq` of the live record that they are versions of. */
export type Alternatives = ReadonlyMap<number, Version[]>;

export async function alternativesOf(session: Session): Promise<Alternatives> {
  const byFirstRecord = new Map<number, Map<Cursor, Version>>();
  const add = async (after: Cursor, branch?: Cursor) => {
    const [first] = (await session.read({ after, branch, limit: 1, salvage: true })).records;
    const seq = parseInt(after, 10) + 1;
    const versions = byFirstRecord.get(seq) ?? new Map<Cursor, Version>();
    if (first) byFirstRecord.set(seq, versions.set(first.cursor, { branch, ts: first.ts }));
  };
  const branches = (await session.branches()).toSorted((a, b) => a.ts - b.ts);
  for (const { from, id } of branches) await add(from, id);
  for (const from of new Set(branches.map(({ from }) => from))) await add(from);
  return new Map(
    Array.from(byFirstRecord, ([seq, versions]) => [
      seq,
      [...versions.values()].sort((a, b) => a.ts - b.ts),
    ]),
  );
}
