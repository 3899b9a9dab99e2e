// The core's feeds, as async iterators and streams.

import { callAsync, check, noOthers } from "./boundary.js";
import { call, type Held } from "./core.js";
import { giveWay } from "./pace.js";

export type Opener = () => Held<"feed"> | Promise<Held<"feed">>;
export type Signals = readonly (AbortSignal | undefined)[];

/**
 * The items of a feed, which starts once `ready` has resolved. It ends quietly when a signal aborts,
 * even in the middle of a wait. `others` are the options that its caller doesn't know.
 */
export async function* itemsOf<T>(
  open: Opener,
  others: object,
  ready: () => Promise<void>,
  signals: Signals = [],
): AsyncGenerator<T, void> {
  noOthers(others);
  for (const signal of signals)
    check(signal, "aborted" in Object(signal), "signal", "an AbortSignal");
  const isAborted = () => signals.some((signal) => signal?.aborted);
  let feed: Held<"feed"> | undefined;
  let stopWaiting: (nothing: undefined) => void;
  const stopped = new Promise<undefined>((resolve) => (stopWaiting = resolve));
  const close = () => {
    feed?.free();
    feed = undefined;
    stopWaiting(undefined);
  };
  try {
    for (const signal of signals) signal?.addEventListener("abort", close);
    if (isAborted()) close();
    feed = await Promise.race([open(), stopped]);
    await Promise.race([ready(), stopped]);
    while (!isAborted()) {
      const item = await callAsync(async () => feed && call("next", feed));
      if (item === undefined) return;
      yield (typeof item === "string" ? JSON.parse(item) : item) as T;
      await giveWay();
    }
  } finally {
    for (const signal of signals) signal?.removeEventListener("abort", close);
    close();
  }
}

/**
 * An iterator that ends as soon as its `return` is called. A generator's own would wait
 * behind a `next` that is waiting for news.
 */
export function stoppable<T>(
  start: (stop: AbortSignal) => AsyncGenerator<T, void>,
): AsyncIterableIterator<T> {
  const stopper = new AbortController();
  const items = start(stopper.signal);
  const end = items.return.bind(items);
  items.return = (value) => {
    stopper.abort();
    return end(value);
  };
  return items;
}

/** A stream that asks for a chunk only when its reader does. */
export function streamOf<T>(chunks: AsyncIterator<T>): ReadableStream<T> {
  return new ReadableStream(
    {
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel() {
        await chunks.return?.();
      },
    },
    { highWaterMark: 0 },
  );
}
