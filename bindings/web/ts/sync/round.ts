// One round of sync.

import { errorOf } from "../engine/engine.js";
import type { Store } from "../types/store.js";
import { type Link, linkOf, withDeadline } from "./transport.js";
import type { RoundOptions, SyncReport } from "./types.js";

/**
 * Runs one round, in both directions, after the writes that were made before it. It can be cut anywhere and
 * run again. It rejects if the hub can't be reached or refuses the round. A session that fails is only reported.
 *
 * The first round binds the store to the hub's account, and raises it to format 2, which 1.0 refuses.
 */
export async function sync<E, C>(store: Store<E, C>, options: RoundOptions): Promise<SyncReport> {
  return runRound(await linkOf(store, options), { signal: options.signal });
}

interface Round {
  signal: AbortSignal | undefined;
  /** Looks only at what the device has been told of. */
  catchUp?: boolean;
  /** Called before each request, and with what was done if the round then fails. */
  onProgress?: (report: SyncReport) => void;
}

export async function runRound(
  link: Link,
  { signal, catchUp, onProgress }: Round,
): Promise<SyncReport> {
  const round = link.device.call("round", { catchUp });
  const requests = round.call("requests");
  const report = () => {
    const { problems, ...others } = round.call("report");
    return { ...others, problems: problems.map((one) => ({ ...one, error: errorOf(one.error) })) };
  };
  try {
    for (let request; (request = await requests.call("next"));) {
      const body = request as Uint8Array<ArrayBuffer>;
      onProgress?.(report());
      const answer = await withDeadline(link.timeoutMs, signal, async (signal) =>
        (await link.post(body, signal)).arrayBuffer(),
      );
      round.call("receive", { bytes: new Uint8Array(answer) });
    }
    return report();
  } catch (error) {
    onProgress?.(report());
    throw error;
  } finally {
    requests.call("stop");
  }
}
