// The end of a log, which grows forward by itself and backward when asked.

import type { Cursor, LogRecord, Session } from "logkeel";
import { hasMovedOn, isHistoryChange } from "./follow.js";
import { JobQueue, uncontended } from "./order.js";

export interface Window<E> {
  records: readonly LogRecord<E>[];
  hasOlder: boolean;
  loadOlder: () => void;
}

interface Loaded<E> {
  session: Session<E>;
  records: LogRecord<E>[];
  hasOlder: boolean;
  cursor: Cursor;
}

/** It asks for one record more, to learn whether there are older ones. */
async function tail<E>(session: Session<E>, limit: number, before?: Cursor): Promise<Loaded<E>> {
  const { records, cursor } = await session.tail({ limit: limit + 1, before });
  const hasOlder = records.length > limit;
  return { session, records: hasOlder ? records.slice(1) : records, hasOlder, cursor };
}

/** Shows each state of the window, until it is stopped or fails. */
export async function followWindow<E>(
  open: () => Session<E>,
  pageSize: number,
  show: (window: Window<E>) => void,
  signal: AbortSignal,
): Promise<void> {
  const jobs = new JobQueue();
  const start = (limit: number) => uncontended(() => tail(open(), Math.max(limit, pageSize)));
  let loaded = await start(pageSize);
  let fail: (error: unknown) => void;
  const failure = new Promise<never>((_, reject) => (fail = reject));

  const advance = (step: () => Promise<Loaded<E>>) =>
    jobs.take(async () => {
      loaded = await step().catch((error: unknown) => {
        if (!isHistoryChange(error)) throw error;
        return start(loaded.records.length);
      });
      publish();
    });

  async function withNewer(): Promise<Loaded<E>> {
    const { records, cursor } = await loaded.session.read({ after: loaded.cursor });
    return { ...loaded, records: loaded.records.concat(records), cursor };
  }

  async function withOlder(first: Cursor | undefined): Promise<Loaded<E>> {
    if (!loaded.hasOlder || loaded.records[0]?.cursor !== first) return loaded;
    const { records, hasOlder } = await tail(loaded.session, pageSize, first);
    return { ...loaded, records: records.concat(loaded.records), hasOlder };
  }

  function publish(): void {
    const { records, hasOlder } = loaded;
    const loadOlder = () => void advance(() => withOlder(records[0]?.cursor)).catch(fail);
    show({ records, hasOlder, loadOlder });
  }

  async function keepUp(): Promise<void> {
    while (await hasMovedOn(loaded.session, loaded.cursor, signal)) await advance(withNewer);
  }

  publish();
  await Promise.race([keepUp(), failure]);
}
