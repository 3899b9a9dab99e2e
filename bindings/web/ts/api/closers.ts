// What closing a store ends: its followers and its drafts.

type Closer = () => void | Promise<void>;

export class Closers {
  readonly #all = new Set<Closer>();
  readonly #root: Closers | undefined;

  /** Closing the `root` also ends what was opened through one of its namespaces. */
  constructor(root?: Closers) {
    this.#root = root;
  }

  /** Has closing call `closer`, until the function that this returns is called. */
  add(closer: Closer): () => void {
    const removeFromRoot = this.#root?.add(closer);
    this.#all.add(closer);
    return () => {
      removeFromRoot?.();
      this.#all.delete(closer);
    };
  }

  /** A failure is thrown only when all have ended, so that one draft can't cut the others short. */
  async close(): Promise<void> {
    const closing = Array.from(this.#all, async (closer) => closer());
    await Promise.allSettled(closing);
    await Promise.all(closing);
  }
}
