// Waiting for a cue or for some time, whichever comes first.

/** The first retry comes after about this long, and each later one after twice as long, up to the longest. */
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;

/** How long to wait after this many failures in a row. It is partly random, so that devices don't return at once. */
export function backoff(failures: number): number {
  return (
    Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS) * (0.5 + Math.random() / 2)
  );
}

/** A flag that one loop waits for. A cue that comes while it is busy ends its next wait at once. */
export class Cue {
  #isGiven = false;
  #wake: (() => void) | undefined;

  readonly give = (): void => {
    this.#isGiven = true;
    this.#wake?.();
  };

  /** Waits for a cue, for `signal` to abort or for `ms` to pass. */
  async wait(signal?: AbortSignal, ms?: number): Promise<void> {
    if (!this.#isGiven && !signal?.aborted) {
      const timer = ms === undefined ? undefined : setTimeout(this.give, ms);
      signal?.addEventListener("abort", this.give);
      await new Promise<void>((resolve) => (this.#wake = resolve));
      signal?.removeEventListener("abort", this.give);
      clearTimeout(timer);
    }
    this.#isGiven = false;
  }
}
