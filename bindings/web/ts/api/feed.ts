// The engine's feeds, as async iterators and streams.

import type { Base, Ref } from "../engine/engine.js";
import { refusal } from "../values/checks.js";
import type { Closers } from "./closers.js";
import { giveWay } from "./pace.js";

export type OpenFeed<T> = () => Ref<"Feed", Base, T> | Promise<Ref<"Feed", Base, T>>;
export type Signal = AbortSignal | null | undefined;

/**
 * The items of a feed, which starts once `ready` has resolved. It ends quietly when a signal aborts, even in
 * the middle of a wait.
 */
export async function* itemsOf<T>(
  open: OpenFeed<T>,
  ready: () => Promise<void>,
  ...signals: Signal[]
): AsyncGenerator<T, void> {
  if (signals.some((signal) => !("aborted" in Object(signal ?? { aborted: false }))))
    throw refusal("InvalidArgument", "signal must be an AbortSignal");
  const isAborted = () => signals.some((signal) => signal?.aborted);
  let feed: Ref<"Feed", Base, T> | undefined;
  let stopWaiting: (nothing: undefined) => void;
  const stopped = new Promise<undefined>((resolve) => (stopWaiting = resolve));
  const close = () => {
    feed?.call("stop");
    feed = undefined;
    stopWaiting(undefined);
  };
  try {
    for (const signal of signals) signal?.addEventListener("abort", close);
    if (isAborted()) close();
    feed = await Promise.race([open(), stopped]);
    await Promise.race([ready(), stopped]);
    while (!isAborted()) {
      const item = await feed?.call("next");
      if (item === undefined) return;
      yield item as T;
      await giveWay();
    }
  } finally {
    for (const signal of signals) signal?.removeEventListener("abort", close);
    close();
  }
}

/** The items of a follower. That has no end of its own, so it also ends when its store is closed. */
export async function* followed<T>(
  closers: Closers,
  ...feed: Parameters<typeof itemsOf<T>>
): AsyncGenerator<T, void> {
  const closing = new AbortController();
  const forget = closers.add(() => {
    closing.abort();
  });
  try {
    yield* itemsOf(...feed, closing.signal);
  } finally {
    forget();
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
