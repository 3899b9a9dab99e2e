import type { UIMessageChunk } from "ai";
import type { Answer } from "./answer.js";

type Chunks = ReadableStream<UIMessageChunk>;

export interface Relay {
  /** The chunks, for the chat. It ends only once the answer is stored. */
  stream: Chunks;
  /** Ends the answer where it is, and resolves once that is stored. A failure goes to the stream. */
  interrupt: () => Promise<void>;
}

/** Passes the chunks of `source` through an answer. */
export function relay(answer: Answer, source: Promise<Chunks>): Relay {
  let stop: () => void;
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  let output: ReadableStreamDefaultController<UIMessageChunk> | undefined;
  const stream = new ReadableStream<UIMessageChunk>({
    start: (controller) => void (output = controller),
    cancel() {
      output = undefined;
      void interrupt();
      return running;
    },
  });

  let isStopped = false;
  // A source that has failed refuses to be cancelled, with the error that `copy` reports.
  const reader = source.then((chunks) => chunks.getReader());
  const letGo = () => void reader.then((chunks) => chunks.cancel()).catch(() => undefined);

  /** Gives the chunk that reports an error, if that is how the source ends. */
  async function copy(): Promise<UIMessageChunk | undefined> {
    const chunks = await Promise.race([reader, stopped]);
    while (chunks) {
      const { done, value } = await chunks.read();
      if (done || isStopped) break;
      if (value.type === "error") return value;
      for (const chunk of answer.take(value)) output?.enqueue(chunk);
    }
    return undefined;
  }

  async function run(): Promise<void> {
    const last = await copy().catch(async (error: unknown) => {
      await answer.end(true);
      throw error;
    });
    // The chat stops at an error, and may ask again at once.
    const ending = await answer.end(isStopped || last !== undefined);
    const chunks = last ? [...ending.filter(({ type }) => type !== "finish"), last] : ending;
    for (const chunk of chunks) output?.enqueue(chunk);
    output?.close();
  }

  const running = run();
  const ended = running.catch((error: unknown) => output?.error(error)).finally(letGo);

  function interrupt(): Promise<void> {
    isStopped = true;
    stop();
    letGo();
    return ended;
  }

  return { stream, interrupt };
}
