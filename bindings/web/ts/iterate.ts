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
