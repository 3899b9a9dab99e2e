/** The same stream, except that it is cancelled and fails with `failure()` once a read takes over `ms`. */
export function withoutPauses<T>(
  stream: ReadableStream<T>,
  ms: number,
  failure: () => Error,
): ReadableStream<T> {
  const reader = stream.getReader();
  const pull = async (controller: ReadableStreamDefaultController<T>) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const deadline = new Promise<undefined>(
      (resolve) => (timer = setTimeout(resolve, ms, undefined)),
    );
    const read = await Promise.race([reader.read(), deadline]).finally(() => {
      clearTimeout(timer);
    });
    if (!read) {
      controller.error(failure());
      await reader.cancel();
    } else if (read.done) controller.close();
    else controller.enqueue(read.value);
  };
  return new ReadableStream({ pull, cancel: () => reader.cancel() });
}
