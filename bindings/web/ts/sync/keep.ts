// Keeping a store in step: choosing the tab that does the work, and showing how it goes.

import type { Store } from "../types/store.js";
import { copyOf, refusal } from "../values/checks.js";
import { connectionOf } from "./engine.js";
import { Keeper } from "./keeper.js";
import { Statuses, Tabs } from "./statuses.js";
import { type Link, linkOf } from "./transport.js";
import type { SyncOptions, SyncStatus } from "./types.js";
import { Cue } from "./waiting.js";

/** How often a tab that stands by tries for the lock. That involves no network. */
const STANDBY_MS = 250;

/**
 * Keeps the store in step with its hub, from now until the signal aborts, the loop is left or the store is
 * closed. It sends each write at once, and the hub tells it of others'. It goes on through any failure of the
 * network or the hub. Of the tabs or processes that call it on one store, one does the work.
 *
 * The work doesn't wait for the loop, which gets the latest status whenever it asks.
 */
export function keepSynced<E, C>(
  store: Store<E, C>,
  given: SyncOptions,
): AsyncIterableIterator<SyncStatus> {
  const [options, connection] = [copyOf(given), connectionOf(store)];
  if ("dryRun" in options) throw refusal("InvalidArgument", 'there is no option "dryRun" here');
  const [stopper, statuses] = [new AbortController(), new Statuses()];
  const stop = () => {
    stopper.abort();
  };
  const run = async () => {
    const link = await linkOf(store, options);
    if (options.signal?.aborted) return;
    options.signal?.addEventListener("abort", stop);
    // Tabs that sync different things each do their own work.
    const { sessions, newest, secrets = false } = options;
    const name =
      connection.sharedName && JSON.stringify([connection.sharedName, sessions, newest, secrets]);
    const tabs = new Tabs(name, statuses.push.bind(statuses));
    try {
      await whileLeading(link, stopper.signal, statuses, (status) => {
        statuses.push(status);
        tabs.tell(status);
      });
    } finally {
      tabs.close();
      options.signal?.removeEventListener("abort", stop);
    }
  };
  const ended = run()
    .then(
      () => ({}),
      (error: unknown) => (stopper.signal.aborted ? {} : { error }),
    )
    .then((end) => {
      stop();
      forget();
      statuses.end(end);
    });
  const forget = connection.closers.add(() => (stop(), ended));
  const all = statuses.all();
  return {
    next: () => all.next(),
    return: () => (stop(), ended.then(() => all.return())),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

async function whileLeading(
  link: Link,
  signal: AbortSignal,
  statuses: Statuses,
  show: (status: SyncStatus) => void,
) {
  let lead = await link.device.call("lead");
  if (!lead) statuses.push({ state: "syncing", leader: false });
  while (!lead) {
    await new Cue().wait(signal, STANDBY_MS);
    if (signal.aborted) return;
    lead = await link.device.call("lead");
  }
  const keeper = new Keeper(link, show);
  try {
    await keeper.run(signal);
  } finally {
    lead.call("resign");
  }
}
